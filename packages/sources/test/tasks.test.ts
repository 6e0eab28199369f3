import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { fromMcpServers } from "codecall/mcp";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { shared } from "../../core/test/harness.js";
import { eventually } from "../../gateway/test/harness.js";

const content = [{ type: "text", text: "report" }];
const NAMES = ["finishes", "fails", "lasts", "vanishes", "asks"];

describe.each(["legacy", "modern"])("a tool that needs a task, in the %s era", (era) => {
  const isModern = era === "modern";
  const seen: string[] = [];
  const polls = new Map<string, number>();
  let roots: unknown;
  const taskOf = (taskId, status = "working") => {
    const [createdAt, lastUpdatedAt] = Array(2).fill("2026-01-01T00:00:00Z");
    return {
      taskId,
      status,
      statusMessage: "no disk",
      createdAt,
      lastUpdatedAt,
      ttl: null,
      ttlMs: null,
      pollInterval: 1,
      pollIntervalMs: 1,
    };
  };
  const answer = (method, params) => {
    const capabilities = { tools: {} };
    if (method === "server/discover") return isModern && { supportedVersions: ["2026-07-28"], capabilities };
    if (method === "initialize")
      return { protocolVersion: params.protocolVersion, capabilities, serverInfo: { name: "s", version: "1" } };
    if (method === "tools/list")
      return {
        tools: NAMES.map((name) => ({ name, inputSchema: { type: "object" }, execution: { taskSupport: "required" } })),
      };
    if (method === "tools/call")
      return isModern ? { ...taskOf(params.name), resultType: "task" } : params.task && { task: taskOf(params.name) };
    const id = params?.taskId;
    if (method === "tasks/result") return id === "finishes" && { content };
    if (method === "tasks/update") roots = params.inputResponses.where.roots;
    if (method !== "tasks/get") return {};
    polls.set(id, (polls.get(id) ?? 0) + 1);
    if (polls.get(id) === 1 || id === "lasts") return taskOf(id);
    if (id === "fails") return { ...taskOf(id, "failed"), error: { code: -32_603, message: "no disk" } };
    if (id === "asks" && polls.get(id) < 4)
      return { ...taskOf(id, "input_required"), inputRequests: { where: { method: "roots/list" } } };
    return { ...taskOf(id, "completed"), result: { content } };
  };
  const http = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const { id, method, params } = (await json(request)) as any;
    seen.push(`${method} ${params?.name ?? params?.taskId}`);
    if (id === undefined) return void response.writeHead(202).end();
    if (params?.taskId === "vanishes") return void response.writeHead(404).end();
    const result = answer(method, params);
    const modern = isModern && { resultType: "complete", ttlMs: 0, cacheScope: "private" };
    const body = result ? { result: { ...modern, ...result } } : { error: { code: -32_601, message: "Refused" } };
    const headers = { "content-type": "application/json", ...(!isModern && { "mcp-session-id": "1" }) };
    response.writeHead(200, headers).end(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
  });
  const options: any = {};
  const engine = shared(options);
  beforeAll(async () => {
    await once(http.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${(http.address() as any).port}`;
    options.sources = [fromMcpServers({ s: { url, roots: ["file:///srv"] } })];
  });
  afterAll(() => void http.close().closeAllConnections());
  const count = (line) => seen.filter((each) => each === line).length;

  test("gives a script its result, or the reason why it failed", async () => {
    const { execute, invoke } = await engine();
    expect(await execute("return s.finishes({})")).toEqual({ status: "ok", result: "report" });
    expect((await invoke("s.fails")).error.message).toBe("no disk");
  });

  test("is cancelled with its call", async () => {
    const leaving = new AbortController();
    const calling = (await engine()).invoke("s.lasts", {}, { signal: leaving.signal });
    await eventually(() => expect(count("tasks/get lasts")).toBeGreaterThan(0));
    leaving.abort();
    expect((await calling).error).toMatchObject({ code: "CANCELLED", effect: "unknown" });
    await eventually(() => expect(count("tasks/cancel lasts")).toBe(1));
  });

  test.runIf(isModern)("gets each answer once", async () => {
    expect((await (await engine()).invoke("s.asks")).result).toBe("report");
    expect([roots, count("tasks/update asks")]).toEqual([[{ uri: "file:///srv" }], 1]);
  });

  test("is in doubt when its task is lost, and is not started again", async () => {
    const { error } = await (await engine()).invoke("s.vanishes");
    expect([error.code, error.effect, count("tools/call vanishes")]).toEqual(["CONNECTION_CLOSED", "unknown", 1]);
  });
});
