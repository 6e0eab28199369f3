import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { Engine, Executor, ExecutorListener } from "../protocol.js";
import type { FromWorker } from "./messages.js";
import { WorkerSupervisor } from "./supervisor.js";

const STACK_BYTES = 2 ** 20;
/** WebAssembly's frames take many times the space that QuickJS counts, most of all in its parser. */
const THREAD_STACK_MB = 64;
/** Linux reports CPU time in hundredths of a second, on every architecture that Node supports. */
const TICK_MS = 10;

export async function quickJsEngine(): Promise<Engine> {
  const wasm = await WebAssembly.compile(
    await readFile(new URL("../../bundles/emscripten-module.wasm", import.meta.url)),
  );
  return { parallelism: availableParallelism(), spawn: (listener) => spawnWorker(wasm, listener) };
}

function spawnWorker(wasm: WebAssembly.Module, listener: ExecutorListener): Executor {
  const worker = new Worker(new URL("../../bundles/node-worker.js", import.meta.url), {
    env: {},
    execArgv: [],
    resourceLimits: { stackSizeMb: THREAD_STACK_MB },
    // The server's standard output may be carrying MCP.
    stdout: true,
    stderr: true,
  });
  const supervisor = new WorkerSupervisor((message) => worker.postMessage(message), listener, {
    wasm,
    stackBytes: STACK_BYTES,
  });
  let clockPath: string | undefined;
  let failure: string | undefined;
  worker.on("message", (message: FromWorker) => {
    if (message.type === "clock") clockPath = message.path;
    else supervisor.receive(message);
  });
  worker.on("error", (error) => (failure = error.message));
  worker.on("exit", (code) => {
    listener.exit({ kind: "crashed", message: `The sandbox's worker ended (${failure ?? `exit code ${code}`})` });
  });
  worker.unref();

  return {
    send: (...commands) => commands.forEach((command) => supervisor.send(command)),
    cpuMs: () => (clockPath ? linuxCpuMs(clockPath) : workerCpuMs(worker)),
    kill() {
      worker.ref();
      void worker.terminate();
    },
  };
}

function linuxCpuMs(path: string): number | undefined {
  try {
    const stat = readFileSync(path, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 13);
    return (Number(fields[11]) + Number(fields[12])) * TICK_MS;
  } catch {
    // The thread is gone or no file can be opened, and the meter falls back on elapsed time.
    return undefined;
  }
}

/** Node has this from 22.19 and 24.6. It fails only for a worker that has ended, whose job ends with it. */
function workerCpuMs(worker: Worker & { cpuUsage?(): Promise<NodeJS.CpuUsage> }): Promise<number> | undefined {
  return worker.cpuUsage?.().then(
    ({ user, system }) => (user + system) / 1000,
    () => 0,
  );
}
