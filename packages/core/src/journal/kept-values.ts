// Values that a caller's scripts keep for one another. Each is a record of its own in the run store, so any store
// serves, and gives it the lifetime of a run. They have a share apart from the caller's runs, and push none of those out.
import { digest } from "../data/text.js";
import { isTracking } from "../model/store.js";
import { RunError, askStore, withRecord, type RunPlace } from "./claim.js";

/** The version of the record, whose one field is `value`: the version, the time of storing and the JSON, a line each. */
const FORMAT_VERSION = 1;

/** Its methods throw a {@link RunError}. */
export class KeptValues {
  constructor(private readonly place: RunPlace & { readonly owner: string }) {}

  /** The value's JSON. Undefined if there is none, or it has expired. */
  async read(name: string): Promise<string | undefined> {
    const { place } = this;
    const { store, ttlMs } = place;
    const { value } = isTracking(store)
      ? await askStore(place, () => store.read(this.#keyOf(name)))
      : await this.#hold(name);
    if (!value) return undefined;
    const [version = "", storedAt = ""] = value.split("\n", 2);
    if (Number(version) !== FORMAT_VERSION)
      throw new RunError(
        "RUN_UNREADABLE",
        `A kept value is in format ${version}, and this server reads ${FORMAT_VERSION}.`,
      );
    return Date.now() - Number(storedAt) < ttlMs ? value.slice(version.length + storedAt.length + 2) : undefined;
  }

  /** Undefined removes the value. */
  async write(name: string, json: string | undefined): Promise<void> {
    await this.#hold(name, json === undefined ? "" : `${FORMAT_VERSION}\n${Date.now()}\n${json}`);
  }

  /** Claims the record, sets its field if a `value` is given, and gives the fields that it had. */
  #hold(name: string, value?: string): Promise<Record<string, string>> {
    const owner = digest(JSON.stringify(["values", this.place.owner]), 32);
    return withRecord(this.place, this.#keyOf(name), (fields) => {
      const chars = (value ?? fields.value ?? "").length;
      const release = { owner, chars, outcome: chars === 0 ? "delete" : "keep" } as const;
      return { fields: value === undefined ? undefined : { value }, release };
    });
  }

  #keyOf(name: string): string {
    return digest(JSON.stringify(["value", this.place.owner, name]), 32);
  }
}
