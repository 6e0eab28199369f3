import { LRUCache } from "lru-cache";

/** One request's hold on a run. */
export interface RunLease {
  /** Unique to the request. */
  readonly holder: string;
  /** How long a claim outlives its last `claim` or `write`, should the holder die. */
  readonly leaseMs: number;
  /** How long the run is kept once nobody holds it. A run that is held must not expire. */
  readonly ttlMs: number;
}

/** Where runs are kept. A run is a set of text fields. Each method is atomic, and rejects while the store is down. */
export interface RunStore {
  /** Takes the run and gives its fields, or none for a new key. `"busy"` while another holder has it. */
  claim(key: string, lease: RunLease): Promise<Record<string, string> | "busy">;
  /** Sets these fields and renews the claim. False, with nothing set, if the claim is no longer this holder's. */
  write(key: string, lease: RunLease, fields: Record<string, string>): Promise<boolean>;
  /** Gives up the claim, if it is still this holder's. */
  release(key: string, lease: RunLease): Promise<void>;
}

export function isRunStore(value: unknown): boolean {
  const store = value as Partial<RunStore> | null | undefined;
  return [store?.claim, store?.write, store?.release].every((method) => typeof method === "function");
}

const MAX_RUNS = 10_000;
const MAX_CHARS = 128 * 1024 * 1024;

/** Keeps runs in this process, and forgets the oldest when full. A holder cannot die without it, so claims do not lapse. */
export class MemoryRunStore implements RunStore {
  readonly #held = new Map<string, { holder: string; fields: Record<string, string> }>();
  readonly #kept = new LRUCache<string, Record<string, string>>({
    max: MAX_RUNS,
    maxSize: MAX_CHARS,
    // Otherwise an expired run, with its callers' data, stays until the store is full.
    ttlAutopurge: true,
    sizeCalculation: (fields) =>
      Object.entries(fields).reduce((sum, [name, text]) => sum + name.length + text.length, 1),
  });

  async claim(key: string, { holder }: RunLease): Promise<Record<string, string> | "busy"> {
    if (this.#held.has(key)) return "busy";
    const fields = this.#kept.get(key) ?? {};
    this.#kept.delete(key);
    this.#held.set(key, { holder, fields });
    return { ...fields };
  }

  async write(key: string, { holder }: RunLease, fields: Record<string, string>): Promise<boolean> {
    const held = this.#held.get(key);
    if (held?.holder !== holder) return false;
    Object.assign(held.fields, fields);
    return true;
  }

  async release(key: string, { holder, ttlMs }: RunLease): Promise<void> {
    const held = this.#held.get(key);
    if (held?.holder !== holder) return;
    this.#held.delete(key);
    if (Object.keys(held.fields).length > 0) this.#kept.set(key, held.fields, { ttl: ttlMs });
  }
}
