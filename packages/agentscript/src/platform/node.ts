import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { stripperFor } from "../repair/strip-types.js";
import type { Thread, ThreadListener } from "../thread.js";

/** Loads sucrase on first use, which keeps it out of a server's start. */
export function stripTypes(text: string): string {
  return stripperFor(createRequire(import.meta.url)("sucrase"))(text);
}

export function startThread(listener: ThreadListener): Thread {
  const worker = new Worker(new URL("./node-worker.js", import.meta.url), {
    // The server's own flags, such as a loader or --input-type, would slow the worker or stop it from starting.
    execArgv: [],
    env: {},
    resourceLimits: { maxOldGenerationSizeMb: 512 },
  });
  worker.on("message", listener.reply);
  // The code, unlike the message, holds no path of the server's.
  worker.on("error", (error: NodeJS.ErrnoException) => listener.failed(error.code ?? error.name));
  worker.on("exit", (code) => listener.failed(`exit code ${code}`));
  // After the listeners, since adding one for messages references the worker again.
  worker.unref();
  return {
    send: (request) => worker.postMessage(request),
    async kill() {
      await worker.terminate();
    },
  };
}
