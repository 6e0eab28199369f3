// The command has a heap of 256 MB, and its upstream sends far more than that.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fromMcpServers } from "codecall/mcp";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually, homeForTest } from "../../gateway/test/harness.js";
import { codecall, launch } from "./command.js";

// Each moves hundreds of megabytes.
vi.setConfig({ testTimeout: 180_000 });

const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=256" };

const flooding = (how) => ({
  command: process.execPath,
  args: [join(import.meta.dirname, "flooding-server.mjs"), how],
});

function homeWith(server) {
  const place = homeForTest();
  place.configure({
    enable_code_execution: true,
    mcpServers: { a: typeof server === "string" ? flooding(server) : server },
  });
  return place;
}

const exec = (server, code, ...more) =>
  codecall(homeWith(server), ["code", "exec", "--code", code, ...more], SMALL_HEAP);
const GO = "call_tool('a', 'go', {})";

/** Never reads the command's stderr. */
function talkTo(server, args, env?) {
  const child = launch(homeWith(server), args, env);
  onTestFinished(() => void child.kill("SIGHUP"));
  let stdout = "";
  child.stdout.on("data", (chunk) => (stdout += chunk));
  const send = (id, method, params) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  send(0, "initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "t", version: "1" } });
  return { child, send, stdout: () => stdout };
}

test("a server's endless log is cut, with a count", async () => {
  const { stdout, stderr } = await exec("stderr", `${GO}.ok`, "--log-level=debug");
  expect(JSON.parse(stdout).value).toBe(true);
  const dropped = [...stderr.matchAll(/too much to log it all \{"dropped":(\d+)/g)].map(([, count]) => Number(count));
  expect(dropped.reduce((sum, count) => sum + count, stderr.split("wrote to stderr").length - 1)).toBe(300_000);
  expect(stderr.length).toBeLessThan(8e6);
});

test.each(["stdio", "code exec"])("codecall %s ends, though nobody reads its stderr", async (command) => {
  const args = command === "stdio" ? ["stdio"] : ["code", "exec", "--code", GO, "--log-level=debug"];
  const { child, send, stdout } = talkTo("stderr", args, SMALL_HEAP);
  send(1, "tools/call", { name: "code_execution", arguments: { code: GO } });
  await eventually(() => expect(stdout()).toContain("done"));
  child.stdin.end();
  await eventually(() => expect(child.exitCode).toBe(0));
});

test("a line that never ends costs only its call", async () => {
  expect(JSON.parse((await exec("line", GO)).stdout).value.error.message).toContain("may have taken effect");
});

test.each(["deep-result", "deep-faulty"])(
  "an answer that is nested 100,000 deep costs only its call: %s",
  async (how) => {
    expect(JSON.parse((await exec(how, `${GO}.ok`)).stdout)).toMatchObject({ ok: true, value: false });
  },
);

test.each([
  ["requests with long ids", "pings"],
  ["deeply nested answers to no request", "deep-stray"],
])("a server's %s cost nothing", async (_, how) => {
  expect(JSON.parse((await exec(how, `${GO}.ok`)).stdout)).toMatchObject({ ok: true, value: true });
});

test("a server that stops reading is sent no more", async () => {
  const source = fromMcpServers({ a: flooding("deaf") });
  const logger: any = { debug() {}, info() {}, warn() {}, error() {}, enabled: () => false, child: () => logger };
  await source.start({ logger, toolsChanged() {} });
  onTestFinished(() => source.close());
  const context: any = { signal: new AbortController().signal, setSent() {}, progress() {} };
  const call = (input) => source.call(source.tools()[0], input, context);
  await call({});
  const calls = Array.from({ length: 9 }, () => call({ text: "x".repeat(9e6) }));
  expect(await Promise.race(calls)).toMatchObject({
    effect: "none",
    message: expect.stringContaining("does not read its input. Nothing was sent"),
  });
});

test.each([
  ["pages", 11, "Its list of tools was cut after 32 MiB"],
  ["deep", 1, 'Its tool "deep" is nested too deep, and is left out'],
])("a list of tools with no end to its %s is cut, with a warning", async (how, tools, warning) => {
  const { stdout } = await codecall(homeWith(how), ["doctor", "-o", "json"], SMALL_HEAP);
  expect(JSON.parse(stdout).servers).toMatchObject([{ state: "ready", tools, warnings: [warning] }]);
});

test.each(["application/json", "text/event-stream"])("an endless %s answer costs only its call", async (type) => {
  const server = createServer(async (request, response) => {
    const { id, method, params } = JSON.parse((await text(request)) || "{}");
    const result = {
      initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: "flood", version: "1" } },
      "tools/list": { tools: [{ name: "go" }] },
      ping: {},
    }[method];
    if (method !== "tools/call") {
      response.writeHead(result ? 200 : id === undefined ? 202 : 400, { "content-type": "application/json" });
      return void response.end(result && JSON.stringify({ jsonrpc: "2.0", id, result }));
    }
    response.writeHead(200, { "content-type": type }).write("data: ");
    for (let sent = 0; sent < 1000 && !response.destroyed; sent++)
      await new Promise((done) => response.write("x".repeat(2 ** 20), done));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { stdout } = await exec({ url: `http://127.0.0.1:${(server.address() as any).port}/mcp` }, GO);
  expect(JSON.parse(stdout).value.error.message).toContain("may have taken effect");
});

test("an input file that is nested 100,000 deep is refused", async () => {
  const place = homeWith("none");
  const file = place.write("input.json", `{"a":${"[".repeat(1e5)}${"]".repeat(1e5)}}`);
  expect(await codecall(place, ["code", "exec", "--code", "1", "--input-file", file])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("input.json:1:1004: this is nested more than 999 levels deep"),
  });
});
