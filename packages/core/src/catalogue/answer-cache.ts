import { LRUCache } from "lru-cache";
import { canonicalJson } from "../data/json.js";
import type { Access } from "../policy/access.js";
import type { ToolRegistry } from "../sources/registry.js";

export interface Cached<Answer> {
  readonly answer: Answer;
  readonly cached: boolean;
}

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

  constructor(private readonly registry: ToolRegistry) {}

  /** `question` names the meta-tool and holds its input. `make` says whether its answer may be kept. */
  async answer<Answer>(
    caller: string | undefined,
    access: Access,
    question: unknown,
    make: () => Promise<{ answer: Answer; lasting: boolean }>,
  ): Promise<Cached<Answer>> {
    if (caller === undefined) return { answer: (await make()).answer, cached: false };
    const { version } = this.registry;
    if (this.#version !== version) this.#answers.clear();
    this.#version = version;
    // With the caller's rights in the key, a token that has lost a role does not see what an earlier one saw.
    const key = canonicalJson([caller, access.key, question]);
    const kept = this.#answers.get(key);
    if (kept && Date.now() - kept.at < TTL_MS) return { answer: JSON.parse(kept.json), cached: true };
    const { answer, lasting } = await make();
    if (lasting) this.#answers.set(key, { caller, json: JSON.stringify(answer), at: Date.now() });
    return { answer, cached: false };
  }

  forget(caller: string): void {
    const keys = [...this.#answers.entries()].filter(([, kept]) => kept.caller === caller).map(([key]) => key);
    for (const key of keys) this.#answers.delete(key);
  }
}
