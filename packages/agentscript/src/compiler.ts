import { judge } from "./compile.js";
import type { CompileOptions, Verdict } from "./contract.js";
import { checkSize } from "./prescan.js";
import { refusal } from "./verdicts.js";
import { WorkerPool } from "./worker-pool.js";

/** Some checks are quadratic at worst. Up to this size the worst takes a few milliseconds. */
const MAX_INLINE_CHARACTERS = 4096;

/** The parser builds each regex literal, and one Unicode property in it can take many milliseconds. */
const UNICODE_PROPERTY = /\\p\{/i;

const NEEDS_WORKER = new Error("Types are stripped in a worker");

function declineToStrip(): never {
  throw NEEDS_WORKER;
}

/**
 * Compiles for a server: no text can stall the calling thread. Small plain scripts compile inline. The rest, and all
 * TypeScript, go to a worker that is killed if it takes too long.
 */
export class Compiler {
  readonly #pool = new WorkerPool();

  /** Never rejects. When it is aborted, killed or overloaded, the verdict is a refusal marked `transient`. */
  async compile(text: string, options: CompileOptions, signal?: AbortSignal): Promise<Verdict> {
    const tooLarge = checkSize(text);
    if (tooLarge) return refusal([tooLarge]);
    if (text.length <= MAX_INLINE_CHARACTERS && !UNICODE_PROPERTY.test(text)) {
      try {
        return judge(text, options, declineToStrip);
      } catch {
        // It has types, or needs a deeper stack. The worker starts over, and has a verdict for every failure.
      }
    }
    return this.#pool.compile({ text, options }, signal);
  }

  /** Refuses whatever is waiting for a worker, now or later, and resolves once no worker is left. */
  close(): Promise<void> {
    return this.#pool.close();
  }
}
