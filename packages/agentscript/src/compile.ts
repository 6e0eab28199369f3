import type { CompileOptions, Verdict } from "./contract.js";
import { findMentions } from "./mentions.js";
import { parse, ParseFailure } from "./parse.js";
import { prescan } from "./prescan.js";
import { readJavaScript, type StripTypes } from "./repair/read.js";
import { repackage } from "./repair/repackage.js";
import { validate } from "./rules/validate.js";
import { applySidecar } from "./sidecar.js";
import { rewrite } from "./subset/rewrite.js";
import { refusal, syntaxFailure } from "./verdicts.js";

/** The steps from text to verdict. Throws when the stack fills, and whatever else `stripTypes` throws. */
export function compileOrThrow(text: string, options: CompileOptions, stripTypes: StripTypes): Verdict {
  const { dialect, sidecar } = options;
  const unreadable = prescan(text, dialect);
  if (unreadable) return refusal([unreadable]);

  const script = dialect === "agentscript" ? parse(text, dialect) : readJavaScript(text, options, stripTypes);
  if (script instanceof ParseFailure) return syntaxFailure(script.reason, script.text, script.offset);

  const issues = validate(script, options);
  if (issues.length > 0) return refusal(issues);

  const mentions = findMentions(script, options);
  const { code, references } = sidecar ? applySidecar(script, sidecar) : { code: script.text, references: [] };
  const edited = code === script.text ? script : parse(code, dialect);
  if (edited instanceof ParseFailure) throw new Error(`The sidecar's edits do not parse: ${edited.reason}`);

  const runnable = dialect === "agentscript" ? rewrite(edited) : repackage(edited, options);
  return { kind: "ok", program: { code: runnable, ...mentions, references } };
}

/** Like {@link compileOrThrow}, but a text that cannot be compiled is refused. */
export function compileWith(text: string, options: CompileOptions, stripTypes: StripTypes): Verdict {
  try {
    return compileOrThrow(text, options, stripTypes);
  } catch (error) {
    // Firefox has its own class for a full stack.
    if (error instanceof RangeError || (error instanceof Error && error.name === "InternalError")) {
      const advice = "The script nests or chains too deeply to be checked. Split its longest expression into steps.";
      return refusal([{ code: "TOO_COMPLEX", line: 1, text: advice }]);
    }
    const cause = error instanceof Error ? error.message.split("\n", 1)[0] : "unknown error";
    return refusal([{ code: "COMPILER_FAILED", line: 1, text: `The script could not be checked: ${cause}` }]);
  }
}
