// Node's own compile cache is made before a module runs, so it lacks the functions, which V8 compiles at their first
// call. This one is made afterwards, and works on Node 20 too.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const fs = require("node:fs") as typeof import("node:fs");
const { dirname, join } = require("node:path") as typeof import("node:path");
const { Script } = require("node:vm") as typeof import("node:vm");
const { crc32 } = require("node:zlib") as typeof import("node:zlib");

const CHECKSUM_BYTES = 4;
/** By then a server has started, and V8 has not yet thrown away the code that did it. */
const SAVE_AFTER_MS = 5000;
const KEPT_FILES = 12;

/** Runs a CommonJS file. `folder` must be private. A cache that is missing, damaged or outdated is made anew. */
export function runCached(file: string, folder: string, use: string): void {
  const descriptor = fs.openSync(file, "r");
  // Of the source, V8 compares only the length.
  const { ino, size, ctimeMs } = fs.fstatSync(descriptor);
  const source = fs.readFileSync(descriptor, "utf8");
  fs.closeSync(descriptor);
  const cache = join(folder, `${[use, process.version, process.arch, ino, size, ctimeMs].join("-")}.cache`);
  const cachedData = read(cache);
  const script = new Script(`(function (require, __filename, __dirname) {${source}\n})`, {
    filename: file,
    cachedData,
  });
  if (!cachedData || script.cachedDataRejected) {
    const saveOnce = (exitCode = 0): void => {
      process.off("exit", saveOnce);
      // A command that failed may have run little.
      if (exitCode === 0) save(cache, () => script.createCachedData());
    };
    process.on("exit", saveOnce);
    setTimeout(saveOnce, SAVE_AFTER_MS).unref();
  }
  script.runInThisContext()(createRequire(file), file, dirname(file));
}

/** V8 trusts what it is given, and would crash on damaged code. */
function read(cache: string): Buffer | undefined {
  try {
    const bytes = fs.readFileSync(cache);
    const code = bytes.subarray(0, -CHECKSUM_BYTES);
    return crc32(code) === bytes.readUInt32BE(code.length) ? code : undefined;
  } catch {
    return undefined; // There is none yet.
  }
}

function save(cache: string, compiled: () => Buffer): void {
  const folder = dirname(cache);
  const draft = `${cache}.${process.pid}.cache`;
  try {
    const code = compiled();
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    checksum.writeUInt32BE(crc32(code));
    fs.writeFileSync(draft, Buffer.concat([code, checksum]), { mode: 0o600 });
    fs.renameSync(draft, cache);
    const newestFirst = fs
      .readdirSync(folder)
      .filter((name) => name.endsWith(".cache"))
      .map((name) => ({ path: join(folder, name), time: fs.statSync(join(folder, name)).mtimeMs }))
      .sort((a, b) => b.time - a.time);
    for (const { path } of newestFirst.slice(KEPT_FILES)) fs.rmSync(path, { force: true });
  } catch {
    // On a full or read-only disk, the command only starts more slowly.
  }
}
