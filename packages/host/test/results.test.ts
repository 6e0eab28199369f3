import { McpError, PublicMcpError, errorResult, inputRequired, z } from "codecall/host";
import { afterEach, describe, expect, test, vi } from "vitest";
import { direct, fn, recordingLogger, relay } from "./support.js";

afterEach(() => void vi.unstubAllEnvs());

const text = (value) => [{ type: "text", text: value }];
const run = async (handler, metadata) => (await direct({ tools: [fn("t", handler, metadata)] })).callTool("t");
const failure = (handler, metadata) =>
  run(handler, metadata).then(
    () => expect.unreachable(),
    (error) => error,
  );

describe("what a tool returns", () => {
  class Point {
    x = 1;
  }
  const epoch = "1970-01-01T00:00:00.000Z";

  test.each([
    ["an object", { a: 1 }, { a: 1 }],
    ["a string", "{hi", { value: "{hi" }],
    ["zero", 0, { value: 0 }],
    ["false", false, { value: false }],
    ["an array", [1, null], { value: [1, null] }],
    ["a class instance", new Point(), { x: 1 }],
    ["an empty page", { content: [], total: 0 }, { content: [], total: 0 }],
    ["content that is not blocks", { content: [{ type: "text" }] }, { content: [{ type: "text" }] }],
    ["a record with a resultType", { resultType: "input_required" }, { resultType: "input_required" }],
  ])("%s becomes JSON text and structured content", async (_name, value, structuredContent) => {
    expect(await run(() => value)).toStrictEqual({
      content: text(JSON.stringify(structuredContent)),
      structuredContent,
    });
  });

  test("a date is a plain value", async () => {
    expect((await run(() => new Date(0))).content).toEqual(text(`{"value":"${epoch}"}`));
  });

  test.each([null, undefined])("%s has no structured content", async (value) => {
    expect(await run(() => value)).toStrictEqual({ content: text("null") });
  });

  test("an MCP result passes through, and resolves even with isError", async () => {
    const result = { content: text("no"), isError: true, _meta: { a: 1 } };
    const server = await direct({ tools: [relay, fn("t", () => result, { outputSchema: { n: z.number() } })] });
    expect(await server.callTool("t")).toEqual(result);
    expect(await server.callTool("relay", { name: "t" })).toEqual(result);
  });

  test.each([undefined, { a: z.number() }])("_meta moves to the result", async (outputSchema) => {
    expect(await run(() => ({ a: 1, _meta: { cache: "hit" } }), { outputSchema })).toEqual({
      content: text('{"a":1}'),
      structuredContent: { a: 1 },
      _meta: { cache: "hit" },
    });
  });

  test.each([
    [{ a: z.number(), b: z.string().default("x") }, { a: 1, secret: 2 }, '{"a":1,"b":"x"}', { a: 1, b: "x" }],
    ["string", "plain", "plain", { content: "plain" }],
    [z.array(z.number()), [1], '{"value":[1]}', { value: [1] }],
    [z.object({ a: z.number() }).nullable(), null, '{"value":null}', { value: null }],
    [{ a: z.number() }, { content: text("own"), structuredContent: { a: 1, secret: 2 } }, "own", { a: 1 }],
    [{ content: z.array(z.string()) }, { content: [] }, '{"content":[]}', { content: [] }],
  ])("an output schema shapes the result (%#)", async (outputSchema, value, expected, structuredContent) => {
    expect(await run(() => value, { outputSchema })).toEqual({ content: text(expected), structuredContent });
  });

  test("respond() ends the tool, and its value is still checked", async () => {
    const outputSchema = { a: z.number() };
    const result = await run((_input, ctx) => [ctx.respond({ a: 1, b: 2 }), expect.unreachable()], { outputSchema });
    expect(result.structuredContent).toEqual({ a: 1 });
  });

  const circle = {};
  circle.self = circle;
  test.each([
    [{ result: { rows: [1, NaN] } }, undefined, "(non-finite-number at structuredContent.result.rows[1]: NaN)"],
    [Infinity, undefined, "(non-finite-number at structuredContent.value: Infinity)"],
    [{ content: text("x"), structuredContent: { n: NaN } }, undefined, "at structuredContent.n: NaN"],
    [{ content: text("x"), structuredContent: circle }, undefined, "not JSON"],
    [circle, undefined, "not JSON"],
    [{ n: 1n }, undefined, "not JSON"],
    [() => {}, undefined, "not JSON: a function"],
    [{ a: "1" }, { a: z.number() }, "output.a: Invalid input: expected number"],
    [{ content: text("no structure") }, { a: z.number() }, "output.a"],
  ])("bad output is refused (%#)", async (value, outputSchema, message) => {
    expect(await failure(() => value, { outputSchema })).toMatchObject({
      code: "INVALID_OUTPUT",
      message: expect.stringContaining(message),
      publicMessage: "Output validation failed. Please contact support.",
    });
  });

  test("a question cannot be answered by code", async () => {
    const server = await direct({ tools: [relay, fn("ask", () => inputRequired({ requestState: "s" }))] });
    await expect(server.callTool("relay", { name: "ask" })).rejects.toMatchObject({
      name: "InputRequiredError",
      code: "INPUT_REQUIRED",
      message: expect.stringContaining('Tool "ask" asks the user for input'),
    });
  });
});

