// The command runs what it finds in its cache, so the folder must be one that nobody else can write or swap.
import { createRequire } from "node:module";

// An `import` of these would load every part of them, which costs more than the rest of this file.
const require = createRequire(import.meta.url);
const { lstatSync, mkdirSync, realpathSync } = require("node:fs") as typeof import("node:fs");
const { dirname, isAbsolute, join } = require("node:path") as typeof import("node:path");

const WRITABLE_BY_OTHERS = 0o022;
const STICKY = 0o1000;

/** The folder for compiled code, or undefined if there can be no private one. */
export function cacheFolder(): string | undefined {
  const base = cacheHome();
  if (!base || !isAbsolute(base)) return undefined;
  try {
    return privateFolder(join(privateFolder(base), "codecall"));
  } catch {
    return undefined; // Without the cache, the command only starts more slowly.
  }
}

function cacheHome(): string | undefined {
  const { HOME, LOCALAPPDATA, XDG_CACHE_HOME } = process.env;
  if (process.platform === "win32") return LOCALAPPDATA;
  return XDG_CACHE_HOME || (HOME && join(HOME, process.platform === "darwin" ? "Library/Caches" : ".cache"));
}

/** Makes the folder if its parent is the user's own, and gives its real path. Throws if it is not private. */
function privateFolder(path: string): string {
  const user = process.geteuid?.();
  if (!lstatSync(path, { throwIfNoEntry: false })) {
    // Under sudo, HOME may still be another user's.
    if (user !== undefined && lstatSync(realpathSync(dirname(path))).uid !== user) throw new Error("Not ours");
    mkdirSync(path, { recursive: true, mode: 0o700 });
  }
  const real = realpathSync(path);
  // On Windows, the folders of a user's profile are that user's alone.
  if (user === undefined) return real;
  for (let folder = real; ; folder = dirname(folder)) {
    const { uid, mode } = lstatSync(folder);
    const isAbove = folder !== real;
    const isShut = !(mode & WRITABLE_BY_OTHERS) || (isAbove && mode & STICKY);
    if (!isShut || !(uid === user || (isAbove && uid === 0))) throw new Error(`Others can change ${folder}`);
    if (folder === dirname(folder)) return real;
  }
}
