// JSON as text. It is never parsed, which would round a long integer and drop a repeated key, and it may be cut short.
const MAX_INLINE = 64;
/** Deep nesting would otherwise take the square of its length. */
const MAX_INDENT = 24;

/** Calls `put` with each string, mark of punctuation and other value, and with the spaces between them. */
export function scanJson(json: string, put: (token: string, end: number) => void): void {
  const other = /\s+|[[\]{},:]|[^\s[\]{},:"]+/y;
  for (let at = 0, end = 0; at < json.length; at = end) {
    if (json[at] === '"') {
      // A pattern for a string overflows its stack on millions of escapes.
      for (end = at + 1; end < json.length && json[end] !== '"';) end += json[end] === "\\" ? 2 : 1;
      end++;
    } else {
      other.lastIndex = at;
      end = other.test(json) ? other.lastIndex : json.length;
    }
    put(json.slice(at, end), end);
  }
}

/** Indented, with a short list or object of plain values on one line. Only the spaces between tokens change. */
export function indentJson(json: string): string {
  const parts: string[] = [];
  let depth = 0;
  /** Where the innermost list or object starts in `parts`, while it holds no other. */
  let flatFrom: number | undefined;
  const breakLine = (): string => `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;
  scanJson(json, (token) => {
    if (token === "{" || token === "[") {
      flatFrom = parts.length;
      depth++;
      parts.push(token, breakLine());
    } else if (token === "}" || token === "]") {
      depth = Math.max(0, depth - 1);
      parts.push(breakLine(), token);
      const line = flatFrom !== undefined && depth > 0 ? inline(parts.slice(flatFrom)) : undefined;
      if (flatFrom !== undefined && parts.length - flatFrom === 4) parts.splice(-3, 2);
      else if (flatFrom !== undefined && line && line.length <= MAX_INLINE) parts.splice(flatFrom, Infinity, line);
      flatFrom = undefined;
    } else if (token === ",") parts.push(token, breakLine());
    else if (!/^[ \t\r\n]+$/.test(token)) parts.push(token === ":" ? ": " : token);
  });
  return parts.join("");
}

function inline(parts: readonly string[]): string {
  const line = parts.map((part) => (part.startsWith("\n") ? " " : part)).join("");
  return line.startsWith("[") ? `[${line.slice(2, -2)}${line.at(-1)}` : line;
}
