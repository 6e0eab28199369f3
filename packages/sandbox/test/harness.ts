import { createSandbox } from "#sandbox";
import { afterAll, beforeAll, describe } from "vitest";

/** These tests also run on Bun and Deno, where QuickJS is in a child process. */
export const isNode = !("bun" in process.versions || "deno" in process.versions);

/** From Node 22 on isolated-vm must load, so its tests fail there rather than skip. */
export const hasIsolatedVm =
  (isNode && Number.parseInt(process.versions.node) >= 22) ||
  (await createSandbox({ engine: "isolated-vm", maxActive: 1, maxQueued: 0 }).then(
    (sandbox) => sandbox.close().then(() => true),
    () => false,
  ));

export const SETUP = `(bridge) => {
  const { stringify } = JSON;
  let input;
  Object.assign(globalThis, {
    call: (op, payload = "") => new Promise((resolve) => bridge.request(op, payload, resolve)),
    callBack: bridge.request,
    callSync: (op, payload = "") => bridge.requestSync(op, payload),
    note: (payload) => bridge.notice("note", payload),
    finish: bridge.finish,
    input: () => input,
  });
  return {
    start(data) { input = data; },
    returned: (value) => stringify({ value }),
    threw: (error) => stringify({ name: error?.name, message: error?.message, stack: error?.stack }),
  };
}`;

/** A job whose host echoes each request, except that it never answers `hang`. */
export function job(code, { budgets = {}, host = {}, ...rest }: any = {}) {
  return {
    setup: SETUP,
    data: "",
    code,
    budgets: { timeoutMs: 20_000, deadlineMs: 50_000, memoryMb: 32, maxMessageBytes: 2 ** 21, ...budgets },
    host: { request: (op, payload, reply) => op === "hang" || reply(payload), notice() {}, ...host },
    ...rest,
  };
}

/** What the script returned, as `{ value }`, or threw, as `{ name, message, stack }`, or else the outcome. */
export function read(outcome) {
  return outcome.kind === "finished" ? JSON.parse(outcome.text) : outcome;
}

export function describeEngine(engine, title, define) {
  const skipped = engine === "isolated-vm" && !hasIsolatedVm;
  const note = skipped ? ` (skipped: isolated-vm does not load on Node ${process.versions.node})` : "";
  describe.skipIf(skipped)(`${title} on ${engine}${note}`, () => {
    let sandbox;
    beforeAll(async () => void (sandbox = await createSandbox({ engine, maxActive: 4, maxQueued: 64 })));
    afterAll(() => sandbox.close());
    const outcome = (code, options?) => sandbox.run(job(code, options));
    define({
      engine,
      outcome,
      run: async (code, options?) => read(await outcome(code, options)),
      stats: () => sandbox.stats(),
    });
  });
}

export function describeEngines(title, define) {
  for (const engine of ["isolated-vm", "quickjs"]) describeEngine(engine, title, define);
}
