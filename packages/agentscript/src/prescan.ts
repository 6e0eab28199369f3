import { tokenizer, tokTypes } from "acorn";
import type { Dialect, Issue } from "./contract.js";
import { lineFinder } from "./lines.js";

const MAX_CHARACTERS = 5 * 1024 * 1024;
const MAX_NESTING = 50;

const OPENERS = new Set([tokTypes.parenL, tokTypes.bracketL, tokTypes.braceL, tokTypes.dollarBraceL]);
const CLOSERS = new Set([tokTypes.parenR, tokTypes.bracketR, tokTypes.braceR]);

/** Takes no time, whatever the text. */
export function checkSize(text: string): Issue | undefined {
  if (text.length <= MAX_CHARACTERS) return undefined;
  return {
    code: "PRESCANNER_INPUT_TOO_LARGE",
    line: 1,
    text: `Input size (${text.length}) exceeds maximum allowed (${MAX_CHARACTERS})`,
  };
}

function checkNullByte(text: string): Issue | undefined {
  const offset = text.indexOf("\0");
  if (offset < 0) return undefined;
  return {
    code: "PRESCANNER_NULL_BYTE",
    line: lineFinder(text)(offset),
    text: `Null byte (\\x00) detected at position ${offset}. Remove it, or write \\0 inside a string.`,
  };
}

/** Counts tokens, so brackets in strings and comments are only text. */
function checkNesting(text: string): Issue | undefined {
  if ((text.match(/[([{]/g)?.length ?? 0) <= MAX_NESTING) return undefined;
  let depth = 0;
  let deepest = 0;
  let offset = 0;
  try {
    for (const token of tokenizer(text, { ecmaVersion: "latest" })) {
      if (CLOSERS.has(token.type)) depth--;
      else if (OPENERS.has(token.type) && ++depth > deepest) [deepest, offset] = [depth, token.start];
    }
  } catch {
    // The parser meets the same bad token next, and reports it.
  }
  if (deepest <= MAX_NESTING) return undefined;
  return {
    code: "PRESCANNER_NESTING_OVERFLOW",
    line: lineFinder(text)(offset),
    text: `Bracket nesting depth (${deepest}) exceeds maximum allowed (${MAX_NESTING})`,
  };
}

/** The first reason not to parse a text at all. */
export function prescan(text: string, dialect: Dialect): Issue | undefined {
  return checkSize(text) ?? (dialect === "agentscript" ? (checkNullByte(text) ?? checkNesting(text)) : undefined);
}
