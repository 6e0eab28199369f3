import { createContext, runInContext } from "node:vm";
import { Enclave } from "@enclave-vm/core";
import { createNodeIsolateDriver } from "@tanstack/ai-isolate-node";
import { CodeModeUtcpClient } from "@utcp/code-mode";
import { addFunctionToUtcpDirectCall } from "@utcp/direct-call";
import { byName } from "./measure.mjs";
import { tools } from "./workloads.mjs";

export function tanStack() {
  const driver = createNodeIsolateDriver({ skipProbe: true });
  const bindings = Object.fromEntries(Object.entries(tools).map(([name, execute]) => [name, { name, execute }]));
  return {
    name: "@tanstack/ai-isolate-node",
    call: (tool, input) => `${tool}(${input})`,
    async run(code) {
      const context = await driver.createContext({ bindings });
      const result = await context.execute(code);
      await context.dispose();
      return result.success ? result.value : result;
    },
  };
}

async function utcp() {
  const template = (name) => ({ name: "desk", call_template_type: "direct-call", callable_name: name });
  const parameter = { get_ticket: "id", slow_ticket: "id", export_tickets: "megabytes" };
  // It passes a tool's arguments by position.
  for (const [name, tool] of Object.entries(tools)) {
    addFunctionToUtcpDirectCall(name, (value) => tool({ [parameter[name]]: value }));
  }
  const schema = { type: "object" };
  addFunctionToUtcpDirectCall("manual", () => ({
    utcp_version: "1.0.0",
    manual_version: "1.0.0",
    tools: Object.keys(tools).map((name) => {
      return { name, description: name, inputs: schema, outputs: schema, tags: [], tool_call_template: template(name) };
    }),
  }));
  const client = await CodeModeUtcpClient.create();
  await client.registerManual(template("manual"));
  return {
    name: "@utcp/code-mode",
    call: (tool, input) => `desk.${tool}(${input})`,
    run: (code) => quietly(() => client.callToolChain(code)).then(({ result, logs }) => result ?? logs),
  };
}

let quiet = 0;
const { log } = console;

/** UTCP logs every call, which would cost it time and garble the report. */
async function quietly(work) {
  if (quiet++ === 0) console.log = () => {};
  try {
    return await work();
  } finally {
    if (--quiet === 0) console.log = log;
  }
}

function enclave() {
  const sandbox = new Enclave({
    toolHandler: async (name, input) => tools[name](input),
    timeout: 60_000,
    memoryLimit: 128 * 2 ** 20,
    maxToolCalls: 10_000,
    maxIterations: 1e6,
    maxSanitizeProperties: 1e6,
    toolBridge: { maxPayloadBytes: 32 * 2 ** 20 },
    doubleVm: { parentValidation: { maxOperationsPerSecond: 1e9, blockSuspiciousSequences: false } },
  });
  return {
    name: "@enclave-vm/core",
    call: byName,
    run: (code) => sandbox.run(code).then((result) => (result.success ? result.value : result)),
  };
}

export const floor = {
  name: "node:vm (unsafe, no copying)",
  call: byName,
  run: (code) =>
    runInContext(`(async () => {${code}})()`, createContext({ callTool: async (name, input) => tools[name](input) })),
};

export async function openPeers() {
  return [tanStack(), await quietly(utcp), enclave()];
}
