import { CodeCallPlugin } from "codecall";
import { FrontMcp, prompt, tool } from "codecall/host";
import { expect, test } from "codecall/testing";
import { Only } from "./fixtures/app.js";

test.use({ server: "packages/testing/test/fixtures/serves.ts" });

const who = async (mcp) => (await mcp.tools.call("who")).json();

test("a file's own serve() starts the server, which the file's tests share", async ({ mcp }) => {
  expect(await who(mcp)).toEqual({ greeting: "hello", caller: "user:guest", calls: 1 });
});

test.describe("headers", () => {
  test.use({ headers: { "x-user": "ann" } });
  test.beforeEach(({ mcp }) => who(mcp));

  test("sign in to the same server, in hooks too", async ({ mcp }) => {
    expect(await who(mcp)).toMatchObject({ caller: "user:ann", calls: 3 });
  });
});

test.describe("env", () => {
  test.use({ env: { TEST_GREETING: "hi" } });

  test.describe("in an inner block", () => {
    test.use({ env: { TEST_MARK: "!" }, publicMode: true });

    test("adds to the outer one, and reaches the modules that the file imports", async ({ mcp }) => {
      expect(await who(mcp)).toEqual({ greeting: "hi!", calls: 1 });
    });
  });
});

test("options end with their block", async ({ mcp }) => {
  expect(await who(mcp)).toEqual({ greeting: "hello", caller: "user:guest", calls: 1 });
  expect(process.env.TEST_GREETING).toBeUndefined();
});

test("a tool's result says how it went", async ({ mcp }) => {
  const [good, bad] = [await mcp.tools.call("who"), await mcp.tools.call("nobody")];
  expect(good).toMatchObject({ isSuccess: true, isError: false, error: undefined, durationMs: expect.any(Number) });
  expect(bad.error).toEqual({ code: "TOOL_NOT_FOUND", message: 'Tool "nobody" not found' });
  expect(() => bad.json()).toThrow('The result is not JSON: Tool "nobody" not found');
});

test("each matcher passes what it should, and says what it found otherwise", async ({ mcp }) => {
  const [tools, resources] = [await mcp.tools.list(), await mcp.resources.list()];
  const [notes, missing] = [await mcp.resources.read("x://notes"), await mcp.resources.read("x://none")];
  const failed = await mcp.tools.call("nobody");
  const cases = [
    ["toBeSuccessful", [], notes, failed, "failed with TOOL_NOT_FOUND"],
    ["toBeError", [], failed, notes, "succeeded: # Notes"],
    ["toBeError", ["TOOL_NOT_FOUND"], failed, missing, "failed with -32602"],
    ["toBeError", [-32602], missing, failed, "failed with TOOL_NOT_FOUND"],
    ["toHaveTextContent", [], notes, missing, "it has none"],
    ["toHaveTextContent", ["nobody"], failed, notes, 'its text is "# Notes"'],
    ["toHaveMimeType", ["text/markdown"], notes, failed, "it is undefined"],
    ["toContainTool", ["who"], tools, resources, 'it holds ["notes"]'],
    ["toContainResource", ["x://notes"], resources, [], "it holds []"],
  ];
  for (const [matcher, args, matching, other, found] of cases) {
    expect(matching)[matcher](...args);
    expect(() => expect(other)[matcher](...args)).toThrow(found);
    expect(() => expect(matching).not[matcher](...args)).toThrow("not to");
    expect(() => expect(Promise.resolve(other)).not[matcher](...args)).toThrow("awaited");
  }
});

test.describe("project", () => {
  test.use({ project: "another" });

  test("names a server of its own", async ({ mcp }) => {
    expect(await who(mcp)).toMatchObject({ calls: 1 });
  });
});

const config = { info: { name: "inline", version: "1" }, tools: [tool({ name: "inline", inputSchema: {} })(() => 1)] };

test.describe.each([
  ["a file beside the test that exports an app", "./fixtures/app.ts", "from_app"],
  ["an app class", Only, "from_app"],
  ["a server class", FrontMcp(config)(class {}), "inline"],
  ["a config", config, "inline"],
])("%s", (_name, server, toolName) => {
  test.use({ server });

  test("can be the server", async ({ mcp, server: running }) => {
    expect(await mcp.tools.list()).toContainTool(toolName);
    expect(running.scope.tools.list()).toHaveLength(1);
  });
});

test.describe("prompts", () => {
  test.use({ server: { ...config, prompts: [prompt({ name: "thank" })(() => "Thank you")] } });

  test("fit the matchers, and a result is still the MCP result", async ({ mcp }) => {
    const [listed, result] = [await mcp.prompts.list(), await mcp.prompts.get("thank")];
    expect(listed).toContainPrompt("thank");
    expect(() => expect(listed).toContainPrompt("scold")).toThrow('it holds ["thank"]');
    expect(result).toBeSuccessful();
    expect(result).not.toBeError();
    expect(result).toHaveTextContent("Thank");
    expect(result.messages).toEqual([{ role: "user", content: { type: "text", text: "Thank you" } }]);
    await expect(mcp.prompts.get("scold")).rejects.toThrow("not found");
  });
});

test.describe("approvals", () => {
  const sent = [];
  const send = tool({ name: "send", inputSchema: {}, rawInputSchema: { type: "object" } })(({ to }) => sent.push(to));
  const plugins = [CodeCallPlugin.init({ approvals: { require: "writes" } })];
  test.use({ server: { ...config, tools: [send], plugins } });
  test.beforeEach(() => void (sent.length = 0));
  const sendTo = (mcp, to) => mcp.tools.call("codecall:invoke", { tool: "send", input: { to } });

  test.describe.each([
    ["allow", ["ann", "bob"], 2],
    ["decline", [], 2],
    [(question) => (question.includes("bob") ? "allow" : "decline"), ["bob"], 2],
    [undefined, [], 0],
  ])("%s", (approvals, expected, asked) => {
    test.use({ approvals });

    test("decides which writes are made", async ({ mcp }) => {
      for (const to of ["ann", "bob"]) await sendTo(mcp, to);
      expect([sent, mcp.questions.length]).toEqual([expected, asked]);
    });
  });

  test.describe("a function that gives no decision", () => {
    test.use({ approvals: () => true });

    test("fails the test", async ({ mcp }) => {
      await expect(sendTo(mcp, "ann")).rejects.toThrow('approvals must give "allow"');
    });
  });
});

test("an unknown option is refused, and a test may take no fixture", () => {
  expect(() => test.use({ sever: "main.ts" })).toThrow('no option "sever"');
});
