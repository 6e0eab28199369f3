// The first child or worker takes about as long to start as the rest of a command takes to load, so it can start
// first. It is the engine's own, started as any other is, and is sent nothing until a sandbox takes it over.
import { engines } from "#sandbox/platform";
import type { EngineName } from "./contract.js";
import type { Engine, ExecutorListener } from "./protocol.js";

interface Started {
  readonly name: EngineName;
  readonly engine: Engine;
  kill(): void;
}

let started: Started | undefined;

/** Starts what the engine `auto` would. If the next sandbox names the other engine, it is ended unused. */
export async function startSandboxEarly(): Promise<void> {
  for (const name of ["isolated-vm", "quickjs"] as const) {
    started ??= await start(name).catch(() => undefined); // The sandbox tries again, and says why it failed.
  }
}

export function openEngine(name: EngineName): Engine | Promise<Engine> {
  const early = started;
  // `auto` asks for isolated-vm first, also where only QuickJS has started. That throws, and must leave it running.
  const engine = early?.name === name ? early.engine : engines[name]();
  if (early?.name !== name) early?.kill();
  started = undefined;
  return engine;
}

async function start(name: EngineName): Promise<Started> {
  const engine = await engines[name]();
  const missed: ((listener: ExecutorListener) => void)[] = [];
  let owner: ExecutorListener | undefined;
  let isTaken = false;
  const tell = (event: (listener: ExecutorListener) => void): void => void (owner ? event(owner) : missed.push(event));
  const executor = engine.spawn({
    report: (report) => tell((listener) => listener.report(report)),
    exit: (outcome) => tell((listener) => listener.exit(outcome)),
  });
  const spawn: Engine["spawn"] = (listener) => {
    if (isTaken) return engine.spawn(listener);
    isTaken = true;
    // A listener expects nothing before `spawn` has returned.
    queueMicrotask(() => {
      owner = listener;
      for (const event of missed.splice(0)) event(listener);
    });
    return executor;
  };
  return { name, engine: { ...engine, spawn }, kill: () => executor.kill() };
}
