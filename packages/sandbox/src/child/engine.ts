import { spawn } from "node:child_process";
import { availableParallelism } from "node:os";
import type { Engine } from "../protocol.js";
import { superviseChild } from "./supervisor.js";

/** An engine whose children are the server's own runtime, started with these arguments and only this environment. */
export function childEngine(args: string[], cwd: string, env: Record<string, string>): Engine {
  // Its own process group, so that Ctrl-C leaves it to the server to end running scripts. On Windows a detached
  // child would outlive the server.
  const detached = process.platform !== "win32";
  return {
    parallelism: availableParallelism(),
    spawn: (listener) =>
      superviseChild(spawn(process.execPath, args, { env, cwd, detached, windowsHide: true }), listener),
  };
}
