// The two files of the activity record, which several processes may share. Whatever an earlier writer left at the end,
// a line is added whole or not at all, and starts on a line of its own.
import { constants, open, rename, truncate, type FileHandle } from "node:fs/promises";
import { OWN_FILE_FLAGS } from "../file-lock.js";

const NEWLINE = 0x0a;
const SCAN_BYTES = 16 * 1024;

export interface AppendOptions {
  /** The size beyond which the file becomes `<file>.1`. */
  readonly rotateAtBytes: number;
  /** Whether other writers are locked out. If not, an unfinished line may be one that is still being written. */
  readonly exclusive: boolean;
  /** Told of the lines that reached the file, also when the rest then fails. */
  readonly onWritten: (lineCount: number) => void;
}

/** Opens the file each time, since another gateway may have rotated it. */
export async function appendLines(file: string, lines: Buffer, options: AppendOptions): Promise<void> {
  const handle = await open(file, OWN_FILE_FLAGS | constants.O_APPEND, 0o600);
  try {
    const { mode, size: found } = await handle.stat();
    if (mode & 0o077) await handle.chmod(0o600);
    const size = await mendEnd(file, handle, found, options.exclusive);
    if (size === 0 || size + lines.length <= options.rotateAtBytes) return await write(file, handle, lines, options);
  } finally {
    await handle.close();
  }
  await rename(file, `${file}.1`);
  await appendLines(file, lines, options);
}

async function write(file: string, handle: FileHandle, lines: Buffer, options: AppendOptions): Promise<void> {
  let written = 0;
  try {
    // A disk that fills takes a part without an error, and refuses the next write.
    while (written < lines.length) written += (await handle.write(lines, written)).bytesWritten;
  } catch (error) {
    await mendEnd(file, handle, (await handle.stat()).size, options.exclusive).catch(() => {
      // The next writer mends it, and the first error says more.
    });
    throw error;
  } finally {
    options.onWritten(countLines(lines.subarray(0, written)));
  }
}

/** Removes an unfinished last line, or ends it if that is not safe. Returns the file's new size. */
async function mendEnd(file: string, handle: FileHandle, size: number, exclusive: boolean): Promise<number> {
  const whole = await endOfLastLine(handle, size);
  if (whole === size) return size;
  if (!exclusive) return size + (await handle.write("\n")).bytesWritten;
  // By name, since Windows cannot shorten a file through a handle that appends.
  await truncate(file, whole);
  return whole;
}

async function endOfLastLine(handle: FileHandle, size: number): Promise<number> {
  const buffer = Buffer.alloc(SCAN_BYTES);
  for (let end = size; end > 0; end -= SCAN_BYTES) {
    const start = Math.max(0, end - SCAN_BYTES);
    const { bytesRead } = await handle.read(buffer, 0, end - start, start);
    const index = buffer.subarray(0, bytesRead).lastIndexOf(NEWLINE);
    if (index >= 0) return start + index + 1;
  }
  return 0;
}

function countLines(bytes: Buffer): number {
  let count = 0;
  for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) count++;
  return count;
}
