import { fileURLToPath } from "node:url";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { serve } from "codecall/host";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { deskServer } from "./fixtures/clients-desk.js";

const entry = fileURLToPath(new URL("fixtures/clients-desk.js", import.meta.url));
const info = { name: "test", version: "1" };
const capabilities = { elicitation: {} };
let http;
beforeAll(async () => void (http = await serve(deskServer(), { port: 0 })));
afterAll(() => http.close());

const pairs = ["stdio", "HTTP"].flatMap((over) => ["v1", "v2 legacy", "v2 modern"].map((kind) => [kind, over]));

describe.each(pairs)("the %s client over %s", (kind, over) => {
  const v1 = kind === "v1";
  const negotiation = kind === "v2 modern" && { versionNegotiation: { mode: "auto" } };
  const client = v1 ? new ClientV1(info, { capabilities }) : new v2.Client(info, { capabilities, ...negotiation });
  const call = (name, input, options?) => {
    const params = { name, arguments: input };
    return v1 ? client.callTool(params, undefined, options) : client.callTool(params, options);
  };
  const execute = async (input, options?) => (await call("codecall:execute", input, options)).structuredContent;
  const seen = async () => (await call("codecall:invoke", { tool: "seen", input: {} })).structuredContent;
  const answerWith = (answer) => {
    const questions = [];
    client.setRequestHandler(v1 ? ElicitRequestSchema : "elicitation/create", ({ params }) => {
      questions.push(params.message);
      return typeof answer === "string" ? { action: "accept", content: { decision: answer } } : answer;
    });
    return questions;
  };

  beforeAll(async () => {
    const stdio = { command: process.execPath, args: [entry] };
    await client.connect(
      over === "stdio"
        ? new (v1 ? StdioV1 : StdioClientTransport)(stdio)
        : new (v1 ? HttpV1 : v2.StreamableHTTPClientTransport)(new URL(http.url)),
    );
    // From here on the client checks each result against the listed output schema.
    expect((await client.listTools()).tools).toHaveLength(6);
  });
  afterAll(() => client.close());

  test("searches, describes, and runs a script that joins two tools", async () => {
    const { tools } = (await call("codecall:search", { queries: ["open tickets"] })).structuredContent;
    expect(tools[0].name).toBe("open_tickets");
    const described = (await call("codecall:describe", { toolNames: ["get_customer"] })).structuredContent;
    expect(described.tools[0].inputSchema.required).toEqual(["id"]);
    const script = `const { tickets } = await callTool("open_tickets", {});
      const rows = [];
      for (const { id, customerId } of tickets.filter((ticket) => ticket.priority === "high")) {
        rows.push([id, (await callTool("get_customer", { id: customerId })).name]);
      }
      return rows;`;
    const result = [
      ["T-1", "Customer C-1"],
      ["T-3", "Customer C-2"],
    ];
    expect(await execute({ script })).toEqual({ status: "ok", result });
  });

  test("gets an error for bad input and for a hidden tool, and the server goes on", async () => {
    expect(await call("codecall:execute", { script: "1" })).toMatchObject({
      isError: true,
      _meta: { code: "INVALID_INPUT" },
    });
    expect(await call("refund", { id: "I-1" })).toMatchObject({ isError: true, _meta: { code: "TOOL_NOT_FOUND" } });
    expect((await execute({ script: "return callTool('refund', {;" })).status).toBe("syntax_error");
    expect((await seen()).refunded).toEqual([]);
  });

  test("hears a tool's progress, and cancels the script and its call", async () => {
    const controller = new AbortController();
    const options = { signal: controller.signal, onprogress: ({ message }) => controller.abort(message) };
    await expect(execute({ script: "await callTool('hang', {}); return 1" }, options)).rejects.toThrow();
    expect(controller.signal.reason).toBe("started");
    await expect.poll(async () => (await seen()).cancelled, { timeout: 20_000 }).toBe(true);
  });

  test("asks its user once for a whole fan-out", async () => {
    const questions = answerWith("allow");
    const script = "return (await parallel(['I-1', 'I-2'], (id) => callTool('refund', { id }))).length";
    expect(await execute({ script })).toEqual({ status: "ok", result: 2 });
    expect(questions).toEqual(['Allow these 2 tool calls?\n\n1. refund {"id":"I-1"}\n2. refund {"id":"I-2"}']);
    expect((await seen()).refunded).toEqual(["I-1", "I-2"]);
  });

  test("makes no call that its user declines or dismisses", async () => {
    for (const answer of ["decline", { action: "decline" }, { action: "cancel" }]) {
      answerWith(answer);
      const result = await call("codecall:invoke", { tool: "refund", input: { id: "I-1" } });
      expect(result).toMatchObject({ isError: true, _meta: { code: "APPROVAL_DECLINED" } });
    }
    expect((await seen()).refunded).toEqual([]);
  });

  test("passes on an invoked tool's own question, after one approval", async () => {
    const questions = answerWith("allow");
    const { structuredContent } = await call("codecall:invoke", { tool: "void_invoice", input: { id: "I-1" } });
    expect(structuredContent).toEqual({ answer: { decision: "allow" }, requestState: "asked" });
    expect(questions).toEqual(['Allow this tool call?\n\n1. void_invoice {"id":"I-1"}', "Why?"]);
    expect((await seen()).refunded).toEqual(["I-1"]);
  });

  test("gets a runId at its cap on rounds, and goes on from there", async () => {
    const questions = answerWith("allow");
    const ids = [..."abcdefghij"];
    const paused = await execute({
      script: `for (const id of ${JSON.stringify(ids)}) await callTool("refund", { id }); return "all"`,
    });
    expect(paused).toMatchObject({ status: "paused", error: { code: "APPROVAL_PENDING" } });
    expect(paused.writes.map(({ status }) => status)).toEqual([...Array(8).fill("done"), "failed"]);
    expect(await execute({ resume: paused.runId })).toEqual({ status: "ok", result: "all", replayed: 8 });
    expect(questions).toHaveLength(10);
    expect((await seen()).refunded).toEqual(ids);
  });
});
