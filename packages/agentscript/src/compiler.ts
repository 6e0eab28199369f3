import { compileOrThrow } from "./compile.js";
import type { CompileOptions, Verdict } from "./contract.js";
import { checkSize } from "./prescan.js";
import { refusal } from "./verdicts.js";
import { WorkerPool } from "./worker-pool.js";

const MAX_INLINE_CHARACTERS = 4096;
const MAX_INLINE_SCOPES = 100;

/** Whether even the worst text like this one compiles in a few milliseconds. */
function isPlain(text: string): boolean {
  if (text.length > MAX_INLINE_CHARACTERS) return false;
  // The parser builds each regex literal, and one Unicode property in it can take many milliseconds.
  if (/\\p\{/i.test(text)) return false;
  // Resolving names costs their number times the depth of the scopes around them.
  return (text.match(/\{|=>|\bfor\b/g)?.length ?? 0) <= MAX_INLINE_SCOPES;
}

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

  /** Never rejects. When it is aborted, killed or overloaded, the verdict is a refusal with a `COMPILER_` code. */
  async compile(text: string, options: CompileOptions, signal?: AbortSignal): Promise<Verdict> {
    const tooLarge = checkSize(text);
    if (tooLarge) return refusal([tooLarge]);
    if (isPlain(text)) {
      try {
        return compileOrThrow(text, options, declineToStrip);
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
