// The system's own file lock. It ends with the process that holds it, so nobody has to guess whether a lock is stale.
import { constants, open } from "node:fs/promises";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "./values.js";

export const OWN_FILE_FLAGS: number = constants.O_RDWR | constants.O_CREAT | (constants.O_NOFOLLOW ?? 0);

const WAIT_MS = 2000;
const RETRY_MS = 5;

/** It is optional. package.json pins its version, since 1.6.0 crashes Node 20 as it loads. */
function loadAddon(): { tryLock(fd: number): boolean } {
  // It calls libuv directly, and a runtime that lacks the function dies at the first lock.
  if (process.versions.deno ?? process.versions.bun) throw new Error("Its addon runs on Node alone");
  return createRequire(import.meta.url)("fs-native-extensions");
}

/** A lock that processes take in turn. Its file stays, since removing it would let two of them lock different files. */
export class FileLock {
  #supported = true;

  constructor(
    private readonly file: string,
    /** Told once, with the reason, if the system offers no lock. */
    private readonly onUnsupported?: (reason: string) => void,
  ) {}

  /**
   * Runs `work` with the lock, or without it where the system offers none. Returns false, having run nothing, if
   * another process held the lock for two seconds.
   */
  async hold(work: (exclusive: boolean) => Promise<void>): Promise<boolean> {
    const handle = await open(this.file, OWN_FILE_FLAGS, 0o600);
    try {
      const deadline = performance.now() + WAIT_MS;
      // It polls, because a blocking wait cannot be given up, and would keep the process from exiting.
      while (this.#isTaken(handle.fd)) {
        if (performance.now() > deadline) return false;
        await sleep(RETRY_MS);
      }
      await work(this.#supported);
      return true;
    } finally {
      await handle.close();
    }
  }

  /** Takes the lock, unless another process has. */
  #isTaken(fd: number): boolean {
    if (!this.#supported) return false;
    try {
      return !loadAddon().tryLock(fd);
    } catch (error) {
      // How Windows says that the lock is taken.
      if (error instanceof Error && "code" in error && error.code === "EBUSY") return true;
      this.#supported = false;
      this.onUnsupported?.(messageOf(error).split("\n", 1)[0] ?? "");
      return false;
    }
  }
}
