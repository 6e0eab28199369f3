import { SpanKind, context, metrics, propagation, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import {
  AggregationTemporality,
  InMemoryMetricExporter,
  MeterProvider,
  PeriodicExportingMetricReader,
} from "@opentelemetry/sdk-metrics";
import { InMemorySpanExporter, SimpleSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { fromMcpServers } from "codecall/mcp";
import { PublicMcpError, inputRequired } from "codecall/host";
import { expect, onTestFinished, test, vi } from "vitest";
import { MOCK } from "../../gateway/test/harness.js";
import { deferred, fn, http, httpClient } from "../../host/test/support.js";
import { configOf, shared, signedIn } from "./harness.js";

/** Registers a fresh SDK for one test, which is after the shared server has started. */
function record({ traces = true, followsContext = true } = {}) {
  const spans = new InMemorySpanExporter();
  const points = new InMemoryMetricExporter(AggregationTemporality.CUMULATIVE);
  const reader = new PeriodicExportingMetricReader({ exporter: points, exportIntervalMillis: 3_600_000 });
  const meters = new MeterProvider({ readers: [reader] });
  metrics.setGlobalMeterProvider(meters);
  propagation.setGlobalPropagator(new W3CTraceContextPropagator());
  if (followsContext) context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  const spanProcessors = [new SimpleSpanProcessor({ exporter: spans })];
  if (traces) trace.setGlobalTracerProvider(new TracerProvider({ spanProcessors }));
  onTestFinished(async () => {
    await meters.shutdown();
    for (const api of [context, metrics, propagation, trace]) api.disable();
  });
  const collect = async () => {
    await reader.forceFlush();
    return points.getMetrics().at(-1).scopeMetrics[0].metrics;
  };
  return {
    spans: () => spans.getFinishedSpans(),
    /** Each span as "parent > name: outcome". */
    tree: () =>
      spans.getFinishedSpans().map(({ name, attributes, parentSpanContext }, _at, all) => {
        const parent = all.find((span) => span.spanContext().spanId === parentSpanContext?.spanId);
        const outcome = attributes["error.type"] ?? attributes["codecall.outcome"];
        return `${parent ? `${parent.name} > ` : ""}${name}: ${outcome}`.replaceAll("execute_tool ", "");
      }),
    collect,
    /** A metric's counts or values, by the values of their attributes. */
    async metric(name) {
      const { dataPoints = [] } = (await collect()).find(({ descriptor }) => descriptor.name === name) ?? {};
      const entries = dataPoints.map(({ attributes, value }) => [
        Object.values(attributes).join(" "),
        value.count ?? value,
      ]);
      return Object.fromEntries(entries);
    },
  };
}

const held = deferred();
const open = { rawInputSchema: { type: "object" } };
const tools = [
  fn("echo", (input) => input, open),
  fn("query", () => trace.getTracer("app").startSpan("select").setAttribute("codecall.outcome", "own").end()),
  fn("leak", ({ text }) => Promise.reject(new PublicMcpError(text, text)), open),
  fn("report", ({ text }) => ({ content: [{ type: "text", text }], isError: true, _meta: { code: text } }), open),
  fn("hold", () => (held.resolve(), new Promise(() => {}))),
  fn("ask", () => inputRequired({ requestState: "x" })),
];
const vm = { preset: "full", timeoutMs: 150, maxSteps: 4 };
const desk = shared({ tools, vm, sandbox: { maxActive: 1 } });

test("each meta-tool call is a span, with a child for each tool call, also under an SDK that came late", async () => {
  const { search, describe, invoke, execute } = await desk();
  await search(["echo"]);
  const sdk = record();
  await search(["echo"]);
  await describe(["echo"]);
  await invoke("echo");
  await execute(`await callTool("echo", {}); await callTool("query", {}); return 1;`);
  expect(sdk.tree()).toEqual([
    "codecall:search: ok",
    "codecall:describe: ok",
    "codecall:invoke > echo: ok",
    "codecall:invoke: ok",
    "codecall:execute > echo: ok",
    "query > select: own",
    "codecall:execute > query: ok",
    "codecall:execute: ok",
  ]);
  expect(sdk.spans().at(-1).attributes).toEqual({
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "codecall:execute",
    "codecall.outcome": "ok",
    "codecall.tool_calls": 2,
  });
  expect(await sdk.metric("codecall.tool_call.duration")).toEqual({ "echo ok": 2, "query ok": 1 });
});

test("children find their parent without a context manager", async () => {
  const { execute } = await desk();
  const sdk = record({ followsContext: false });
  await execute(`return callTool("echo", {});`);
  expect(sdk.tree()).toEqual(["codecall:execute > echo: ok", "codecall:execute: ok"]);
});

test("outcomes and breaches are counted, also with no tracer", async () => {
  const { execute, call } = await desk();
  const sdk = record({ traces: false });
  for (const script of [
    "return 1;",
    "return (;",
    'throw new Error("no");',
    'return import("fs");',
    "for (;;);",
    'for (;;) await callTool("echo", {});',
    'await callTool("ask", {});',
  ]) {
    await execute(script);
  }
  await execute(undefined, { resume: "run_0" });
  await expect(call("execute", { script: 1 })).rejects.toThrow("Invalid tool input");
  const errors = "SYNTAX_ERROR SCRIPT_ERROR ILLEGAL_ACCESS TIMEOUT MAX_STEPS TOOL_ERROR RUN_NOT_FOUND INVALID_INPUT";
  expect(await sdk.metric("codecall.request.duration")).toEqual({
    "codecall:execute ok": 1,
    ...Object.fromEntries(errors.split(" ").map((code) => [`codecall:execute error ${code}`, 1])),
  });
  expect(await sdk.metric("codecall.breaches")).toEqual({
    ILLEGAL_ACCESS: 1,
    TIMEOUT: 1,
    MAX_STEPS: 1,
    RUN_NOT_FOUND: 1,
  });
  expect(await sdk.metric("codecall.tool_call.duration")).toEqual({ "echo ok": 4, "ask error INPUT_REQUIRED": 1 });
});

test("the pool and the queue are observed, and a call that never returns still ends its span", async () => {
  const { execute } = await desk();
  const sdk = record();
  const cancel = new AbortController();
  const scripts = [execute('await callTool("hold", {});', {}, { signal: cancel.signal }), execute("return 1;")];
  const pool = async () =>
    Promise.all(["active", "queued"].map(async (state) => (await sdk.metric(`codecall.sandbox.${state}`))[""]));
  await vi.waitFor(async () => expect(await pool()).toEqual([1, 1]), 30_000);
  await held.promise;
  cancel.abort();
  await Promise.all(scripts);
  expect(await pool()).toEqual([0, 0]);
  expect(sdk.tree()).toContain("codecall:execute > hold: CANCELLED");
});

test("nothing that a model, a script, a tool or a caller wrote is recorded", async () => {
  const { search, describe, invoke, execute, server } = await desk();
  const sdk = record();
  const [text, caller] = ["SECRET", signedIn("SECRET")];
  await search([text], {}, caller);
  await describe([text], {}, caller);
  for (const name of [text, "echo", "leak", "report"]) {
    await invoke(name, { text }, caller);
    await execute(`return callTool("${name}".trim(), { text: "${text}" });`, {}, caller);
  }
  await execute(`throw Object.assign(new Error("${text}"), { name: "${text}", code: "${text}" });`, {}, caller);
  await execute(`${text} ${text}`, {}, caller);
  await expect(server.callTool(`codecall:${text}`)).rejects.toThrow("not found");
  const spans = sdk
    .spans()
    .map(({ name, attributes, status, events, links }) => [name, attributes, status, events, links]);
  expect(spans).toHaveLength(18);
  expect(JSON.stringify([spans, await sdk.collect()])).not.toContain(text);
});

test("a request joins its client's trace, and a question is a pause", async () => {
  const sdk = record();
  const { url } = await http(configOf({ tools, vm, approvals: { require: "writes" } }));
  const parent = (digit) => `00-${digit.repeat(32)}-${digit.repeat(16)}-01`;
  const headers = { traceparent: parent("a") };
  const client = await httpClient(url, { modern: true, headers, capabilities: { elicitation: { form: {} } } });
  const request = { name: "codecall:invoke", arguments: { tool: "echo", input: {} } };
  await client.callTool(request, { allowInputRequired: true });
  await client.callTool({ ...request, _meta: { traceparent: parent("b") } }, { allowInputRequired: true });
  expect(sdk.spans().map((span) => span.spanContext().traceId)).toEqual(["a".repeat(32), "b".repeat(32)]);
  expect(sdk.tree()).toEqual(["codecall:invoke: paused", "codecall:invoke: paused"]);
});

test("a request over MCP is a server span, and one to a server is a client span whose context the server gets", async () => {
  const echo = fn("meta", (_, context) => ({ seen: context.rpc.trace.spanId }));
  const upstream = await http({ tools: [echo] });
  const sources = [fromMcpServers({ far: { url: upstream.url }, near: { command: process.execPath, args: [MOCK] } })];
  const client = await httpClient((await http(configOf({ tools: [], sources, vm: { preset: "full" } }))).url, {
    modern: true,
  });
  const sdk = record();
  const script = `await near.refuse({}).catch(() => {}); await near.throws({}).catch(() => {}); return far.meta({})`;
  const { structuredContent } = await client.callTool({ name: "codecall:execute", arguments: { script } });
  const named = (name) => sdk.spans().find((span) => span.name === name);
  const [served, call, sent] = ["execute_tool codecall:execute", "execute_tool far.meta", "tools/call meta"].map(named);
  expect([served.kind, call.kind, sent.kind]).toEqual([SpanKind.SERVER, SpanKind.INTERNAL, SpanKind.CLIENT]);
  const shared = {
    "mcp.method.name": "tools/call",
    "mcp.protocol.version": "2026-07-28",
    "network.transport": "tcp",
    "network.protocol.name": "http",
  };
  expect(served.attributes).toMatchObject({ ...shared, "jsonrpc.request.id": expect.stringMatching(/^\d+$/) });
  const { port } = new URL(upstream.url);
  expect(sent.attributes).toEqual({
    ...shared,
    "gen_ai.tool.name": "meta",
    "server.address": "127.0.0.1",
    "server.port": Number(port),
  });
  expect([sent.parentSpanContext.spanId, structuredContent.result.seen]).toEqual([
    call.spanContext().spanId,
    sent.spanContext().spanId,
  ]);
  expect(named("tools/call refuse").attributes).toMatchObject({
    "error.type": "tool_error",
    "network.transport": "pipe",
  });
  expect(named("tools/call throws").attributes).toMatchObject({
    "error.type": "-32603",
    "rpc.response.status_code": "-32603",
  });
});
