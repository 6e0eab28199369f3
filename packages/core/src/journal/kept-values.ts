// Values that a caller's scripts keep for one another. Each is a record of its own in the run store, so any store
// serves, and gives it the lifetime of a run. They have a share apart from the caller's runs, and push none of those out.
import { digest } from "../data/text.js";
import { within } from "../data/wait.js";
import { isTracking } from "../model/store.js";
import { Claim, RunError, askStore, type RunPlace } from "./claim.js";

/** The version of the record, whose one field is `value`: the version, the time of storing and the JSON, a line each. */
const FORMAT_VERSION = 1;
const BUSY_WAIT_MS = 20;
const BUSY_TRIES = 250;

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
  async #hold(name: string, value?: string): Promise<Record<string, string>> {
    const claim = new Claim(this.place, this.#keyOf(name), () => undefined);
    let fields = await claim.take();
    for (let tries = 0; !fields; fields = await claim.take()) {
      if (++tries > BUSY_TRIES) throw new RunError("RUN_BUSY", "Another request is storing this value.");
      await within(BUSY_WAIT_MS);
    }
    try {
      if (value !== undefined) await claim.write({ value }, []);
      return fields;
    } finally {
      const owner = digest(JSON.stringify(["values", this.place.owner]), 32);
      const chars = (value ?? fields.value ?? "").length;
      await claim.release({ owner, chars, outcome: chars === 0 ? "delete" : "keep" });
    }
  }

  #keyOf(name: string): string {
    return digest(JSON.stringify(["value", this.place.owner, name]), 32);
  }
}
