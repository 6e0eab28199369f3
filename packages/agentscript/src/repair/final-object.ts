import { tokenizer, tokTypes } from "acorn";
import { ParseFailure } from "../parse.js";
import type { Script } from "../script.js";

export type Read = (text: string) => Script | ParseFailure;

/** The pair of braces that ends the text, apart from semicolons and comments. */
function finalBraces(text: string): { start: number; end: number } | undefined {
  const open: number[] = [];
  let last;
  try {
    for (const { type, start, end } of tokenizer(text, { ecmaVersion: "latest" })) {
      if (type === tokTypes.semi) continue;
      if (type === tokTypes.braceL || type === tokTypes.dollarBraceL) open.push(start);
      const opened = type === tokTypes.braceR ? open.pop() : undefined;
      last = opened === undefined ? undefined : { start: opened, end };
    }
  } catch {
    // The parser has already met this token, and its error stands.
    return undefined;
  }
  return last;
}

function endsWithBlock(result: Script | ParseFailure): boolean {
  if (result instanceof ParseFailure) return false;
  return result.tree.body.findLast(({ type }) => type !== "EmptyStatement")?.type === "BlockStatement";
}

/** Reads a final `{ total, open: 3 }` as the object that was meant, as a console does, rather than as a block. */
export function readingFinalObject(read: Read): Read {
  return (text) => {
    const first = read(text);
    if (!(first instanceof ParseFailure || endsWithBlock(first))) return first;
    const braces = finalBraces(text);
    if (!braces) return first;
    const before = text.slice(0, braces.start);
    // Otherwise the braces are the body of an `if`, a loop or a function.
    if (first instanceof ParseFailure && !endsWithBlock(read(`${before}{}`))) return first;
    const second = read(`${before};(${text.slice(braces.start, braces.end)})${text.slice(braces.end)}`);
    return second instanceof ParseFailure ? first : second;
  };
}
