import type { EngineName } from "../contract.js";
import type { Engine, Executor, ExecutorListener } from "../protocol.js";
import { WorkerSupervisor } from "../quickjs/supervisor.js";

/** A browser fixes a worker's stack, at about half a megabyte in Chromium. */
const STACK_BYTES = 128 * 1024;

export const engines: Record<EngineName, () => Engine | Promise<Engine>> = {
  "isolated-vm"() {
    throw new Error("it needs Node, and this is a browser");
  },
  async quickjs() {
    const response = await fetch(new URL("../../bundles/emscripten-module.wasm", import.meta.url));
    if (!response.ok) throw new Error(`${response.url} answered with status ${response.status}`);
    const wasm = await WebAssembly.compile(await response.arrayBuffer());
    return { parallelism: navigator.hardwareConcurrency || 2, spawn: (listener) => spawnWorker(wasm, listener) };
  },
};

function spawnWorker(wasm: WebAssembly.Module, listener: ExecutorListener): Executor {
  // Bundlers recognise exactly this expression.
  const worker = new Worker(new URL("../../bundles/browser-worker.js", import.meta.url), { type: "module" });
  const supervisor = new WorkerSupervisor((message) => worker.postMessage(message), listener, {
    wasm,
    stackBytes: STACK_BYTES,
  });
  let ended = false;

  function end(reason: string): void {
    if (ended) return;
    ended = true;
    worker.terminate();
    queueMicrotask(() => listener.exit({ kind: "crashed", message: `The sandbox's worker ended (${reason})` }));
  }

  worker.addEventListener("message", (event) => ended || supervisor.receive(event.data));
  worker.addEventListener("error", (event) => {
    event.preventDefault();
    end(event.message || "it could not be loaded");
  });
  return {
    send: (...commands) => commands.forEach((command) => supervisor.send(command)),
    cpuMs: () => undefined,
    kill: () => end("it was stopped"),
  };
}
