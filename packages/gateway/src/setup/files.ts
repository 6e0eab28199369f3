import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  realpathSync,
} from "node:fs";
import { renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { ConfigError } from "../config/document.js";
import { messageOf, systemCodeOf } from "../values.js";

const OWNER_ONLY = 0o600;

export function isWritable(file: string): boolean {
  try {
    accessSync(file, constants.W_OK);
    // The superuser may write anything, but the owner's wish still stands.
    return (statSync(file).mode & 0o222) !== 0;
  } catch {
    return false; // That is the answer.
  }
}

/** Where a link leads, also if nothing is there yet. */
export function targetOf(file: string): string {
  if (existsSync(file)) return realpathSync(file);
  return lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()
    ? resolve(dirname(file), readlinkSync(file))
    : file;
}

/**
 * Replaces a file in one step, and keeps its links, its owner and its mode. A new file, and with `secret` any, is for
 * its owner alone. Throws a {@link ConfigError}.
 */
export function writeWhole(
  file: string,
  bytes: Uint8Array | string,
  { secret = false }: { secret?: boolean } = {},
): void {
  const target = targetOf(file);
  const draft = `${target}.${process.pid}.tmp`;
  try {
    const old = statSync(target, { throwIfNoEntry: false });
    const mode = old && !secret ? old.mode & 0o7777 : OWNER_ONLY;
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    try {
      // A second name of the file would keep the old text.
      if (old && old.nlink > 1) throw new Error("It has hard links");
      writeFileSync(draft, bytes, { mode: OWNER_ONLY, flush: true });
      if (old && process.platform !== "win32") chownSync(draft, old.uid, old.gid);
      chmodSync(draft, mode);
      renameSync(draft, target);
    } catch (error) {
      rmSync(draft, { force: true });
      // A file that is mounted by itself, or that is another's, can only be written in place. A full disk would cut it short.
      if (!old || /^(ENOSPC|EDQUOT|EFBIG|EIO)$/.test(systemCodeOf(error) ?? "")) throw error;
      if (secret) chmodSync(target, mode);
      writeFileSync(target, bytes, { flush: true });
    }
  } catch (cause) {
    throw new ConfigError(`Cannot write ${file}: ${systemCodeOf(cause) ?? messageOf(cause)}`, { cause });
  }
}