describe("what a client sees of a failure", () => {
  const thrower = (thrown) => () => Promise.reject(thrown);
  const failer = (error) => (_input, ctx) => ctx.fail(error);

  test.each([
    [thrower(new PublicMcpError("Sold out")), "PUBLIC_ERROR", "Sold out", true],
    [failer(new PublicMcpError("Sold out", "SOLD_OUT")), "SOLD_OUT", "Sold out", true],
    [thrower(new Error("db down")), "TOOL_EXECUTION_ERROR", 'Tool "t" execution failed: db down', false],
    [thrower(undefined), "TOOL_EXECUTION_ERROR", 'Tool "t" execution failed: undefined', false],
    [
      thrower(Object.create(null)),
      "TOOL_EXECUTION_ERROR",
      'Tool "t" execution failed: an object with no message',
      false,
    ],
    [failer(new Error("db down")), "SERVER_ERROR", "db down", false],
    [failer(new McpError("db down", "DB")), "DB", "db down", false],
  ])("text and code (%#)", async (handler, code, message, isPublic) => {
    const error = await failure(handler);
    const result = errorResult(error);
    const { errorId } = result._meta;
    expect(errorId).toMatch(/^err_[0-9a-f]{16}$/);
    expect(result).toStrictEqual({
      content: text(message),
      isError: true,
      _meta: { errorId, code, timestamp: expect.stringMatching(/^\d{4}-.*Z$/) },
    });
    vi.stubEnv("NODE_ENV", "production");
    expect(errorResult(error).content).toEqual(
      text(isPublic ? message : `Internal FrontMCP error. Please contact support with error ID: ${errorId}`),
    );
  });

  test("the log has the cause, under the id that the client got", async () => {
    const { lines, logger } = recordingLogger();
    const cause = new Error("db down");
    const server = await direct({ logging: { logger }, tools: [fn("t", thrower(cause))] });
    const result = await server.callTool("t").catch(errorResult);
    await server.callTool("nothing").catch(errorResult);
    expect(lines).toMatchObject([
      { level: "error", tool: "server:t", errorId: result._meta.errorId, error: { cause } },
    ]);
  });

  test("a logger that throws harms no call", async () => {
    const written = vi.spyOn(process.stderr, "write").mockReturnValue(true);
    const logger = { ...recordingLogger().logger, info: () => expect.unreachable("disk full") };
    const server = await direct({
      logging: { logger },
      tools: [fn("t", (_input, ctx) => ctx.logger.info("a\nb") ?? 1)],
    });
    expect(await server.value("t")).toBe(1);
    const [[line]] = written.mock.calls;
    written.mockRestore();
    expect(JSON.parse(line)).toMatchObject({ level: "info", logger: "t", message: "a\nb" });
  });
});
