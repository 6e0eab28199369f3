import { once } from "node:events";
import { expect, test } from "vitest";
import { eventually, homeForTest, isAlive, mock } from "../../gateway/test/harness.js";
import { launch } from "./command.js";

test("stdio writes only the protocol to stdout, and leaves no server behind when its input ends", async () => {
  const own = homeForTest();
  own.configure({ enable_code_execution: true, mcpServers: { a: mock("--noisy") } });
  const child = launch(own, ["stdio"]);
  let stdout = "";
  child.stdout.on("data", (chunk) => (stdout += chunk));
  child.stderr.resume();
  const send = (id, method, params) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  send(1, "initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "test", version: "1" },
  });
  send(2, "tools/call", {
    name: "code_execution",
    arguments: { code: "console.log('hello'); call_tool('a', 'ping', {}).ok" },
  });
  await eventually(() => expect(stdout).toContain('"value":true'));
  child.stdin.end();
  expect(await once(child, "close")).toEqual([0, null]);
  expect(
    new Set(
      stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).jsonrpc),
    ),
  ).toEqual(new Set(["2.0"]));
  expect(own.seen("started").map(isAlive)).toEqual([false]);
});
