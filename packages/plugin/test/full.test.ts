import { PublicMcpError, tool, z } from "codecall/host";
import { describe, expect, test } from "vitest";
import { onBothEngines, shared, signedIn } from "./harness.js";
import { ticketTools } from "./ticket-tools.js";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const image = { type: "image", data: PNG, mimeType: "image/png" };
const text = (text) => ({ type: "text", text });
const gives = (name, result, metadata = {}) =>
  tool({ name, inputSchema: {}, annotations: { readOnlyHint: true }, ...metadata })(() => result);
const folder = {
  type: "object",
  properties: { name: { type: "string" }, children: { type: "array", items: { $ref: "#/$defs/Folder" } } },
};

const closed: string[] = [];
const tools = [
  ...ticketTools(closed),
  ...["my-wiki.get-page", "my-wiki.get_page", "my-wiki.list-pages", "my-wiki.2fa.reset", "2fa.reset"].map((name) =>
    gives(name, { name }),
  ),
  gives(
    "tree",
    {},
    { rawInputSchema: { type: "object", properties: { root: { $ref: "#/$defs/Folder" } }, $defs: { Folder: folder } } },
  ),
  gives("dangling", {}, { rawInputSchema: { type: "object", properties: { root: { $ref: "#/$defs/Gone" } } } }),
  gives("json_text", { content: [text("[1,2]")] }),
  gives("prose", { content: [text("All quiet")] }),
  gives("document", { content: [text('{"rev":3}'), text("Body text")], structuredContent: { rev: 3 } }),
  gives("screenshot", { content: [image] }),
  gives("table", { rows: [{ id: 1, title: "Secret plan" }], owners: { "ann@example.com": 2 } }),
  gives("report", { content: [text("month must look like 2026-01")], isError: true }),
  tool({ name: "leaky", inputSchema: {} })(() => {
    throw new PublicMcpError(
      `GET https://db:hunter2@example.com/?token=abc123 failed\n    at run (/srv/a.js:1:2)\n${"x".repeat(5000)}`,
    );
  }),
  tool({ name: "buggy", inputSchema: {} })(() => Promise.reject(new Error("password is hunter2"))),
  tool({ name: "echo", inputSchema: { filter: z.looseObject({}).optional(), note: z.string().optional() } })(
    (input) => input,
  ),
];
const setup = { tools, vm: { preset: "full" } };

