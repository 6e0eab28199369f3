import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { childEngine } from "../child/engine.js";
import { messageOf, type Engine } from "../protocol.js";

export function isolateEngine(): Engine {
  const addon = findAddon();
  const entry = realpathSync(fileURLToPath(new URL("../../bundles/child.cjs", import.meta.url)));
  const args = [
    "--no-node-snapshot",
    "--no-warnings",
    "--expose-gc",
    // Helper threads would spend a script's CPU budget several times as fast as the clock runs.
    "--single-threaded-gc",
    // In isolated-vm's own, smaller nursery, parsing a large reply is mostly collecting.
    "--max-semi-space-size=4",
    process.allowedNodeEnvironmentFlags.has("--permission") ? "--permission" : "--experimental-permission",
    "--allow-addons",
    "--allow-worker",
    `--allow-fs-read=${dirname(entry)}`,
    `--allow-fs-read=${addon}`,
    entry,
    addon,
    String(process.pid),
  ];
  return childEngine(args, dirname(entry), {});
}

/** Finds the binary without loading it, so the server never runs it and a child needs to read nothing else. */
function findAddon(): string {
  const { node } = process.versions;
  if (Number.parseInt(node) < 22) throw new Error(`it needs Node 22 or later, and this is Node ${node}`);
  // There, `process.execPath` is not a program that takes Node's flags.
  const other = ["electron", "bun", "deno"].find((name) => name in process.versions);
  if (other) throw new Error(`it needs Node itself, and this is ${other}`);
  let manifest: string;
  try {
    manifest = createRequire(import.meta.url).resolve("isolated-vm/package.json");
  } catch (cause) {
    throw new Error("the optional dependency is not installed", { cause });
  }
  try {
    const builds: { path(directory: string): string } = createRequire(manifest)("node-gyp-build");
    return realpathSync(builds.path(dirname(manifest)));
  } catch (cause) {
    const [reason] = messageOf(cause).split("\n");
    throw new Error(`it has no binary for Node ${node} on ${process.platform}-${process.arch} (${reason})`, { cause });
  }
}
