import type { CompileOptions } from "../contract.js";
import { lineFinder } from "../lines.js";
import { parse, ParseFailure } from "../parse.js";
import type { Script } from "../script.js";
import { blankFence } from "./fence.js";
import { type Read, readingFinalObject } from "./final-object.js";
import { hasTypeArguments } from "./type-arguments.js";

/** Keeps line numbers. A text that is not TypeScript makes it throw an error with a `pos`. */
export type StripTypes = (text: string) => string;

/** The name given to a wrapper that has none. */
export const NAMELESS_WRAPPER = "__ag_wrapper";

/** `async function () { ... }` as a statement does not parse until it has a name. */
function namingWrapper(read: Read): Read {
  return (text) => {
    const first = read(text);
    if (!(first instanceof ParseFailure) || first.text !== text) return first;
    const at = first.offset;
    if (text[at] !== "(" || !text.slice(0, at).trimEnd().endsWith("function")) return first;
    return read(`${text.slice(0, at)} ${NAMELESS_WRAPPER}${text.slice(at)}`);
  };
}

/** The reading that got further is the language that was meant, so its error is the script's real one. */
function further(asJavaScript: ParseFailure, asTypeScript: ParseFailure): ParseFailure {
  const lineOf = ({ text, offset }: ParseFailure): number => lineFinder(text)(offset);
  const lines = lineOf(asTypeScript) - lineOf(asJavaScript);
  if (lines !== 0) return lines > 0 ? asTypeScript : asJavaScript;
  const stripped = asTypeScript.text !== asJavaScript.text;
  return stripped || asTypeScript.offset > asJavaScript.offset ? asTypeScript : asJavaScript;
}

/** Parses a `javascript` script as it was sent: perhaps fenced, perhaps TypeScript. Lines keep their numbers. */
export function readJavaScript(sent: string, options: CompileOptions, stripTypes: StripTypes): Script | ParseFailure {
  const { types = "auto", callWrapper = true } = options;
  // The engines disagree on whether a lone CR ends a line. Templates read all three endings as LF anyway.
  const text = blankFence(sent.replace(/\r\n?/g, "\n")).replace(/^(\s*)#!/, "$1//");

  const repairing = (read: Read): Read => (callWrapper ? readingFinalObject(namingWrapper(read)) : read);
  const asJavaScript = repairing((source) => parse(source, "javascript"));
  const asTypeScript = repairing((source) => {
    let stripped;
    try {
      stripped = stripTypes(source);
    } catch (error) {
      return ParseFailure.from(error, source);
    }
    return parse(stripped, "javascript");
  });

  if (types === "always") return asTypeScript(text);
  const plain = asJavaScript(text);
  if (types === "never" || !(plain instanceof ParseFailure || hasTypeArguments(plain, options))) return plain;
  const typed = asTypeScript(text);
  if (!(typed instanceof ParseFailure)) return typed;
  return plain instanceof ParseFailure ? further(plain, typed) : plain;
}
