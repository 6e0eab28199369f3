/**
 * One file of the vector cache:
 *
 *   SHA-256 of the rest | header length, uint32 | header: JSON, padded to 4 bytes | float32 vectors
 *
 * The header is `{ version, dimensions, texts }`. The first vector is the fingerprint of the model that wrote the
 * file, and the others belong to the texts. Numbers are in the machine's byte order.
 */
export const VERSION = 1;
const DIGEST_BYTES = 32;
const HEADER_START = DIGEST_BYTES + 4;

export interface Segment {
  readonly fingerprint: Float32Array;
  readonly vectors: ReadonlyMap<string, Float32Array>;
}

export async function encodeSegment({ fingerprint, vectors }: Segment): Promise<Uint8Array> {
  const dimensions = fingerprint.length;
  const header = new TextEncoder().encode(JSON.stringify({ version: VERSION, dimensions, texts: [...vectors.keys()] }));
  const vectorsStart = HEADER_START + Math.ceil(header.length / 4) * 4;
  const bytes = new Uint8Array(vectorsStart + (vectors.size + 1) * dimensions * 4);
  new Uint32Array(bytes.buffer, DIGEST_BYTES, 1)[0] = header.length;
  bytes.set(header, HEADER_START);
  const numbers = new Float32Array(bytes.buffer, vectorsStart);
  for (const [row, vector] of [fingerprint, ...vectors.values()].entries()) numbers.set(vector, row * dimensions);
  bytes.set(await digest(bytes.subarray(DIGEST_BYTES)));
  return bytes;
}

/** Undefined for a file that is torn, damaged or of another version. */
export async function decodeSegment(file: Uint8Array): Promise<Segment | undefined> {
  const bytes = new Uint8Array(file);
  if (bytes.length < HEADER_START) return undefined;
  if ((await digest(bytes.subarray(DIGEST_BYTES))).some((byte, at) => byte !== bytes[at])) return undefined;
  const headerLength = new Uint32Array(bytes.buffer, DIGEST_BYTES, 1)[0]!;
  const header: { version: number; dimensions: number; texts: string[] } = JSON.parse(
    new TextDecoder().decode(bytes.subarray(HEADER_START, HEADER_START + headerLength)),
  );
  if (header.version !== VERSION) return undefined;
  const numbers = new Float32Array(bytes.buffer, HEADER_START + Math.ceil(headerLength / 4) * 4);
  const row = (at: number): Float32Array => numbers.subarray(at * header.dimensions, (at + 1) * header.dimensions);
  return { fingerprint: row(0), vectors: new Map(header.texts.map((text, at) => [text, row(at + 1)])) };
}

export async function digest(bytes: Uint8Array<ArrayBuffer>): Promise<Uint8Array> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
}
