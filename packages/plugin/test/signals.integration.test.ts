import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { hasIsolatedVm } from "../../sandbox/test/harness.js";
import { INSTANCE, followLog, startInstance } from "./instances.js";

const script = 'await callTool("hold", {}); return (await callTool("send", { to: "x" })).to;';

async function holding(setup) {
  const instance = await startInstance(setup);
  const { execute } = await instance.connect();
  const running = execute({ script });
  // Some tests end the server under it.
  running.catch(() => {});
  await instance.logged({ call: "hold" });
  return { ...instance, execute, running };
}

test.each(["SIGTERM", "SIGINT"])(
  "on %s a running script finishes, no new one starts, and no child is left",
  async (signal) => {
    const { child, running, execute, ready, logged, lines, exited } = await holding();
    child.kill(signal);
    await logged({ message: "Draining" });
    child.kill("SIGTERM");
    expect(await ready()).toBe(503);
    await expect(execute({ script })).rejects.toThrow("Nothing was run");
    child.kill("SIGUSR2");
    expect(await running).toEqual({ status: "ok", result: "x" });
    expect(await exited).toEqual([0, null]);
    const { pids } = lines.findLast(({ pids }) => pids);
    expect(pids.length > 0).toBe(hasIsolatedVm);
    for (const pid of pids) expect(() => process.kill(pid, 0)).toThrow("ESRCH");
  },
);

test("a second Ctrl-C does not wait", async () => {
  const { child, logged, exited } = await holding();
  child.kill("SIGINT");
  await logged({ message: "Draining" });
  child.kill("SIGINT");
  expect(await exited).toEqual([130, null]);
});

test.each([
  ["an app with a listener of its own decides when to exit", { ownListener: true }, [7, null]],
  ["handleSignals: false leaves the signal alone", { options: { handleSignals: false } }, [null, "SIGTERM"]],
])("%s", async (_title, setup, ending) => {
  const { child, exited } = await startInstance(setup);
  child.kill("SIGTERM");
  expect(await exited).toEqual(ending);
});

test("a stdio server drains too", async () => {
  const args = [INSTANCE, JSON.stringify({ options: { stdio: true } })];
  const transport = new StdioClientTransport({ command: process.execPath, args, stderr: "pipe" });
  const { logged } = followLog(transport.stderr);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const closed = new Promise((resolve) => (client.onclose = resolve));
  const execute = () => client.callTool({ name: "codecall:execute", arguments: { script } });
  const running = execute();
  await logged({ call: "hold" });
  process.kill(transport.pid, "SIGTERM");
  await logged({ message: "Draining" });
  expect((await execute())._meta.code).toBe("SHUTTING_DOWN");
  process.kill(transport.pid, "SIGUSR2");
  expect((await running).structuredContent).toEqual({ status: "ok", result: "x" });
  await closed;
});
