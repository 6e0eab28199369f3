export class TooLarge extends Error {}

/** The whole body. Throws `TooLarge` as soon as it outgrows the limit. */
export async function readBody({ body }: Response, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    if ((bytes += chunk.length) > maxBytes) throw new TooLarge(`it is larger than ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** A byte order mark outranks `charset`. Undefined for bytes that are no text in that encoding. */
export function decode(bytes: Buffer, charset = "utf-8"): string | undefined {
  const mark = bytes.toString("hex", 0, 3);
  const marked = mark === "efbbbf" ? "utf-8" : { fffe: "utf-16le", feff: "utf-16be" }[mark.slice(0, 4)];
  try {
    const decoder = new TextDecoder(marked ?? charset, { fatal: true });
    // Unless it streams, Node 20 to 24 decode windows-1252 as Latin-1, which loses the euro sign.
    return decoder.encoding === "utf-8"
      ? decoder.decode(bytes)
      : decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    return undefined; // The caller knows what else such bytes can be.
  }
}
