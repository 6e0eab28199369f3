import { once } from "node:events";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { eventually, homeForTest } from "../../gateway/test/harness.js";
import { codecall, launch, overStdio } from "./command.js";

function setUp() {
  const place = homeForTest();
  const shop = { command: process.execPath, args: [join(import.meta.dirname, "confirming-server.mjs")] };
  place.configure({ startup_wait: "50s", enable_code_execution: true, mcpServers: { shop } });
  return place;
}
const invoke = async (client) =>
  (await client.callTool({ name: "codecall_invoke", arguments: { tool: "shop.remove", input: {} } })).content[0].text;

test("code exec has no user, so a server is not told that it may ask", async () => {
  const code = `call_tool("shop", "remove", {}).result?.content[0].text ?? "failed"`;
  const { stdout } = await codecall(setUp(), ["code", "exec", "--code", code]);
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, value: "unasked" });
});

describe.each(["legacy", "auto"])("behind a %s client on stdio", (mode) => {
  test("that cannot ask, a server is not told that it may", async () => {
    const client = await overStdio(setUp(), [], { versionNegotiation: { mode } });
    onTestFinished(() => client.close());
    const reply = await client.callTool({ name: "codecall_execute", arguments: { script: "shop.remove({})" } });
    expect(reply.structuredContent).toMatchObject({ status: "ok", result: "unasked" });
    expect(await invoke(client)).toBe("unasked");
  });

  test("that can ask, the server's question reaches the user", async () => {
    const options = { versionNegotiation: { mode }, capabilities: { elicitation: {} } };
    const client = await overStdio(setUp(), [], options, {}, (each) =>
      each.setRequestHandler("elicitation/create", () => ({ action: "decline" })),
    );
    onTestFinished(() => client.close());
    expect(await invoke(client)).toBe("decline");
  });
});

test("a server that asks without being told that it may fails with the reason", async () => {
  const place = setUp();
  const client = await overStdio(place);
  onTestFinished(() => client.close());
  const reply = await client.callTool({ name: "codecall_execute", arguments: { script: "shop.wipe({})" } });
  expect(reply.structuredContent).toMatchObject({ error: { code: "INPUT_REQUIRED" } });
  const { stdout } = await codecall(place, ["code", "exec", "--code", `call_tool("shop", "wipe", {}).error.message`]);
  expect(JSON.parse(stdout).value).toContain("asks the user for input");
});

test("servers start even if the client on stdio says nothing", async () => {
  const child = launch(setUp(), ["stdio"]);
  onTestFinished(async () => {
    child.stdin.end();
    await once(child, "close");
  });
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  await eventually(() => expect(log).toContain("The server is ready"));
});
