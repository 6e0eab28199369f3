type Encoding = "utf-8" | "utf-16le" | "utf-16be";

/** A file's text, in UTF-8 or UTF-16, with or without a byte order mark. Undefined if it is in neither. */
export function decodeText(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes).replace(/^\uFEFF+/, "");
  } catch {
    return undefined; // The caller knows what a file of its kind should be told.
  }
}

/**
 * Released versions read UTF-16 without a mark, which the standard decoders do not. Source code and JSON begin with an
 * ASCII character, so a zero in the first two bytes gives it away.
 */
export function encodingOf([first, second]: Uint8Array): Encoding {
  if ((first === 0xff && second === 0xfe) || second === 0) return "utf-16le";
  return (first === 0xfe && second === 0xff) || first === 0 ? "utf-16be" : "utf-8";
}
