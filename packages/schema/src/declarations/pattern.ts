const MAX_PATTERN_CHARS = 500;
const MAX_SAMPLE_CHARS = 1_000;
const CANDIDATES = [..."a1Ax0bcdefghijklmnopqrstuvwyzBCDEFGHIJKLMNOPQRSTUVWXYZ23456789_-./:@+#*, "];
const TOKEN = /\\[pP]\{[^}]*\}|\\u[\da-f]{4}|\\.|\[(?:\\.|[^\]\\])*\]|\((?:\?(?:<?[=!]|:|<\w+>))?|\{\d+,?\d*\}|./gs;

/**
 * Writes a string for a regular expression of the everyday kind, taking the first branch of each choice and ignoring
 * lookarounds. The expression itself never runs: only its single-character parts do, on one character.
 */
export function sampleMatch(pattern: string, minLength: number): string | undefined {
  if (pattern.length > MAX_PATTERN_CHARS) return undefined;
  const tokens = pattern.match(TOKEN) ?? [];
  let position = 0;
  let missing = 0;

  function sequence(): string {
    let text = "";
    for (let token = tokens[position++]; token !== undefined && token !== ")"; token = tokens[position++]) {
      if (token === "|") {
        sequence();
        break;
      }
      const part = token.startsWith("(") ? sequence() : character(token);
      const [min, max] = repeats();
      if (/^\(\?<?[=!]/.test(token) || part === "") continue;
      const extra = Math.min(max - min, Math.ceil(missing / part.length));
      missing = Math.max(0, missing - extra * part.length);
      const times = Math.max(0, Math.min(min + extra, Math.ceil(MAX_SAMPLE_CHARS / part.length)));
      text = (text + part.repeat(times)).slice(0, MAX_SAMPLE_CHARS);
    }
    return text;
  }

  function repeats(): [min: number, max: number] {
    const quantifier = /^(?:[*+?]|\{(\d+)(,?)(\d*)\})$/.exec(tokens[position] ?? "");
    if (!quantifier) return [1, 1];
    position += tokens[position + 1] === "?" ? 2 : 1;
    const [symbol, min, comma, max] = quantifier;
    if (min === undefined) return [symbol === "+" ? 1 : 0, symbol === "?" ? 1 : Infinity];
    return [Number(min), comma ? Number(max || Infinity) : Number(min)];
  }

  const shortest = sequence();
  if (shortest.length >= minLength) return shortest;
  position = 0;
  missing = minLength - shortest.length;
  return sequence();
}

function character(token: string): string {
  if (/^(?:[$^]|\\[bB])$/.test(token)) return "";
  if (token.length === 1 && token !== ".") return token;
  if (/^\\\W$/.test(token)) return token.slice(1);
  try {
    const single = new RegExp(token, /\\p\{/i.test(token) ? "u" : "");
    return [...CANDIDATES, ...token].find((candidate) => single.test(candidate)) ?? "";
  } catch {
    // Another language's syntax. The sample is only an illustration.
    return "";
  }
}
