import { stripTypes } from "#agentscript/platform";
import type { CompileOptions, Verdict } from "./contract.js";
import { compileWith } from "./compile.js";

export { Compiler } from "./compiler.js";
export type { CompileOptions, Dialect, Program, ToolMention, Verdict } from "./contract.js";
export { GUARDS_SOURCE, MAX_LOOP_ITERATIONS } from "./guards.js";
export { AGENTSCRIPT_GLOBALS, isIdentifier, isOfferedNamespace } from "./names.js";

/**
 * Returns a verdict for any text, and never throws. It works on the calling thread for as long as the text needs,
 * which for crafted TypeScript is hours: a server uses {@link Compiler}.
 */
export function compile(text: string, options: CompileOptions): Verdict {
  return compileWith(text, options, stripTypes);
}
