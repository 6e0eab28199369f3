import { isRecord } from "#plugin";

type Encoding = "utf-8" | "utf-16le" | "utf-16be";

/** A file's text, in UTF-8 or UTF-16, with or without a byte order mark. Undefined if it is in neither. */
export function decodeText(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes).replace(/^\uFEFF+/, "");
  } catch {
    return undefined; // The caller knows what a file of its kind should be told.
  }
}

/** Source code and JSON begin with an ASCII character, so a zero in the first two bytes gives UTF-16 away. */
function encodingOf([first, second]: Uint8Array): Encoding {
  if ((first === 0xff && second === 0xfe) || second === 0) return "utf-16le";
  return (first === 0xfe && second === 0xff) || first === 0 ? "utf-16be" : "utf-8";
}

/** The last of a chain of causes, where fetch and the MCP SDK keep what really went wrong. */
export function rootCauseOf(error: unknown, depth = 0): unknown {
  const cause = isRecord(error) && (error.cause ?? (isRecord(error.data) && error.data.cause));
  return cause instanceof Error && depth < 8 ? rootCauseOf(cause, depth + 1) : error;
}

/** The `code` of the system error, such as `ENOENT`, that lies behind an error. */
export function systemCodeOf(error: unknown): string | undefined {
  const root = rootCauseOf(error);
  const code = isRecord(root) && root.name !== "SdkError" ? root.code : undefined;
  return typeof code === "string" && /^(E[A-Z_]+|UND_ERR_\w+)$/.test(code) ? code : undefined;
}
