// An API as its users meet it: in scripts, in the plugin and in the gateway.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { loadConfig, logInTo, logOutOf } from "#gateway";
import { CodeCallPlugin } from "codecall";
import { createCodeCall } from "codecall/core";
import { FrontMcpInstance } from "codecall/host";
import { fromOpenApi } from "codecall/openapi";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { eventually, homeForTest, mock, start } from "../../gateway/test/harness.js";
import { documentOf, gives, json, object, parameter, serveApi, started, takes } from "./api-harness.js";
import { agree, protectedServer } from "./oauth-harness.js";

const order = object({ id: { type: "integer" } }, ["id"]);
const shop = documentOf({
  "/orders": {
    get: {
      operationId: "list",
      summary: "List orders",
      parameters: [parameter("query", "page", { type: "integer" })],
      ...gives({ type: "array", items: order }),
    },
    post: { operationId: "add", summary: "Add an order", ...takes(order), ...gives(order) },
    delete: { operationId: "clear" },
  },
  "/search": { post: { operationId: "search" } },
});

function answer({ method, url, body }) {
  if (method === "DELETE") return { status: 204 };
  if (method === "POST")
    return body.includes("13") ? json({ message: "Unlucky" }, 422, { "retry-after": "3" }) : json({ id: null });
  const page = Number(/page=(\d)/.exec(url)?.[1] ?? 1);
  return json(
    `[{"id":900719925474099${page + 2}}]`,
    200,
    page < 3 ? { link: `</orders?page=${page + 1}>; rel="next"` } : {},
  );
}

test("a script follows pages as the instructions say, and one that takes only the first is told", async () => {
  const { origin, seen } = await serveApi(answer);
  const codeCall = await createCodeCall({ sources: [await fromOpenApi(shop, { name: "shop", baseUrl: origin })] });
  onTestFinished(() => codeCall.close());
  const { instructions } = await codeCall.search({ queries: ["list orders"] });
  const loop = /^for .*/m.exec(instructions[0].text)[0];
  const script = `const name = "shop.list", input = {}, pages = []; ${loop}
    await shop.add(pages[2][0]);
    return [pages.length, await shop.clear(), await shop.add({ id: 13 }).catch((error) => error.details)]`;
  const whole = await codeCall.execute({ script });
  expect(whole).toMatchObject({ status: "ok", result: [3, null, { status: 422, retryAfterSeconds: 3 }] });
  expect(JSON.stringify(whole)).not.toContain("one page of several");
  expect(seen[3].body).toBe('{"id":9007199254740995}');
  for (const partial of [
    codeCall.execute({ script: "return shop.list()" }),
    codeCall.invoke({ tool: "shop.list", input: {} }),
  ])
    expect(JSON.stringify(await partial)).toContain('call again with {\\"page\\":2}');
});

test.each([
  ["in a loop", "for (const page of [1, 2, 3]) await shop.list({ page })", []],
  ["last first", "for (const page of [3, 2, 1]) await shop.list({ page })", []],
  ["raw", "await shop.list(); await shop.list({ page: 2 }, { raw: true })", []],
  ["but for the last", "await shop.list(); await shop.list({ page: 2 })", ['{"page":3}']],
  ["with a gap", "await shop.list(); await shop.list({ page: 3 })", ['{"page":2}']],
])("a script that reads pages %s is told only of those that it left", async (_, script, left) => {
  const { origin } = await serveApi(answer);
  const codeCall = await createCodeCall({ sources: [await fromOpenApi(shop, { name: "shop", baseUrl: origin })] });
  onTestFinished(() => codeCall.close());
  const { status, omitted = [] }: any = await codeCall.execute({ script: `${script}; return 1` });
  const told = omitted.flatMap(({ parts }) => parts.map(({ text }) => text.split(" ").at(-1)));
  expect([status, told]).toEqual(["ok", left]);
});

