// Nothing here opens a database that exists: closing any descriptor of a file drops all of the process's locks on it.
import { accessSync, chmodSync, closeSync, constants, mkdirSync, openSync, statSync } from "node:fs";
import { dirname } from "node:path";

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** Makes the file before SQLite can, which gives the -wal and -shm files the same mode. */
export function createPrivately(path: string): void {
  const folder = dirname(path);
  explaining("its folder cannot be made", () => mkdirSync(folder, { recursive: true, mode: 0o700 }));
  explaining("its folder cannot be written", () => accessSync(folder, constants.W_OK));
  explaining("the file cannot be written", () => {
    try {
      closeSync(openSync(path, "wx", 0o600));
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
      // SQLite would open it for reading, and fail at the first run.
      accessSync(path, constants.R_OK | constants.W_OK);
    }
  });
}

/** Throws with the code `ENOENT` when there is nothing at the path. */
export function requireFile(path: string): void {
  if (!statSync(path).isFile()) throw new Error("it is not a file. Give the path of a file, such as codecall.db");
}

/** For a file that we did not make, such as a restored copy. */
export function restrictToOwner(path: string): void {
  for (const file of [path, `${path}-wal`, `${path}-shm`]) {
    try {
      const { mode } = statSync(file);
      if (mode & 0o077) chmodSync(file, mode & 0o700);
    } catch (error) {
      // The last two come and go, and a file that another user shares with us is theirs to protect.
      if (codeOf(error) !== "ENOENT" && codeOf(error) !== "EPERM") throw error;
    }
  }
}

function explaining(problem: string, work: () => unknown): void {
  try {
    work();
  } catch (cause) {
    throw Object.assign(new Error(`${problem} (${(cause as Error).message})`, { cause }), { code: codeOf(cause) });
  }
}
