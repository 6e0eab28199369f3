import { wrap, type Remote } from "comlink";
import type { count } from "./worker.ts";

let counter: { readonly count: Remote<typeof count>; readonly failure: Promise<never> } | undefined;

/** The o200k_base tokens in a value's JSON. */
export function countTokens(value: unknown): Promise<number> {
  if (!counter) {
    const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module", name: "tokens" });
    const failure = new Promise<never>((_, reject) =>
      worker.addEventListener("error", () => {
        counter = undefined;
        reject(new Error("The tokenizer did not load."));
      }),
    );
    counter = { count: wrap(worker), failure };
  }
  return Promise.race([counter.count(JSON.stringify(value)), counter.failure]);
}
