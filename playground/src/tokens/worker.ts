// The vocabulary is large and takes a moment to load, so counting has a Worker of its own.
import { expose } from "comlink";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";

export function count(text: string): number {
  // A tool's description may spell a special token, and is still text.
  return countTokens(text, { disallowedSpecial: new Set() });
}

expose(count);
