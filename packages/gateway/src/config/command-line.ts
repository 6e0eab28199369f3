import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";

/** Quotes group, a variable stays whole, and a backslash is itself, as in a Windows path. */
const WORD = /(?:"[^"]*"|'[^']*'|\$\{[^{}]*\}|\S)+/g;

/**
 * The words of a `command`, which Cursor lets hold the arguments too. A path with spaces in it stays one word.
 * `expand` fills in variables, and a relative path starts in `cwd`.
 */
export function wordsOf(written: string, expand: (text: string) => string, cwd: string): string[] {
  const words = (written.match(WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
  if (words[0] === undefined || words[0] === written) return [written];
  const isFile = (text: string): boolean => existsSync(resolve(cwd, text)) && statSync(resolve(cwd, text)).isFile();
  if (isFile(expand(written))) return [written];
  const program = expand(words[0]);
  return /^\s*["']/.test(written) || !/[/\\]/.test(program) || isFile(program) ? words : [written];
}
