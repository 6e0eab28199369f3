import { once } from "node:events";
import { createServer } from "node:http";
import { Client, InMemoryTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { McpServer as V1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { McpServer as V2 } from "@modelcontextprotocol/server";
import { withCodeCall } from "codecall/gateway";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { listening } from "../../host/test/mounts.js";
import { z } from "zod";
import { eventually } from "./harness.js";

const text = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const logging = { level: "off" } as const;

describe.each([
  ["v1", V1, (fields) => fields],
  ["v2", V2, z.object],
])("withCodeCall around a %s server", (_, McpServer: any, schema: any) => {
  const inner = new McpServer({ name: "shop", version: "3.1.0" }, { instructions: "Prices are in euros." });
  inner.registerTool(
    "get-price",
    { description: "Get the price of a product", inputSchema: schema({ sku: z.string() }) },
    ({ sku }) => text({ sku, price: sku.length }),
  );
  inner.registerTool("whoami", {}, (extra) => text((extra.authInfo ?? extra.http?.authInfo)?.clientId ?? "nobody"));
  inner.registerResource("terms", "shop://terms", {}, (uri) => ({ contents: [{ uri: uri.href, text: "No refunds" }] }));
  inner.registerPrompt("greet", { argsSchema: schema({ name: z.string() }) }, ({ name }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Hello ${name}` } }],
  }));
  const wrapped = withCodeCall(inner, { logging });
  const client = new Client({ name: "test", version: "1" });
  const execute = async (script, by = client): Promise<any> =>
    (await by.callTool({ name: "codecall_execute", arguments: { script } })).structuredContent;

  beforeAll(async () => {
    const [near, far] = InMemoryTransport.createLinkedPair();
    await wrapped.connect(far);
    await client.connect(near);
  });
  afterAll(() => wrapped.close());

  test("lists the meta-tools under the server's own name and instructions", async () => {
    expect((await client.listTools()).tools.filter(({ name }) => !name.startsWith("codecall_"))).toEqual([]);
    expect([client.getServerVersion(), client.getInstructions()]).toEqual([
      { name: "shop", version: "3.1.0" },
      "Prices are in euros.",
    ]);
  });

  test("scripts call its tools by their own names, also one that is added later", async () => {
    expect(await execute("return (await callTool('get-price', { sku: 'abc' })).price")).toEqual({
      status: "ok",
      result: 3,
    });
    inner.registerTool("later", {}, () => text(7));
    await eventually(async () => expect((await execute("return await callTool('later', {})")).result).toBe(7));
  });

  test("keeps its resources and prompts, and announces a change to them", async () => {
    expect((await client.readResource({ uri: "shop://terms" })).contents).toEqual([
      { uri: "shop://terms", text: "No refunds" },
    ]);
    expect((await client.getPrompt({ name: "greet", arguments: { name: "Ada" } })).messages[0].content).toEqual({
      type: "text",
      text: "Hello Ada",
    });
    await expect(client.readResource({ uri: "shop://nothing" })).rejects.toThrow("shop://nothing");

    const announced = new Promise((resolve) =>
      client.setNotificationHandler("notifications/resources/list_changed", resolve),
    );
    inner.registerResource("news", "shop://news", {}, () => ({ contents: [] }));
    await announced;
    expect((await client.listResources()).resources.map(({ uri }) => uri)).toEqual(["shop://terms", "shop://news"]);
  });

  test("hands each caller's authInfo on, through a transport that the app mounts", async () => {
    const http = createServer(async (request: any, response) => {
      request.auth = { token: `token-${request.headers["x-user"]}`, clientId: request.headers["x-user"], scopes: [] };
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
      response.on("close", () => transport.close());
      await wrapped.connect(transport);
      await transport.handleRequest(request, response);
    });
    await once(http.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void http.close().closeAllConnections());
    const ask = async (user) => {
      const caller = new Client({ name: user, version: "1" });
      const url = new URL(`http://127.0.0.1:${(http.address() as any).port}`);
      await caller.connect(new StreamableHTTPClientTransport(url, { requestInit: { headers: { "x-user": user } } }));
      return execute("return await callTool('whoami', {})", caller).finally(() => caller.close());
    };
    expect((await Promise.all([ask("ada"), ask("grace")])).map(({ result }) => result)).toEqual(["ada", "grace"]);
    expect((await execute("return await callTool('whoami', {})")).result).toBe("nobody");
  });
});

test("serves HTTP to a client of the new era, with the plugin's options", async () => {
  const inner = new V2({ name: "shop", version: "1" });
  for (const name of ["open", "secret"]) inner.registerTool(name, {}, () => text(name) as any);
  inner.registerPrompt("greet", {}, () => ({ messages: [] }));
  const wrapped = withCodeCall(inner, {
    logging,
    toolNames: "original",
    includeTools: ({ name }) => name !== "secret",
  });
  onTestFinished(wrapped.close);
  const { url } = await wrapped.serve({ port: 0, handleSignals: false });
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  onTestFinished(() => client.close());

  const described: any = await client.callTool({
    name: "codecall:describe",
    arguments: { toolNames: ["open", "secret"] },
  });
  expect([client.getProtocolEra(), described.structuredContent.notFound]).toEqual(["modern", ["secret"]]);
  expect((await client.listPrompts()).prompts.map(({ name }) => name)).toEqual(["greet"]);
});

test("its handlers sign callers in, hand their authInfo on, and close with it", async () => {
  const inner = new V2({ name: "shop", version: "1" });
  inner.registerTool("whoami", {}, ({ http }) => text(http?.authInfo?.token) as any);
  const auth = ({ headers }) => (headers.has("x-key") ? { token: headers.get("x-key") } : undefined);
  const wrapped = withCodeCall(inner, { logging, auth });
  onTestFinished(wrapped.close);
  const { origin } = await listening(await wrapped.createHandler());
  const handler = await wrapped.createFetchHandler();
  const requestInit = { headers: { "x-key": "ada" } };
  for (const send of [fetch, (url, init) => handler(new Request(url, init))]) {
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } });
    await client.connect(new StreamableHTTPClientTransport(new URL(origin), { requestInit, fetch: send }));
    const { content } = await client.callTool({ name: "codecall_invoke", arguments: { tool: "whoami", input: {} } });
    expect([content[0], (await send(origin, {})).status]).toEqual([{ type: "text", text: '"ada"' }, 401]);
    await client.close();
  }
  await wrapped.close();
  expect([(await fetch(origin)).status, (await handler(new Request(origin))).status]).toEqual([503, 503]);
});

test("refuses a wrong option, or what is no server, at once", () => {
  expect(() => withCodeCall(new V2({ name: "a", version: "1" }), { vm: { preset: "nope" as any } })).toThrow(/preset/);
  expect(() => withCodeCall({} as any)).toThrow("takes an McpServer");
});
