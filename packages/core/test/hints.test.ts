import { expect, test } from "vitest";
import { onBothEngines } from "../../plugin/test/harness.js";
import { shared, start } from "./harness.js";
import { answering, text } from "./results.js";

const { source, answer } = answering();

onBothEngines("a failure's hint", (name) => {
  const engine = shared({ engine: name, sources: [source] });
  const run = async (script, result: any = [text("ok")]) => {
    answer(result);
    return (await engine()).execute(script);
  };

  test("a method can be called by its tool's own name, and is listed once", async () => {
    expect((await run(`return [await s["say-hello"]({}), Object.keys(s)]`)).result).toEqual([
      "hello",
      ["read", "write", "hang", "say_hello"],
    ]);
  });

  test.each([
    ["await tools.s.read()", "`await s.read(input)`"],
    [`await tools["s.say-hello"]({})`, "`await s.say_hello(input)`"],
    ["await tools.mcp__s__say_hello({})", "`await s.say_hello(input)`"],
    ["await mcp__s__read({})", "`await s.read(input)`"],
    ["await codemode.sayHello({})", "`await s.say_hello(input)`"],
    ["await external_read({})", "`await s.read(input)`"],
    ["await say_hello({})", "`await s.say_hello(input)`"],
    ["await s.sayHello({})", "It is also s.say_hello(input)"],
    ["await tools.something_else({})", "No usable name is close"],
    ["call_tool('s', 'read', {})", "callTool(name, input)"],
    ["await mcp.callTool('s.read')", "callTool(name, input)"],
    ["await callTool('s', 'read', {})", "s.read"],
    ["text(1)", "`return value`"],
    ["await sleep(5)", "setTimeout"],
    ["return ALL_TOOLS", "codecall_search"],
    ["cheerio.load('')", "DOMParser"],
    ["return totals", "Declare the name first"],
    ["return summarize(1)", "Declare the name first"],
  ])("for %s gives the spelling that works", async (script, advice) => {
    expect((await run(script)).error.hint).toContain(advice);
  });

  test("for a text that was taken for data gives its form and its start", async () => {
    const rows = `[${"{'id': 1, 'name': None}, ".repeat(20)}]`;
    expect((await run("(await s.read()).map(String)", [text(rows)])).error).toMatchObject({
      shapes: { "s.read": "string /* Python literal */" },
      texts: { "s.read": `${rows.slice(0, 200)}...` },
    });
  });

  test.each([
    ["a bad file", "{ oops", "JSON.parse was given something that is not JSON. parseLiteral(text) is more lenient."],
    [
      "a Python literal",
      "[{'a': None}]",
      'JSON.parse was given something that is not JSON. The text from "s.read" looks like Python literal, which parseLiteral(text) reads.',
    ],
    ["a value that is parsed", '{"a":1}', "That value is already parsed. `shapes` has the real types."],
  ])("for JSON.parse of %s gives the cause", async (_, given, hint) => {
    expect((await run("JSON.parse(await s.read())", [text(given)])).error.hint).toBe(hint);
  });

  test.each([
    ["(await s.read()).content[0].text", { content: [text({ a: 1 })] }, "without MCP's envelope"],
    ["(await s.read()).map(String)", { content: [], structuredContent: { value: [1] } }, "read its .value"],
    ["const f = () => f(); f()", [], "endless recursion"],
  ])("for %s gives the cause", async (script, result, advice) => {
    expect((await run(script, result)).error.hint).toContain(advice);
  });

  test.each(["(1).toFixed(999)", "decodeURIComponent('%')"])("for %s is left out", async (script) => {
    expect((await run(script)).error).not.toHaveProperty("hint");
  });

  test("a tool's message keeps its paths, and its details can be read", async () => {
    const failure = {
      isError: true,
      code: "MEMORY",
      content: [text("/data/a is not under /srv/files")],
      structuredContent: { allowed: ["/srv/files"], api_key: "k-123" },
    };
    const details = { allowed: ["/srv/files"], api_key: "[redacted]" };
    expect((await run("await s.read()", failure)).error).toMatchObject({
      message: "/data/a is not under /srv/files",
      details,
      hint: expect.stringContaining("catch the error"),
    });
    expect((await run("return s.read().catch((e) => e.details)", failure)).result).toEqual(details);
    const rethrown = await run("await s.read().catch((e) => { throw new Error('No: ' + e.message) })", failure);
    expect(rethrown.error.message).toBe("No: /data/a is not under /srv/files");
  });
});

test("a timeout's hint tells waiting from computing", async () => {
  const { execute } = await start({ sources: [source], vm: { deadlineMs: 2500, timeoutMs: 100 } });
  expect((await execute("for (;;);")).error.hint).toContain("Check that each loop ends");
  expect((await execute("await s.hang()")).error.hint).toBe(
    'The deadline passed while the script was waiting for "s.hang".',
  );
});

test("a call that nobody could approve is not one to catch", async () => {
  const { execute } = await start({ sources: [source], approvals: { require: "writes" } });
  expect((await execute("await s.write()")).error).toMatchObject({
    code: "APPROVAL_UNAVAILABLE",
    hint: expect.stringMatching(/^Tell the user/),
  });
});
