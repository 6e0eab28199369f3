import { createSandbox } from "../../dist/sandbox/src/index.js";
import { byName } from "./measure.mjs";
import { tools } from "./workloads.mjs";

const setup = String((bridge) => {
  const { parse, stringify } = JSON;
  const call = (op, payload = "") => new Promise((resolve) => bridge.request(op, payload, resolve));
  globalThis.call = call;
  globalThis.note = (text) => bridge.notice("note", text);
  globalThis.callTool = async (name, input) => parse(await call(name, stringify(input)));
  return { start() {}, returned: (value) => stringify(value ?? null), threw: (error) => stringify(String(error)) };
});

const host = {
  async request(name, payload, reply) {
    reply(name in tools ? JSON.stringify(await tools[name](JSON.parse(payload))) : "");
  },
  notice() {},
};

/** The sandbox alone, with the least that a script needs to call tools. */
export async function openBare(engine, { maxActive = 16, memoryMb = 128 } = {}) {
  const sandbox = await createSandbox({ engine, maxActive, maxQueued: 256, expected: { setup, memoryMb } });
  const defaults = { timeoutMs: 10_000, deadlineMs: 120_000, memoryMb, maxMessageBytes: 8 * 2 ** 20 };
  const outcome = (code, budgets) => sandbox.run({ setup, data: "", code, budgets: { ...defaults, ...budgets }, host });
  return {
    name: `The sandbox alone, ${engine}`,
    call: byName,
    run: (code) => outcome(code).then((result) => (result.kind === "finished" ? JSON.parse(result.text) : result)),
    close: () => sandbox.close(),
    outcome,
    sandbox,
  };
}
