import type { ToolContext } from "codecall/host";
import { LRUCache } from "lru-cache";
import { canonicalJson, type JsonObject } from "../json.js";
import type { Access } from "../policy/access.js";

const TTL_MS = 60_000;
const MAX_CHARS = 16 * 1024 * 1024;

/** The answers of the searches and of describe, for each caller. An anonymous HTTP caller has none. */
export class AnswerCache {
  readonly #answers = new LRUCache<string, { caller: string; json: string; at: number }>({
    max: 2000,
    maxSize: MAX_CHARS,
    sizeCalculation: ({ json }, key) => json.length + key.length,
  });
  #version: number | undefined;

  /** `make` says whether its answer may be kept. */
  async answer(
    { caller, metadata, input }: ToolContext,
    access: Access,
    make: () => Promise<{ answer: JsonObject; lasting: boolean }>,
  ): Promise<JsonObject> {
    if (caller === undefined) return (await make()).answer;
    const { version } = access.inventory;
    if (this.#version !== version) this.#answers.clear();
    this.#version = version;
    // With the caller's rights in the key, a token that has lost a role does not see what an earlier one saw.
    const key = canonicalJson([caller, version, access.fingerprint, metadata.name, input]);
    const kept = this.#answers.get(key);
    if (kept && Date.now() - kept.at < TTL_MS) return { ...JSON.parse(kept.json), _meta: { cache: "hit" } };
    const { answer, lasting } = await make();
    if (lasting) this.#answers.set(key, { caller, json: JSON.stringify(answer), at: Date.now() });
    return answer;
  }

  forget(caller: string): void {
    const keys = [...this.#answers.entries()].filter(([, kept]) => kept.caller === caller).map(([key]) => key);
    for (const key of keys) this.#answers.delete(key);
  }
}
