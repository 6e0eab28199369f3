// Bun and Deno cannot stop a worker that is inside WebAssembly, so there QuickJS runs in a process that can be killed.
import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { childEngine } from "../child/engine.js";
import type { Engine } from "../protocol.js";

/** Just under a process's stack, which is 8 MB on Linux and macOS. */
const NATIVE_STACK_KB = 7500;
/** QuickJS's own limit, which allows some 1,300 calls. WebAssembly's frames take many times the space that it counts. */
const STACK_BYTES = 256 * 1024;

export function quickJsChildEngine(runtime: "bun" | "deno"): Engine {
  const entry = realpathSync(fileURLToPath(new URL("../../bundles/quickjs-child.mjs", import.meta.url)));
  const { flags, env } = runtime === "bun" ? bun() : deno(dirname(entry));
  return childEngine([...flags, entry, String(STACK_BYTES), String(process.pid)], dirname(entry), env);
}

interface Launch {
  readonly flags: string[];
  readonly env: Record<string, string>;
}

function bun(): Launch {
  return {
    flags: ["--no-install", "--expose-gc"],
    env: {
      // Otherwise a compiled app would start itself again.
      BUN_BE_BUN: "1",
      BUN_JSC_maxPerThreadStackUsage: String(NATIVE_STACK_KB * 1024),
      BUN_RUNTIME_TRANSPILER_CACHE_PATH: "0",
      DO_NOT_TRACK: "1",
    },
  };
}

function deno(folder: string): Launch {
  const { Deno } = globalThis as unknown as { Deno: { build: { standalone?: boolean } } };
  if (Deno.build.standalone) throw new Error("it needs the deno command, and this program was made by deno compile");
  return {
    flags: [
      "run",
      "--no-config",
      "--no-prompt",
      "--no-code-cache",
      // In this list, a comma that is part of a path is doubled.
      `--allow-read=${folder.replaceAll(",", ",,")}`,
      `--v8-flags=--expose-gc,--single-threaded-gc,--stack-size=${NATIVE_STACK_KB}`,
    ],
    env: { DENO_NO_UPDATE_CHECK: "1" },
  };
}
