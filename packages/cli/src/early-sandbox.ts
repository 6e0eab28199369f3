// The sandbox's first child or worker takes about as long to start as the rest of a command takes to load, so it
// starts first. It is the engine's own, started as any other is, and is sent nothing until the sandbox takes it over.
// oxlint-disable-next-line no-restricted-imports -- By the time that the gateway could ask for it, all is loaded.
import { engines } from "#sandbox/platform";

type Name = keyof typeof engines;
type Engine = Awaited<ReturnType<(typeof engines)[Name]>>;
type Listener = Parameters<Engine["spawn"]>[0];

/** Starts what the engine `auto` would. If the config names the other engine, it is ended unused. */
export async function startSandboxEarly(): Promise<void> {
  const names = ["isolated-vm", "quickjs"] as const;
  for (const name of names) {
    const early = await startEarly(name).catch(() => undefined); // The sandbox tries again, and says why it failed.
    if (!early) continue;
    const original = { ...engines };
    for (const wanted of names) {
      engines[wanted] = () => {
        Object.assign(engines, original);
        if (wanted === name) return early.engine;
        early.kill();
        return original[wanted]();
      };
    }
    return;
  }
}

async function startEarly(name: Name): Promise<{ engine: Engine; kill(): void }> {
  const engine = await engines[name]();
  const missed: ((listener: Listener) => void)[] = [];
  let owner: Listener | undefined;
  let isTaken = false;
  const tell = (event: (listener: Listener) => void): void => void (owner ? event(owner) : missed.push(event));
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
  return { engine: { ...engine, spawn }, kill: () => executor.kill() };
}
