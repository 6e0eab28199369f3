// Keeps logins as files that only their owner can read. A reader sees a whole file or none, also after a crash, and
// the processes that share the folder take turns to change one.
import { mkdir, open, readFile, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { McpLoginStore } from "codecall/mcp";
import { FileLock } from "./file-lock.js";
import { systemCodeOf } from "./values.js";

/** Longer than the requests of any one change may take. */
const LONGEST_HOLD_MS = 70_000;
const RETRY_MS = 20;

export class LoginFolder implements McpLoginStore {
  readonly #folder: string;

  constructor(dataDir: string) {
    this.#folder = join(dataDir, "logins");
  }

  async read(key: string): Promise<string | undefined> {
    try {
      return await readFile(this.#fileOf(key), "utf8");
    } catch (error) {
      if (systemCodeOf(error) === "ENOENT") return undefined;
      throw error;
    }
  }

  async update(key: string, change: (text: string | undefined) => Promise<string | undefined>): Promise<void> {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    const work = async (): Promise<void> => {
      const before = await this.read(key);
      const after = await change(before);
      if (after !== before) await this.#write(key, after);
    };
    const lockFile = join(this.#folder, `.${key}.lock`);
    const lock = new FileLock(lockFile);
    const deadline = performance.now() + LONGEST_HOLD_MS;
    while (!(await lock.hold((exclusive) => (exclusive ? work() : withFolderLock(`${lockFile}.d`, work)))))
      if (performance.now() > deadline) throw new Error(`Another process holds ${lockFile}. It may be suspended`);
  }

  #fileOf(key: string): string {
    return join(this.#folder, `${key}.json`);
  }

  async #write(key: string, text: string | undefined): Promise<void> {
    const draft = join(this.#folder, `.${key}.new`);
    await rm(draft, { force: true });
    if (text === undefined) return rm(this.#fileOf(key), { force: true });
    const handle = await open(draft, "wx", 0o600);
    try {
      await handle.writeFile(text);
      await handle.sync();
    } finally {
      await handle.close();
    }
    for (let tries = 1; ; tries++) {
      try {
        return await rename(draft, this.#fileOf(key));
      } catch (error) {
        // Windows refuses while another process reads the file.
        if (tries === 50 || !["EPERM", "EBUSY", "EACCES"].includes(systemCodeOf(error) ?? "")) throw error;
        await sleep(RETRY_MS);
      }
    }
  }
}

/** Unlike the system's lock, it outlives a holder that is killed, and so is taken over once it is too old. */
async function withFolderLock(path: string, work: () => Promise<void>): Promise<void> {
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true });
  for (;;) {
    try {
      await mkdir(path);
      break;
    } catch (error) {
      if (systemCodeOf(error) !== "EEXIST") throw error;
    }
    // Its holder may have just let go.
    const held = await stat(path).catch(() => undefined);
    if (held && Math.abs(Date.now() - held.mtimeMs) > LONGEST_HOLD_MS) await remove();
    else await sleep(RETRY_MS);
  }
  await work().finally(remove);
}