onBothEngines("the full preset", (engine) => {
  const desk = shared({ engine, ...setup });
  const execute = async (script, args?) =>
    (await desk()).call("execute", { script, ...args }).then((result) => result.structuredContent);
  const value = async (script) => {
    const { status, result, error } = await execute(script);
    return status === "ok" ? result : { status, error };
  };

  test.each([
    "7",
    "```js\nreturn 7\n```",
    "const fence = '```'; return fence.length + 4",
    "(async () => { return 7 })()",
    "async () => 7",
    "async function main() { return 7 }\nmain()",
    "const f = (x: (string | number)[]) => x.length; return f([1]) + 6",
    "const { id } = await callTool<{ id: string }>('get_ticket', { id: 'T-7' }); +id.slice(2)",
    "const [a, b] = await Promise.all(['T-3', 'T-4'].map((id) => callTool('get_ticket', { id }))); return +a.id[2] + +b.id[2]",
    "return structuredClone(Object.groupBy([7], () => 'a')).a[0]",
    "return +new URL('https://example.com/?n=' + atob(btoa('7'))).searchParams.get('n')",
    "const start = performance.now(); await new Promise((done) => setTimeout(done, 9)); return Math.min(7, performance.now() - start)",
    "const id = crypto.randomUUID(); return /^[\\da-f]{8}-[\\da-f]{4}-4[\\da-f]{3}-[89ab][\\da-f]{3}-[\\da-f]{12}$/.test(id) && id !== crypto.randomUUID() && 7",
    "return new TextEncoder().encode('héllo!').length",
    "let n = 0; await new Promise((done) => { const id = setInterval(() => ++n === 7 && (clearInterval(id), done()), 1) }); return n",
    "let n = 7; clearTimeout(setTimeout(() => n++, 1)); await new Promise((done) => setTimeout(done, 10)); return n",
  ])("gives 7 for %j", async (script) => expect(await value(script)).toBe(7));

  test("runs an unawaited main() once", async () => {
    closed.length = 0;
    expect(
      await value("async function main() { return (await callTool('close_ticket', { id: 'T-1' })).status }\nmain();"),
    ).toBe("closed");
    expect(closed).toEqual(["T-1"]);
  });

  test("says so when a script has no value, and returns its logs", async () => {
    expect(
      await execute("console.log('%s left', 3, new Map([['a', 1]]));\nconsole.error(new TypeError('odd'))"),
    ).toEqual({
      status: "ok",
      hint: "The script returned no value. End it with `return` and the answer.",
      logs: ['3 left {"a":1}', "[error] TypeError: odd"],
    });
  });

  test("reaches a tool by its exact name or its alias, and a collision hides none", async () => {
    const script = `return [my_wiki.get_page(), my_wiki.list_pages(), my_wiki._2fa_reset(), callTool("my-wiki.get-page"), callTool("2fa.reset")]`;
    const names = (await value(script.replace("return ", "return Promise.all(") + ")")).map(({ name }) => name);
    expect(names).toEqual([
      "my-wiki.get_page",
      "my-wiki.list-pages",
      "my-wiki.2fa.reset",
      "my-wiki.get-page",
      "2fa.reset",
    ]);
  });

  test("gives a script structured content, else JSON, else text, and every block on request", async () => {
    expect(
      await value(
        `return [(await callTool("json_text")).map((n) => n * 2), await callTool("prose"), await callTool("document")]`,
      ),
    ).toEqual([[2, 4], "All quiet", { rev: 3 }]);
    expect(await value(`return (await callTool("document", {}, { raw: true })).content[1].text`)).toBe("Body text");
  });

  test("throws a real Error that names the wrong field and the valid ones", async () => {
    const caught = `try { await callTool("get_ticket", { ticket: "T-1" }) } catch (e) { return [e instanceof Error, e.name, e.code, e.toolName, e.message] }`;
    expect(await value(caught)).toEqual([
      true,
      "ToolError",
      "INVALID_INPUT",
      "get_ticket",
      'Invalid input for "get_ticket": Missing required field "id". Unknown field "ticket". Valid fields: id (required).',
    ]);
  });

  test("points out a field that a tool ignored", async () => {
    const { hint } = await execute(`return (await callTool("list_tickets", { state: "closed" })).tickets.length`);
    expect(hint).toBe('"list_tickets" has no field "state". Its fields: status, priority, cursor.');
  });

  test("passes on a tool's public explanation, capped, and never an internal one, a secret or a stack", async () => {
    const [report, leaky, buggy] = await value(
      `return Promise.all(["report", "leaky", "buggy"].map((name) => callTool(name).catch((e) => e.message)))`,
    );
    expect([report, buggy]).toEqual(["month must look like 2026-01", 'Tool "buggy" execution failed']);
    expect(leaky).toMatch(
      /^GET https:\/\/db:\[redacted\]@example.com\/\?token=\[redacted\] failed\nx{900,1000}\.\.\.$/,
    );
  });

  test.each([
    ['await callTool("clse_ticket", { id: "T-3" })', "clse_ticket", 'Did you mean "close_ticket"?'],
    ['try { await callTool("getTicket") } catch {}', "getTicket", 'Did you mean "get_ticket"?'],
    ['await callTool("list-pages")', "list-pages", 'Did you mean "my-wiki.list-pages"?'],
    ['await callTool("archive_ticket")', "archive_ticket", 'No usable name is close; the nearest is "close_ticket".'],
    ['await callTool("my-wiki.drop-pages")', "my-wiki.drop-pages", "No usable name is close"],
    ["await my_wiki.list_page()", "my_wiki.list_page", 'Did you mean "my-wiki.list-pages"?'],
  ])("makes no call when a later one is misnamed: %s", async (last, toolName, hint) => {
    closed.length = 0;
    expect(await execute(`await callTool("close_ticket", { id: "T-1" });\n${last}`)).toMatchObject({
      status: "tool_error",
      error: { code: "ACCESS_DENIED", toolName, line: 2, hint: expect.stringContaining(hint) },
      writes: [],
    });
    expect(closed).toEqual([]);
  });

  test("lists the writes of a script that dies on a computed name", async () => {
    const failed = await execute(
      `for (const id of ["T-1", "T-2"]) await callTool("close_ticket", { id });\nawait callTool("clse" + "_ticket")`,
    );
    expect(failed.error).toMatchObject({ line: 2, hint: expect.stringContaining('"close_ticket"') });
    expect(failed.writes.map(({ input, status }) => [input.id, status])).toEqual([
      ["T-1", "done"],
      ["T-2", "done"],
    ]);
  });

  test.each([
    ["a TypeError", "null.x"],
    ["a thrown Error", "throw new Error('no')"],
    ["a thrown string", "throw 'no'"],
    ["a thrown object", "throw { message: 'no' }"],
    ["a missing global", "await fetch('x')"],
    ["a failed call", "await callTool('get_ticket', { id: 'T-0' })"],
    ["a failed call in a callback", "await Promise.all([1].map(() => callTool('get_ticket', { id: 'T-0' })))"],
    ["a timer's failure", "await new Promise(() => setTimeout(() => null.x))"],
    ["an input that is no object", "await callTool('get_ticket', 5)"],
    ["a syntax error", "const = 1"],
    ["an import", "import fs from 'fs'"],
  ])("gives the script's own line and a hint for %s, through a fence and types", async (_, fault) => {
    const { error } = await execute(`\`\`\`ts\ninterface A {\n  a: 1\n}\n${fault}\nreturn 1\n\`\`\``);
    expect(error).toMatchObject({ line: 5, hint: expect.stringMatching(/\w/) });
  });

  test("does not tell a script to declare Intl where the engine lacks it", async () => {
    const { error } = await execute("delete globalThis.Intl; return new Intl.NumberFormat().format(1)");
    expect(error.hint).toContain("This engine has no Intl");
  });

  test("gives the logs so far, and the real shape of a result that was misread", async () => {
    const failed = await execute(`const r = await callTool("table");\nconsole.log("got it");\nreturn r.items.length`);
    expect(failed).toMatchObject({ status: "runtime_error", error: { name: "TypeError", line: 3 }, logs: ["got it"] });
    expect(failed.error.shapes).toEqual({
      table: "{ rows: { id: number; title: string }[]; owners: Record<string, number> }",
    });
  });

  test("cuts a large result to a preview that is valid JSON, with true counts", async () => {
    const { content, structuredContent } = await (
      await desk()
    ).call("execute", {
      script: `return { total: 5000, rows: Array.from({ length: 5000 }, (_, id) => ({ id, title: "Row " + id })) }`,
    });
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    expect(structuredContent).toMatchObject({
      status: "ok",
      truncated: true,
      counts: { "result.rows": 5000 },
      result: { total: 5000 },
    });
    expect(structuredContent.result.rows[1]).toEqual({ id: 1, title: "Row 1" });
    expect(JSON.stringify(structuredContent.result).length).toBeLessThanOrEqual(24_000);
    expect(await execute(`return "x".repeat(23_998)`)).not.toHaveProperty("truncated");
    expect(await execute(`return "x".repeat(23_999)`)).toHaveProperty("truncated", true);
  });

  test("returns what JSON lacks as data", async () => {
    const script = `const loop = {}; loop.self = loop;
      return [new Map([["a", new Set([1])]]), new Map([[{}, 1]]), 2n, NaN, new Date(0), /a/g, new Uint8Array(1), loop, { f() {} }, new Map([[1, 2]]).keys()]`;
    expect(await value(script)).toEqual([
      { a: [1] },
      [[{}, 1]],
      "2",
      null,
      "1970-01-01T00:00:00.000Z",
      "/a/g",
      [0],
      { self: "[Circular]" },
      {},
      [1],
    ]);
    expect((await value(`return { ticket: callTool("prose") }`)).error.message).toBe(
      "The returned value is not JSON: found a Promise that was not awaited at result.ticket.",
    );
  });

  test("sends returned media to the client as blocks, never as base64 text", async () => {
    const { call } = await desk();
    const resource = { type: "resource", resource: { uri: "note://1", text: "hello" } };
    const audio = { type: "audio", data: "AAAA", mimeType: "audio/wav" };
    const { content, structuredContent } = await call("execute", {
      script: `return { shot: await callTool("screenshot"), more: ${JSON.stringify([audio, resource, { ...image, data: "not base64!" }])} }`,
    });
    expect(content.slice(1)).toEqual([image, audio, resource]);
    expect(structuredContent.result.shot).toEqual({ type: "image", mimeType: "image/png", contentIndex: 1 });
    expect(structuredContent.result.more[2].data).toBe("not base64!");
    expect(content[0].text).not.toContain(PNG);
    const huge = await call("execute", {
      script: `return { type: "image", mimeType: "image/png", data: "AAAA".repeat(1310721) }`,
    });
    expect([huge.content.length, huge.structuredContent.result.omitted]).toEqual([
      1,
      "over the limit of 20 blocks or 5 MiB",
    ]);
  });

  test("parses a script's JSON-string arguments once, and leaves real strings alone", async () => {
    const input = { filter: '{"a":"{}"}', note: '{"b":1}' };
    for (const given of [input, JSON.stringify(input)]) {
      expect(await value(`return callTool("echo", ${JSON.stringify(given)})`)).toEqual({
        filter: { a: "{}" },
        note: '{"b":1}',
      });
    }
  });
});

