import { type Options, parse as parseWithAcorn } from "acorn";
import type { Dialect } from "./contract.js";
import { Script } from "./script.js";

/** Where a text stops being a script, and why. */
export class ParseFailure {
  constructor(
    readonly reason: string,
    readonly text: string,
    readonly offset: number,
  ) {}

  /** Reads the error of acorn or sucrase. Anything else, such as a full stack, is thrown on. */
  static from(error: unknown, text: string): ParseFailure {
    if (!(error instanceof Error && "pos" in error && typeof error.pos === "number")) throw error;
    if (error.message.startsWith("Not enough stack space")) throw new RangeError(error.message, { cause: error });
    return new ParseFailure(error.message.replace(/ \(\d+:\d+\)$/, ""), text, error.pos);
  }
}

const FUNCTION_BODY: Options = {
  ecmaVersion: "latest",
  allowReturnOutsideFunction: true,
  allowAwaitOutsideFunction: true,
  allowHashBang: false,
  // The scope analyser reads them.
  ranges: true,
};

const OPTIONS: Record<Dialect, Options> = {
  agentscript: FUNCTION_BODY,
  // Parsed so that an export can be repaired, and an import refused with advice.
  javascript: { ...FUNCTION_BODY, allowImportExportEverywhere: true },
};

/** Parses the body of a sloppy-mode async function. */
export function parse(text: string, dialect: Dialect): Script | ParseFailure {
  let tree;
  try {
    tree = parseWithAcorn(text, OPTIONS[dialect]);
  } catch (error) {
    return ParseFailure.from(error, text);
  }
  return new Script(text, tree);
}
