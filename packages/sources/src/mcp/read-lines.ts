import type { Readable } from "node:stream";

const NEWLINE = 0x0a;
const NOTHING = Buffer.alloc(0);

/**
 * Gives each line that is not blank. One that outgrows `maxBytes` goes to `onOverflow` as far as it came, and its rest
 * is dropped. An unfinished line waits in one buffer, outside the heap, however small its pieces are.
 */
export function readLines(
  stream: Readable | null,
  maxBytes: number,
  onLine: (line: string) => void,
  onOverflow: (start: Buffer) => void,
): void {
  let pending: Buffer | undefined = NOTHING;
  let length = 0;

  const append = (piece: Buffer): void => {
    if (!pending) return;
    const needed = Math.min(length + piece.length, maxBytes);
    if (length === 0) pending = piece;
    else {
      if (needed > pending.length) pending = grown(pending, length, Math.min(needed * 2, maxBytes));
      piece.copy(pending, length);
    }
    length += piece.length;
    if (length <= maxBytes) return;
    onOverflow(pending.subarray(0, maxBytes));
    pending = undefined;
  };
  const endLine = (): void => {
    const line = pending?.toString("utf8", 0, length).trimEnd();
    pending = NOTHING;
    length = 0;
    if (line) onLine(line);
  };

  stream?.on("end", endLine).on("data", (chunk: Buffer) => {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      append(chunk.subarray(start, end));
      endLine();
    }
    append(chunk.subarray(start));
  });
}

function grown(buffer: Buffer, length: number, size: number): Buffer {
  const larger = Buffer.allocUnsafe(size);
  buffer.copy(larger, 0, 0, length);
  return larger;
}
