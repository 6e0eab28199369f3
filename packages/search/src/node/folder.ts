import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Folder } from "../meaning/parts.js";

/** Undefined on a platform without files. */
export function openFolder(...path: string[]): Folder | undefined {
  const folder = resolve(...path);
  return {
    list: async () => (await readdir(folder).catch(unlessMissing))?.sort() ?? [],
    read: (name) => readFile(join(folder, name)).catch(unlessMissing),
    async write(name, bytes) {
      const draft = join(folder, `${name}.tmp`);
      await mkdir(folder, { recursive: true });
      await writeFile(draft, bytes);
      await rename(draft, join(folder, name));
    },
    delete: (name) => rm(join(folder, name), { force: true }),
  };
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
}
