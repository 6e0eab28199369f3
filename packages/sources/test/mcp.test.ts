import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/server";
import { createCodeCall } from "codecall/core";
import { fromMcpClient, fromMcpServers } from "codecall/mcp";
import { expect, onTestFinished, test } from "vitest";
import { failureOf, start } from "../../core/test/harness.js";
import { MOCK, eventually, isAlive } from "../../gateway/test/harness.js";

const mock = (fields = {}) => ({ command: process.execPath, args: [MOCK], ...fields });

test("a script combines servers and functions, a missing server costs only itself, and close ends the processes", async () => {
  process.env.CODECALL_TEST_SECRET = "hidden";
  onTestFinished(() => void delete process.env.CODECALL_TEST_SECRET);
  const servers = fromMcpServers({
    hub: mock({ env: { OWN: "1", UNSET: undefined } }),
    safe: mock({ readOnly: true, enabledTools: ["get_*", "close_*"] }),
    none: mock({ enabledTools: [] }),
    lost: mock({ cwd: "/codecall-no-such-folder" }),
    gone: { command: "codecall-no-such-program" },
  });
  const { codeCall, execute, invoke } = await start({ sources: [servers], tools: { me: { execute: () => "ann" } } });
  expect(servers.status()).toMatchObject([
    { state: "ready" },
    { state: "ready", tools: 1 },
    { state: "ready", tools: 0 },
    { state: "down", reason: "its folder was not found" },
    { state: "down" },
  ]);
  expect(await execute(`return safe.get_user({ username: await callTool("me") })`)).toEqual({
    status: "ok",
    result: { name: "ANN", public_repos: 8 },
  });
  expect((await invoke("gone.run")).error.hint).toBe('The server "gone" is unavailable: its command was not found.');
  expect(await invoke("hub.ping")).toEqual({ status: "ok", result: "pong" });
  expect(await invoke("hub.echo", { a: 1 })).toEqual({
    status: "ok",
    result: { a: 1 },
    content: [{ type: "text", text: "prose" }],
  });

  const { env, pid } = (await invoke("hub.process")).result;
  expect([env.OWN, env.PATH, env.CODECALL_TEST_SECRET]).toEqual(["1", process.env.PATH, undefined]);
  expect((await failureOf(createCodeCall({ sources: [servers] }))).message).toContain(
    "already serves another CodeCall",
  );
  expect((await invoke("hub.ping")).status).toBe("ok");
  await codeCall.close();
  expect(isAlive(pid)).toBe(false);
});

test("the source says which failures may have taken effect", async () => {
  const { invoke } = await start({ sources: [fromMcpServers({ s: mock({ callTimeoutMs: 300 }) })] });
  const failures = [];
  for (const name of ["get_user", "refuse", "throws", "garble", "hang", "crash"]) {
    const { code, effect } = (await invoke(`s.${name}`)).error;
    failures.push(`${code} ${effect}`);
  }
  expect(failures).toEqual([
    "INVALID_INPUT none",
    "EXECUTION none",
    "UPSTREAM_ERROR none",
    "INVALID_RESULT unknown",
    "REQUEST_TIMEOUT unknown",
    "CONNECTION_CLOSED unknown",
  ]);
});

test("fromMcpClient follows a connected client's tools and has its instructions", async () => {
  const server = new McpServer({ name: "shop", version: "1" }, { instructions: "Prices are in cents." });
  const answer = (text) => () => ({ content: [{ type: "text" as const, text }] });
  server.registerTool("price", {}, answer("449"));
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: "test", version: "1" });
  const early = await failureOf(createCodeCall({ sources: [fromMcpClient(client, { name: "shop" })] }));
  expect(early.message).toContain("takes a connected Client");
  await Promise.all([server.connect(far), client.connect(near)]);
  onTestFinished(() => client.close());

  const { codeCall, execute } = await start({ sources: [fromMcpClient(client, { name: "shop" })] });
  expect(codeCall.instructions).toContain("Prices are in cents.");
  server.registerTool("stock", {}, answer("3"));
  await eventually(async () =>
    expect((await execute("return await shop.price() * await shop.stock()")).result).toBe(1347),
  );
});

test.each([
  [{ mcpServers: { a: { command: "x" } } }, 'Pass the object inside "mcpServers"'],
  [{ command: "x" }, "Give the server a name"],
  [{ a: { command: "x", disabled: true } }, "leave its entry out"],
  [{ a: {} }, "a: A server needs either a command or a url"],
  [{ a: { command: "x", headers: {} } }, "a.headers: This does not go with a command"],
  [{ a: { command: "x", arg: [] } }, 'a: Unrecognized key: "arg"; did you mean args?'],
  [{ a: { url: "ws://localhost" } }, "a.url: Invalid URL"],
  [{ a: { url: "https://ann:s3cret@localhost" } }, "a.url: Put credentials in headers"],
  [
    { a: { url: "https://localhost", headers: { key: "s3cret\n!" } } },
    "a.headers: A name or a value holds a character",
  ],
  [{ "a:b": { command: "x" } }, "A server's name cannot be empty, or hold a colon"],
])("a faulty server entry is refused at once, without its secrets: %j", (servers: any, message) => {
  expect(() => fromMcpServers(servers)).toThrow(message);
  expect(() => fromMcpServers(servers)).not.toThrow("s3cret");
});

test("a script reads a server's resources, by another name where the server has a tool of that name", async () => {
  const server = new McpServer({ name: "notes", version: "1" });
  server.registerTool("read_resource", {}, () => ({ content: [{ type: "text", text: "its own" }] }));
  server.registerResource("list", "notes://list", {}, ({ href }) => ({ contents: [{ uri: href, text: "[1,2]" }] }));
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: "test", version: "1" });
  await server.connect(far);
  await client.connect(near);
  const { execute, events } = await start({ sources: [fromMcpClient(client, { name: "notes" })] });
  const script = `const [{ uri }] = (await notes.list_resources()).resources;
    return [await notes.read_resource(), await notes.mcp_read_resource({ uri })]`;
  expect((await execute(script)).result).toEqual(["its own", [1, 2]]);
  expect(JSON.stringify(events)).toContain("notes.mcp_read_resource");
  expect((await execute(`await notes.mcp_read_resource({ uri: "notes://none" })`)).error.code).toBe("UPSTREAM_ERROR");
});

test("the client's roots are refused where there is no client", async () => {
  const starting = createCodeCall({ sources: [fromMcpServers({ files: mock({ roots: "client" }) })] });
  expect((await failureOf(starting)).message).toContain('no MCP client whose roots "files" could get');
});
