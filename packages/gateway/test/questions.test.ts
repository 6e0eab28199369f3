import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { NodeStreamableHTTPServerTransport, toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { eventually, shared } from "./harness.js";
import { offeringServer } from "./offering-server.mjs";

const PAGE = "https://pay.example/?token=one-time";
const command = { command: process.execPath, args: [join(import.meta.dirname, "offering-server.mjs"), "stdio"] };
const config: any = { startup_wait: "50s", mcpServers: { stdio: command, quiet: { ...command, elicitation: false } } };
const gateway = shared(config);

beforeAll(async () => {
  const state = { started: 0, written: [], release: [] };
  const modern = toNodeHandler(createMcpHandler(() => offeringServer("modern", state), { legacy: "reject" }));
  const session = new NodeStreamableHTTPServerTransport({ sessionIdGenerator: () => "1" });
  await offeringServer("session").connect(session);
  const http = createServer((request, response) =>
    request.url === "/modern" ? modern(request, response) : session.handleRequest(request, response),
  );
  await once(http.listen(0, "127.0.0.1"), "listening");
  for (const name of ["modern", "session"])
    config.mcpServers[name] = { url: `http://127.0.0.1:${(http.address() as any).port}/${name}`, roots: ["/srv/a b"] };
  stop = () => http.close().closeAllConnections();
});
let stop: () => void;
afterAll(() => stop());

async function person(word, { mode = "legacy", action = "accept", elicitation = {} as any } = {}) {
  const client = await (await gateway()).connect({ capabilities: { elicitation }, versionNegotiation: { mode } });
  const heard: string[] = [];
  client.setRequestHandler("elicitation/create", ({ params }: any): any => {
    heard.push(params.url ?? params.message);
    return { action, ...(!params.url && action === "accept" && { content: { word } }) };
  });
  const call = (name, args, options?): Promise<any> => client.callTool({ name, arguments: args }, options);
  const invoke = async (tool, input = {}, options?) =>
    (await call("codecall_invoke", { tool, input }, options)).content[0].text;
  return { client, heard, call, invoke };
}
const stateOf = async (server) => JSON.parse((await (await gateway()).invoke(`${server}.state`)).content[0].text);

describe.each(["stdio", "session", "modern"])("a question of the server on %s", (server) => {
  test.each(["legacy", "auto"])("is put to a %s client, and the write is made once", async (mode) => {
    const before = await stateOf(server);
    const ann = await person("large", { mode });
    expect(await ann.invoke(`${server}.order`, { item: "tea" })).toBe("tea large");
    expect(ann.heard).toEqual([`The server "${server}" asks: Size of tea?`]);
    expect(await stateOf(server)).toMatchObject({
      started: before.started + 1,
      written: [...before.written, "tea large"],
    });
    expect(await (await person("", { mode, action: "decline" })).invoke(`${server}.order`)).toBe("declined");
  });

  test("fails a script, and an invoke from a client that cannot ask, with the reason", async () => {
    const ann = await person("large");
    const { error } = (await ann.call("codecall_execute", { script: `await ${server}.order({})` })).structuredContent;
    expect([error.code, ann.heard]).toEqual(["INPUT_REQUIRED", []]);
    expect(error.message).toContain("Invoke it by itself");
    expect((await (await gateway()).invoke(`${server}.order`)).content[0].text).toContain(
      "a client that can ask its user",
    );
  });

  test.each(["legacy", "auto"])("can send a %s client's user to a page", async (mode) => {
    const ann = await person("", { mode, elicitation: { form: {}, url: {} } });
    expect([await ann.invoke(`${server}.visit`), ann.heard]).toEqual(["accept", [PAGE]]);
  });
});

test.each(["session", "modern"])("callers who overlap on %s each get their own question", async (server) => {
  const [ann, bob] = [await person("small"), await person("large", { mode: "auto" })];
  const orders = [ann.invoke(`${server}.order`, { item: "tea" }), bob.invoke(`${server}.order`, { item: "milk" })];
  expect(await Promise.all(orders)).toEqual(["tea small", "milk large"]);
  expect([ann.heard, bob.heard]).toEqual([[expect.stringContaining("tea")], [expect.stringContaining("milk")]]);
});

test("one client's overlapping calls on stdio are all answered", async () => {
  for (const mode of ["legacy", "auto"]) {
    const ann = await person("small", { mode });
    const orders = ["tea", "milk"].map((item) => ann.invoke("stdio.order", { item }));
    expect(await Promise.all(orders)).toEqual(["tea small", "milk small"]);
  }
});

test("the address of a page that a tool needs reaches the model whole", async () => {
  const { execute, invoke } = await gateway();
  expect((await invoke("stdio.locked")).content[0].text).toContain(`open ${PAGE} first`);
  expect(await execute("await stdio.locked({})")).toMatchObject({
    error: { code: "URL_REQUIRED", message: expect.stringContaining(PAGE) },
    writes: [{ status: "failed" }],
  });
  expect(await (await person("")).invoke("stdio.visit")).toContain(`open ${PAGE} first`);
});

test("a server with elicitation: false is not told that it may ask", async () => {
  const ann = await person("large");
  expect([await ann.invoke("quiet.order"), ann.heard]).toEqual([expect.stringContaining("capabilit"), []]);
});

test.each(["session", "modern"])("the server on %s gets the roots in its entry", async (server) => {
  expect((await (await gateway()).execute(`return ${server}.roots({})`)).result).toEqual([
    expect.stringMatching(/^file:.*\/srv\/a%20b$/),
  ]);
});

test("a client of the new era gets the resources and prompts of a server of either era", async () => {
  const { client } = await person("", { mode: "auto" });
  const listed = [
    ...(await client.listResources()).resources.map(({ uri }) => uri),
    ...(await client.listPrompts()).prompts.map(({ name }) => name),
  ];
  for (const server of ["session", "modern"]) {
    expect(listed).toEqual(expect.arrayContaining([`notes://${server}`, `${server}.greet`]));
    expect((await client.readResource({ uri: `notes://${server}` })).contents).toMatchObject([
      { text: `${server} has notes://${server}` },
    ]);
    expect((await client.getPrompt({ name: `${server}.greet`, arguments: { who: "Ann" } })).messages).toHaveLength(1);
    await expect(client.readResource({ uri: `codecall://${server}/none://such` })).rejects.toMatchObject({
      code: -32_602,
    });
  }
});

test("a server that asks for roots and has none is named in the status", async () => {
  const { invoke, status } = await gateway();
  await invoke("stdio.roots_anyway");
  expect(status("stdio").warnings).toEqual([expect.stringContaining('Set its "roots" to "client"')]);
});

test("a client's trace reaches a server with no SDK registered, and its baggage does not", async () => {
  const { client } = await gateway();
  const trace = { traceparent: `00-${"a".repeat(32)}-${"b".repeat(16)}-01`, tracestate: "shop=1" };
  for (const server of ["stdio", "modern"]) {
    const request = { name: "codecall_execute", arguments: { script: `return ${server}.meta({})` } };
    const seen = async (_meta) => ((await client.callTool({ ...request, _meta })).structuredContent as any).result;
    expect(await seen({ ...trace, baggage: "user=ann" })).toEqual({ ...trace, progressToken: expect.any(Number) });
    expect(await seen({ traceparent: "nonsense" })).toEqual({ progressToken: expect.any(Number) });
  }
});

// Last, since the abandoned call stays on the connection.
test("on stdio, a question that could be another caller's is put to nobody, even once that caller has left", async () => {
  const [ann, bob] = [await person("small"), await person("large")];
  const leaving = new AbortController();
  const held = bob.invoke("stdio.hold", {}, { signal: leaving.signal }).catch(() => "left");
  await eventually(async () => expect((await stateOf("stdio")).release).toBe(1));
  expect(await ann.invoke("stdio.order")).toContain("does not say whose question this is");
  leaving.abort();
  await held;
  expect(await ann.invoke("stdio.order")).toContain("does not say whose question this is");
  expect([ann.heard, bob.heard]).toEqual([[], []]);
  expect(await bob.invoke("stdio.order", { item: "milk" })).toBe("milk large");
});
