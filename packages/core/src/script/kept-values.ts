// The server's side of `store` and `load`. What a script stores is written once it has ended, and a run that is
// replayed loads what it first loaded, so running a script again changes neither its path nor the values. Of two
// scripts that store one key, the later to end wins.
import { tryParse } from "../data/json.js";
import { clip, digest } from "../data/text.js";
import { RunError } from "../journal/claim.js";
import type { Journal } from "../journal/journal.js";
import type { KeptValues } from "../journal/kept-values.js";
import { StopError, unreadableRequest } from "../model/errors.js";

export const MAX_KEY_LENGTH = 200;
/** For one script, in `store` and in `load` each. */
const MAX_KEYS = 100;
const MAX_CHARS = 16 * 1024 * 1024;

/** One attempt's use of its caller's values. Wherever JSON crosses to or from the realm, the empty string is no value. */
export class ScriptValues {
  readonly #stored = new Map<string, string>();
  readonly #loaded = new Map<string, string>();
  /** The keys whose recorded value is no longer the one that is kept. */
  readonly #outdated = new Set<string>();
  /** Those that this run stored earlier, and another script has stored since. */
  readonly #replaced = new Set<string>();

  constructor(
    private readonly kept: KeptValues,
    private readonly journal: Journal,
  ) {}

  get storedJson(): Iterable<string> {
    return this.#stored.values();
  }

  /** `payload` is the key as JSON, a line break and the value's JSON. */
  store(payload: string): void {
    const cut = payload.indexOf("\n");
    const [key, json] = [readKey(tryParse(payload.slice(0, cut))), payload.slice(cut + 1)];
    if (json !== "" && tryParse(json) === undefined) throw unreadableRequest();
    checkRoom(this.#stored.set(key, json), "store");
  }

  async load(given: string): Promise<string> {
    const key = readKey(given);
    checkRoom(this.#loaded.set(key, ""), "load");
    const current = (await this.kept.read(key).catch(rethrowAsUnloadable)) ?? "";
    const { loaded = current } = this.journal.values.get(key) ?? {};
    checkRoom(this.#loaded.set(key, loaded), "load");
    this.journal.noteValue(key, { loaded });
    if (loaded !== current) this.#outdated.add(key);
    return loaded;
  }

  /** Writes what the script stored. Gives what the model must know of its values. */
  async commit(): Promise<string[]> {
    const failed: string[] = [];
    await Promise.all([...this.#stored].map(async ([key, json]) => (await this.keep(key, json)) || failed.push(key)));
    const outdated = [...[...this.#outdated].filter((key) => !this.#stored.has(key)), ...this.#replaced];
    return [
      failed.length > 0 && `The run store could not be reached, so store() kept nothing for ${listKeys(failed)}.`,
      outdated.length > 0 &&
        `This script had what ${listKeys(outdated)} held earlier in this run. A script without \`resume\` loads the latest.`,
    ].filter((note) => typeof note === "string");
  }

  /** False if the store failed. */
  async keep(key: string, json: string): Promise<boolean> {
    const stored = digest(json, 32);
    try {
      // Another script may have replaced what this run stored before, and a replay must not undo that.
      const current = this.journal.values.get(key)?.stored === stored ? await this.kept.read(key) : undefined;
      if (current !== undefined && current !== json) this.#replaced.add(key);
      if (current !== undefined) return true;
      await this.kept.write(key, json || undefined);
    } catch (error) {
      if (error instanceof RunError) return false;
      throw error;
    }
    this.journal.noteValue(key, { stored });
    return true;
  }
}

function readKey(key: unknown): string {
  if (typeof key !== "string" || key.length > MAX_KEY_LENGTH) throw unreadableRequest();
  return key;
}

function checkRoom(values: ReadonlyMap<string, string>, verb: string): void {
  let chars = 0;
  for (const json of values.values()) chars += json.length;
  if (values.size > MAX_KEYS || chars > MAX_CHARS) {
    const message = `A script may ${verb} at most ${MAX_KEYS} keys, with ${MAX_CHARS} characters of JSON in all.`;
    throw new StopError("STORE_LIMIT", message);
  }
}

function rethrowAsUnloadable(error: unknown): never {
  if (!(error instanceof RunError) || error.code !== "RUN_STORE_UNAVAILABLE") throw error;
  throw new StopError(error.code, "The run store cannot be reached, so load() cannot tell what is kept.");
}

function listKeys(keys: readonly string[]): string {
  return clip(keys.map((key) => JSON.stringify(key)).join(", "), 300);
}