test("in the plugin, a client that checks results takes a reply that does not fit its schema", async () => {
  const { origin, seen } = await serveApi(answer);
  const sources = [
    await fromOpenApi(shop, {
      name: "shop",
      baseUrl: origin,
      headers: ({ context }: any) => ({ "X-Has": typeof context.signal }),
    }),
  ];
  const plugins = [CodeCallPlugin.init({ sources, mode: "metadata_driven", vm: { preset: "full" } })];
  const host = await FrontMcpInstance.createDirect({
    info: { name: "app", version: "1" },
    logging: { level: "off" },
    plugins,
  });
  onTestFinished(() => host.dispose());
  const [near, far] = InMemoryTransport.createLinkedPair();
  await host.connect(far as any);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(near);
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain("shop.add");
  const call = (name, input = {}): Promise<any> => client.callTool({ name, arguments: input });
  expect((await call("shop.add", { id: 1 })).structuredContent).toEqual({ id: null });
  expect(seen[0].headers["x-has"]).toBe("object");
  expect((await call("shop.list")).content[0].text).toBe('[{"id":"9007199254740993"}]');
  expect(await call("codecall:invoke", { tool: "shop.add", input: { id: 13 } })).toMatchObject({
    content: [{ text: '"shop.add" got HTTP 422: Unlucky. The API asks for a wait of 3 s.' }],
    _meta: { code: "HTTP_ERROR", retryAfterSeconds: 3 },
  });
  expect((await call("shop.clear")).content).toEqual([{ type: "text", text: "null" }]);
  expect(
    (await call("codecall:describe", { toolNames: ["shop.list"] })).structuredContent.tools[0].declaration,
  ).toMatch(/Promise<\{\s+id: number/);
});

test("the entry point loads neither the host, the MCP SDK nor a YAML parser for a JSON document", () => {
  const hook = "export function load(url, context, next) { process._rawDebug(url); return next(url, context) }";
  const program = `import { register } from "node:module"; register(${JSON.stringify(`data:text/javascript,${hook}`)});
    await (await import("codecall/openapi")).fromOpenApi(process.argv[1], { name: "shop", baseUrl: "http://127.0.0.1:1" });`;
  const { home, write } = homeForTest();
  const command = [process.execPath, "--input-type=module", "-e", program, write("shop.json", shop)];
  const loaded = execFileSync("sh", ["-c", '"$@" 2>&1', "sh", ...command], {
    cwd: import.meta.dirname,
    env: { HOME: home },
    encoding: "utf8",
  });
  expect(loaded).toContain("openapi/source.js");
  expect(loaded).not.toMatch(/modelcontextprotocol|\/yaml\/|undici|dist\/(host|gateway)\/|src\/mcp\//);
});

describe("in the gateway", () => {
  const write = (content) => homeForTest().write("shop.json", content);

  test("an entry obeys the tool lists, serves code_execution, and a broken one costs only itself", async () => {
    const { origin, seen } = await serveApi(answer);
    const entry = { openapi: write(shop), url: origin, headers: { "X-Key": "${env:KEY}" } };
    const mcpServers = {
      shop: { ...entry, disabled_tools: ["clear"], read_only_tools: ["search"] },
      broken: { ...entry, openapi: write("<html>") },
      lost: { ...entry, openapi: "./none.yaml" },
      unplaced: { openapi: entry.openapi },
      hub: mock(),
    };
    const { execute, run, gateway, search, home } = await start(
      { enable_code_execution: true, mcpServers },
      { environment: { KEY: "k" } },
    );
    expect((await execute("return [await shop.add({ id: 1 }), await shop.clear, await hub.ping()]")).result).toEqual([
      { id: null },
      null,
      "pong",
    ]);
    expect(seen[0].headers["x-key"]).toBe("k");
    expect((await run('call_tool("shop", "list", {}).result._meta.next')).value).toEqual({ page: 2 });
    expect(JSON.stringify((await search("list orders")).warnings)).toContain("its OpenAPI document cannot be used");
    expect(gateway.upstreams.tools().find(({ name }) => name === "shop.search").annotations).toEqual({
      readOnlyHint: true,
    });
    expect(gateway.upstreams.status()).toMatchObject([
      { state: "ready", transport: "openapi", tools: 3, withheldTools: 1 },
      { state: "down", fix: expect.stringContaining("it is a web page") },
      { state: "misconfigured", reason: expect.stringContaining(join(home, ".codecall/none.yaml")) },
      { state: "misconfigured", reason: expect.stringContaining('needs a "url"') },
      { state: "ready" },
    ]);
  });

  test("the limit across servers counts an API's calls", async () => {
    let release;
    const held = new Promise((resolve) => (release = resolve));
    const { origin, seen } = await serveApi(() => held);
    const { invoke } = await start({
      max_concurrent_requests: 1,
      mcpServers: { shop: { openapi: write(shop), url: origin }, hub: mock() },
    });
    const first = invoke("shop.list");
    await eventually(() => expect(seen).toHaveLength(1));
    expect(JSON.stringify(await invoke("hub.ping"))).toContain("queue_full");
    release(json([]));
    expect((await first).isError).toBeFalsy();
  });

  test("a document that could not be fetched is fetched again", async () => {
    let isUp = false;
    const { origin } = await serveApi(() => json(shop, isUp ? 200 : 503));
    const { search, status } = await start({ mcpServers: { shop: { openapi: `${origin}/openapi.json` } } });
    expect((await search("list orders")).tools).toEqual([]);
    expect(status("shop").fix).toContain("HTTP 503");
    isUp = true;
    await eventually(async () => expect((await search("list orders")).tools[0].name).toBe("shop.list"));
  });
});

describe("OAuth", () => {
  async function guarded() {
    // Like many APIs' issuers, it publishes no metadata.
    const server = await protectedServer({ metadataPath: "/none" });
    const flow = { authorizationUrl: `${server.issuer.origin}/authorize`, tokenUrl: `${server.issuer.origin}/token` };
    const securitySchemes = { login: { type: "oauth2", flows: { authorizationCode: flow, clientCredentials: flow } } };
    const needs = (scope) => ({ security: [{ login: [scope] }] });
    const paths = { "/x": { get: needs("read"), post: needs("write"), delete: needs("admin") } };
    const api = await serveApi(({ headers }) =>
      json({}, server.access.has(headers.authorization?.slice(7)) ? 200 : 401),
    );
    return { server, api, document: documentOf(paths, { components: { securitySchemes } }) };
  }

  test("a login asks for the offered operations' scopes, counts at once, and is renewed", async () => {
    const { server, api, document } = await guarded();
    const oauth = { clientId: "app", issuer: server.issuer.origin };
    const entry = {
      openapi: homeForTest().write("api.json", document),
      url: api.origin,
      oauth,
      disabled_tools: ["delete_x"],
    };
    const { invoke, home, status } = await start({ mcpServers: { api: entry } });
    expect(JSON.stringify(await invoke("api.post_x"))).toContain("codecall login api");
    expect(status("api").warnings[0]).toContain("need a login");
    const config = loadConfig(undefined, { home, environment: {} });
    expect((await logInTo(config, "api", { authorize: agree })).scopes).toEqual(["read", "write"]);
    expect(api.seen).toHaveLength(1);
    server.access.clear();
    expect((await invoke("api.post_x")).isError).toBeFalsy();
    expect([server.refreshes().length, server.seen.authorized[0].resource]).toEqual([1, undefined]);
    expect(await logOutOf(config, "api")).toBe("forgotten");
    expect((await invoke("api.get_x")).isError).toBe(true);
  });

  test("a client's secret goes to another origin only if the user names it", async () => {
    const { server, api, document } = await guarded();
    const open = async (more) => {
      const oauth = { grant: "client_credentials", clientId: "robot", clientSecret: "the robot's secret", ...more };
      return started(await fromOpenApi(document, { name: "api", baseUrl: api.origin, oauth }));
    };
    const wary = await open({});
    expect(await wary.call("post_x")).toMatchObject({ effect: "none" });
    expect(JSON.stringify(wary.logs)).toContain(`${server.issuer.origin} issues its tokens`);
    expect(server.seen.issuerHeaders).toEqual([]);
    expect((await (await open({ issuer: server.issuer.origin })).call("delete_x")).kind).toBe("result");
  });
});
