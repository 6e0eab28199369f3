import { LRUCache } from "lru-cache";
import type { RunLease, RunStore } from "../model/store.js";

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