describe("the meta-tools under the full preset", () => {
  const desk = shared(setup);

  test("describe gives TypeScript, or JSON Schema on request", async () => {
    const { describe } = await desk();
    const [alias, collided, tree, dangling] = (
      await describe(["my-wiki.list-pages", "my-wiki.get-page", "tree", "dangling"])
    ).tools;
    expect(alias.declaration).toMatch(
      /^declare function callTool\(name: "my-wiki.list-pages".*\n\/\/ or my_wiki.list_pages\(input\)$/,
    );
    expect(collided.declaration).not.toContain("my_wiki");
    expect(tree.declaration).toMatch(/(\w+Folder) =[^]*children\?: \1\[\]/);
    expect(dangling.declaration).toContain("root?: unknown");
    expect((await describe(["get_ticket"], { format: "json" })).tools[0].inputSchema.required).toEqual(["id"]);
  });

  test("a search hit carries a signature, and no hit says which apps there are", async () => {
    const { search } = await desk();
    expect((await search(["get_customer"])).tools[0]).toMatchObject({
      name: "get_customer",
      signature: "(input: { id: string }) => unknown",
    });
    expect((await search(["zzzz"])).warnings).toEqual([
      { type: "no_results", message: "No tools found for queries: zzzz. Apps with tools: desk" },
    ]);
  });

  test("a shape is shown as observed to the caller that saw it, without values or keys that are data", async () => {
    const { describe, invoke } = await desk();
    const declaration = async (caller) => (await describe(["table"], {}, signedIn(caller))).tools[0].declaration;
    expect(await declaration("ann")).toContain("Promise<unknown>");
    await invoke("table", {}, signedIn("ann"));
    expect(await declaration("ann")).toMatch(/observed/i);
    expect(await declaration("ann")).toContain(
      "{ rows: { id: number; title: string }[]; owners: Record<string, number> }",
    );
    expect(await declaration("bo")).toContain("Promise<unknown>");
  });

  test("invoke parses an input that arrives as JSON text, and never puts {} in its place", async () => {
    const { invoke } = await desk();
    expect((await invoke("get_ticket", '{"id":"T-1"}')).structuredContent.id).toBe("T-1");
    for (const bad of ['{"id":', '"{}"', "[]"])
      await expect(invoke("list_tickets", bad)).rejects.toMatchObject({ code: "INVALID_INPUT" });
    expect((await invoke("get_ticket", { ticket: "T-1" })).content[0].text).toContain("Valid fields: id (required)");
  });

  test("invoke passes every block through", async () => {
    expect(await (await desk()).invoke("document")).toEqual({
      content: [text('{"rev":3}'), text("Body text")],
      structuredContent: { rev: 3 },
    });
  });

  test("a script of 262,144 characters runs, and a longer one is refused", async () => {
    const { execute } = await desk();
    expect((await execute("return 1 //".padEnd(262_144, "é"))).result).toBe(1);
    await expect(execute("return 1 //".padEnd(262_145))).rejects.toMatchObject({ code: "INVALID_INPUT" });
  });
});
