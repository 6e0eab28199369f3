import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import * as v1 from "@modelcontextprotocol/sdk/types.js";
import { FrontMcpInstance, serve } from "codecall/host";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { shop } from "./fixtures/shop.js";
import { base, deferred } from "./support.js";

const entry = fileURLToPath(new URL("fixtures/stdio-shop.js", import.meta.url));
const info = { name: "test", version: "1" };
const capabilities = { elicitation: {} };
const V1_SCHEMAS = {
  "elicitation/create": v1.ElicitRequestSchema,
  "notifications/message": v1.LoggingMessageNotificationSchema,
  "notifications/tools/list_changed": v1.ToolListChangedNotificationSchema,
};

const transports = {
  async stdio(kind) {
    return {
      transport: new (kind === "v1" ? StdioV1 : StdioClientTransport)({
        command: process.execPath,
        args: [entry],
        stderr: "ignore",
      }),
    };
  },
  async http(kind) {
    const { url, close } = await serve({ ...shop(), ...base }, { port: 0 });
    return { transport: new (kind === "v1" ? HttpV1 : v2.StreamableHTTPClientTransport)(new URL(url)), close };
  },
  async direct() {
    const server = await FrontMcpInstance.createDirect({ ...shop(), ...base });
    const [transport, serverEnd] = v2.InMemoryTransport.createLinkedPair();
    await server.connect(serverEnd);
    return { transport, close: server.dispose };
  },
};

const pairs = Object.keys(transports).flatMap((over) => ["v1", "v2 legacy", "v2 modern"].map((kind) => [kind, over]));

describe.each(pairs)("the %s client over %s", (kind, over) => {
  const modern = kind === "v2 modern";
  const client =
    kind === "v1"
      ? new ClientV1(info, { capabilities })
      : new v2.Client(info, { capabilities, ...(modern && { versionNegotiation: { mode: "auto" } }) });
  const method = (name) => (kind === "v1" ? V1_SCHEMAS[name] : name);
  const call = (name, params, options) =>
    kind === "v1"
      ? client.callTool({ name, ...params }, undefined, options)
      : client.callTool({ name, ...params }, options);
  const value = async (...args) => (await call(...args)).structuredContent;
  let server;

  beforeAll(async () => {
    vi.spyOn(console, "log").mockReturnValue();
    server = await transports[over](kind);
    await client.connect(server.transport);
  });
  afterAll(async () => {
    await client.close();
    await server.close?.();
  });

  test("lists and calls, with a union as the output schema", async () => {
    if (kind !== "v1") expect(client.getNegotiatedProtocolVersion()).toBe(modern ? "2026-07-28" : "2025-11-25");
    const { tools } = await client.listTools();
    expect(tools[0]).toMatchObject({ name: "stock", outputSchema: { type: "object", anyOf: [{}, {}] } });
    expect(await value("stock", { arguments: { item: "tea" } })).toEqual({ found: true, count: 3 });
    expect(await value("who")).toEqual({ transport: over, anonymous: over === "http", canElicit: true });
  });

  test("gets a failure as a result", async () => {
    expect(await call("stock", { arguments: { item: 1 } })).toMatchObject({
      isError: true,
      _meta: { code: "INVALID_INPUT" },
    });
    expect(await call("pause")).toMatchObject({
      isError: true,
      content: [{ text: 'Tool "pause" not found' }],
      _meta: { code: "TOOL_NOT_FOUND" },
    });
  });

  test("reads resources and prompts", async () => {
    expect((await client.readResource({ uri: "shop://hours" })).contents[0].text).toBe("9-5");
    await expect(client.readResource({ uri: "shop://none" })).rejects.toMatchObject({
      code: -32602,
      message: expect.stringContaining("Resource not found: shop://none"),
    });
    expect((await client.getPrompt({ name: "greet" })).messages[0].content.text).toBe("Hello");
    await expect(client.getPrompt({ name: "none" })).rejects.toMatchObject({ code: -32602 });
  });

  test("cancels a call", async () => {
    const controller = new AbortController();
    await expect(
      call("hang", {}, { signal: controller.signal, onprogress: () => controller.abort() }),
    ).rejects.toThrow();
    expect(await value("was_cancelled")).toEqual({ value: true });
  });

  test("gets rising progress, and the log messages of its level", async () => {
    const [progress, logs, logged] = [[], [], deferred()];
    client.setNotificationHandler(method("notifications/message"), ({ params }) => logged.resolve(logs.push(params)));
    if (!modern) await client.setLoggingLevel("info");
    const params = modern ? { _meta: { "io.modelcontextprotocol/logLevel": "info" } } : {};
    const working = call("work", params, { onprogress: (report) => progress.push(report) });
    await logged.promise;
    await call("resume");
    await working;
    expect(progress).toEqual([1, 2].map((done) => ({ progress: done, total: 2 })));
    expect(logs).toEqual([{ level: "warning", data: "careful" }]);
  });

  test("answers a tool's question", async () => {
    client.setRequestHandler(method("elicitation/create"), () => ({ action: "accept", content: { sure: true } }));
    expect(await value("confirm")).toEqual({ sure: true, requestState: "order-7" });
  });

  test("hears that the tools have changed", async () => {
    const changed = deferred();
    client.setNotificationHandler(method("notifications/tools/list_changed"), changed.resolve);
    if (modern) await client.listen({ toolsListChanged: true });
    await call("grow");
    await changed.promise;
    expect((await client.listTools()).tools.at(-1).name).toBe("new");
  });
});

test("a stdio server keeps stdout for the protocol, survives junk, and exits when its input ends", async () => {
  const child = spawn(process.execPath, [entry]);
  const stderr = text(child.stderr);
  child.stdin.write(
    `not json\n${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "who" } })}\n`,
  );
  const [reply] = await once(child.stdout, "data");
  child.stdin.end();
  expect(await once(child, "exit")).toEqual([0, null]);
  expect(JSON.parse(reply).result.structuredContent.transport).toBe("stdio");
  const lines = (await stderr).trim().split("\n");
  expect(lines).toContain("printed by a tool");
  expect(JSON.parse(lines.at(-1))).toEqual({
    time: expect.any(String),
    level: "info",
    message: "Stopped",
    logger: "busy",
    count: "1",
  });
});
