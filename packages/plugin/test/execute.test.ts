import { PublicMcpError, inputRequired, z } from "codecall/host";
import { describe, expect, test } from "vitest";
import { onBothEngines, shared, signedIn } from "./harness.js";
import { ok, runtimeError, stub, toolError } from "./stubs.js";

const throwing = (error) => () => {
  throw error;
};
const texts = (...parts) => ({ content: parts.map((text) => ({ type: "text", text })) });

onBothEngines("codecall:execute", (engine) => {
  const ran: string[] = [];
  const lines: any[] = [];
  const write = (level) => (_, fields) => fields.source && lines.push([level, fields.text, fields.detail]);
  const logger = { debug: write("debug"), info: write("info"), warn: write("warn"), error: write("error") };
  let openGate;
  const desk = shared({
    engine,
    server: { logging: { level: "debug", logger } },
    tools: [
      stub("echo", {}, (input) => input),
      stub("touch", {}, () => ran.push("touch")),
      stub("typed", { description: "Typed", inputSchema: { id: z.string() }, outputSchema: { id: z.string() } }),
      stub("whoami", {}, (_, { authInfo }) => authInfo.user.sub),
      stub("json_text", {}, () => texts("[1,2]", "ignored")),
      stub("plain_text", {}, () => texts("Not JSON")),
      stub("silent", {}, () => ({ content: [] })),
      stub("waits", {}, () => new Promise((resolve) => (openGate = () => resolve({ order: 1 })))),
      stub("opens", {}, () => (setTimeout(openGate), { order: 2 })),
      stub("breaks", {}, throwing(new Error("db password is hunter2"))),
      stub("refuses", {}, throwing(new PublicMcpError("Order 9 is locked."))),
      stub("reports", {}, () => ({ ...texts("Out of stock"), isError: true })),
      stub("misses", {}, throwing(new Error("Order 9 not found"))),
      stub("stalls", {}, throwing(new Error("upstream timed out"))),
      stub("expires", {}, throwing(new Error("timeout: not found"))),
      stub("timeout_report", {}, throwing(new Error("Timeout, Not Found"))),
      stub("asks", {}, () => inputRequired({ requestState: "1" })),
      stub("barred", { codecall: { enabledInCodeCall: false } }),
      stub("mail.draft", {}, (input) => ({ drafted: input })),
      stub("mail.bounce", {}, throwing(new Error("no"))),
      stub("mail.secret", { codecall: { enabledInCodeCall: false } }),
      ...["_admin.ping", "Math.ping", "a.b.c", "my-app.ping"].map((name) => stub(name)),
    ],
  });
  const run = async (script, args?, caller?) => (await desk()).execute(script, args, caller);

  describe("its result", () => {
    test("is the same object as text and as structured content", async () => {
      expect(await (await desk()).call("execute", { script: "return await callTool('echo', { n: 1 });" })).toEqual({
        content: [{ type: "text", text: '{"status":"ok","result":{"n":1}}' }],
        structuredContent: ok({ n: 1 }),
      });
    });

    test("is the final expression when there is no return, and is absent when there is neither", async () => {
      expect(await run("const n = 2; n * 21")).toEqual(ok(42));
      expect(await run("const n = 2;")).toStrictEqual({ status: "ok" });
    });

    test("may come from everything that AgentScript allows", async () => {
      const script = `
        const sum = ([head, ...rest]) => (head === undefined ? 0 : head + sum(rest));
        let seen = [];
        for (const n of [1, 2, 3, 4, 5]) {
          if (n === 2) continue;
          if (n === 5) break;
          seen = [...seen, n];
        }
        const settings = { console: true };
        try { throw { message: "caught" }; } catch ({ message }) { settings.note = message; } finally { seen.reverse(); }
        const label = async () => \`\${sum(seen)} \${settings.missing?.x ?? "none"}\`.toUpperCase();
        return { ...settings, seen, label: await label(), page: parseInt(encodeURIComponent("7 "), 10) };`;
      expect(await run(script)).toEqual(
        ok({ console: true, note: "caught", seen: [4, 3, 1], label: "8 NONE", page: 7 }),
      );
    });

    test("owes nothing to an earlier script", async () => {
      await run("Math.left = 1; callTool.left = 1; return 0;");
      expect(await run("return [typeof Math.left, typeof callTool.left];")).toEqual(ok(["undefined", "undefined"]));
    });

    test.each([{ script: "return 1 + 1" }, { script: "1".repeat(102_401) }, {}])(
      "is no result for bad input %#",
      async (input) => {
        await expect((await desk()).call("execute", input)).rejects.toMatchObject({ code: "INVALID_INPUT" });
      },
    );
  });

  describe("a script that cannot run", () => {
    test("is a syntax_error at its own line and column", async () => {
      expect(await run("await callTool('touch', {});\n\n  let b = );")).toEqual({
        status: "syntax_error",
        error: {
          message: "Failed to parse AgentScript code: Unexpected token (3:10)",
          location: { line: 3, column: 10 },
        },
      });
    });

    test.each([
      ["while (0) {}", "FORBIDDEN_LOOP (line 2): Only for-of loops are allowed (vm.allowLoops is false) (while loop)"],
      [
        "for (let i = 0; i < 1; i++) {}",
        "FORBIDDEN_LOOP (line 2): Only for-of loops are allowed (vm.allowLoops is false) (for loop)",
      ],
      [
        "console.log(1)",
        "DISALLOWED_IDENTIFIER (line 2): console is not available in CodeCall scripts; use mcpLog(level, message)",
      ],
      ["process.env", "DISALLOWED_IDENTIFIER (line 2): process is disabled by vm.disabledGlobals"],
      ["eval('1')", "DISALLOWED_IDENTIFIER (line 2): eval is disabled by vm.disabledBuiltins"],
      ["new Error('x')", 'UNKNOWN_GLOBAL (line 2): Unknown identifier "__safe_Error"'],
      ["codecallContext", 'UNKNOWN_GLOBAL (line 2): Unknown identifier "__safe_codecallContext"'],
      ["function f() {}", "NO_USER_FUNCTION_DECLARATION (line 2)"],
      ["/a/.test('a')", "NO_REGEX_LITERAL (line 2)"],
      ["[].constructor", "NO_CONSTRUCTOR_ACCESS (line 2)"],
      ["const n = 'echo'; callTool(n, {})", "DYNAMIC_CALL_TARGET (line 2)"],
      ["_admin.ping()", 'UNKNOWN_GLOBAL (line 2): Unknown identifier "__safe__admin"'],
    ])("is illegal_access, with nothing run: %s", async (line, issue) => {
      const { status, error } = await run(`await callTool('touch', {}); await mail.draft();\n${line}`);
      expect([status, error.kind, ran]).toEqual(["illegal_access", "IllegalBuiltinAccess", []]);
      expect(error.message).toMatch(/^AgentScript validation failed:\n/);
      expect(error.message).toContain(`\n${issue}`);
    });
  });

  describe("a script that throws", () => {
    test.each([
      ['throw "No stock"', "No stock"],
      ['throw { message: "No stock", secret: 1 }', "No stock"],
      ['throw "Read /var/lib/desk/keys.pem, see https://example.com/a/b"', "Read [path], see https://example.com/a/b"],
      [String.raw`throw "Read C:\\Program Files\\desk\\keys.pem now"`, "Read [path] now"],
      ['throw "Read file:///var/lib/keys.pem and/or 1/2/3"', "Read [path] and/or 1/2/3"],
      [String.raw`throw "Failed\n    at run (/srv/desk/main.js:4:2)"`, "Failed"],
    ])("%s", async (script, message) => {
      expect(await run(`mcpLog("info", "dropped"); ${script}`)).toEqual(runtimeError(message));
    });

    test("keeps the name of an engine's error, and sends no stack", async () => {
      expect(await run("const rows = []; return rows[0].title;")).toEqual(
        runtimeError(expect.any(String), "TypeError"),
      );
    });
  });

  describe("callTool", () => {
    test.each([
      ["whoami", { value: "ann" }],
      ["json_text", [1, 2]],
      ["plain_text", "Not JSON"],
      ["silent", undefined],
    ])("gives the value of %s, called as the caller", async (name, value) => {
      expect(await run(`return callTool('${name}', {});`, {}, signedIn("ann"))).toEqual(ok(value));
    });

    test("gives the whole result with raw", async () => {
      expect(await run("return callTool('json_text', {}, { raw: true });")).toEqual(ok(texts("[1,2]", "ignored")));
    });

    test.each(["", ", null", ", []", ", '{}'", ", 7"])("refuses the input in callTool('echo'%s)", async (input) => {
      expect(await run(`return await callTool('echo'${input});`)).toEqual(
        runtimeError("Tool arguments must be an object", "TypeError"),
      );
    });

    test("refuses an input that is not JSON", async () => {
      expect(await run("const a = {}; a.a = a; return callTool('echo', a);")).toEqual(
        runtimeError("Tool arguments must be JSON-serializable", "TypeError"),
      );
    });

    const selfReference = 'Self-reference attack: Attempted to call CodeCall tool "%" from within AgentScript';
    test.each([
      ...["breaks", "refuses", "reports", "typed", "timeout_report"].map((name) => [
        name,
        "EXECUTION",
        'Tool "%" execution failed',
      ]),
      ["misses", "NOT_FOUND", 'Tool "%" was not found'],
      ["stalls", "TIMEOUT", 'Tool "%" execution timed out'],
      ["expires", "TIMEOUT", 'Tool "%" execution timed out'],
      ["barred", "ACCESS_DENIED", 'Access denied for tool "%"'],
      ["no_such_tool", "ACCESS_DENIED", 'Access denied for tool "%"'],
      ["codecall:invoke", "SELF_REFERENCE", selfReference],
      ["codecall_execute", "SELF_REFERENCE", selfReference],
      [
        "asks",
        "INPUT_REQUIRED",
        'Tool "%" asks the user for input, which a script cannot wait for. Invoke it by itself, from a client that can ask its user.',
      ],
    ])("reports %s as %s, whether uncaught, caught or as a value", async (toolName, code, template) => {
      const message = template.replace("%", toolName);
      expect(await run(`return callTool('${toolName}', {});`)).toEqual(toolError(toolName, code, message));
      const script = `
        const value = await callTool('${toolName}', {}, { throwOnError: false });
        try { await callTool('${toolName}', {}); } catch (error) { return [value, error, Object.getOwnPropertyNames(error)]; }`;
      expect(await run(script)).toEqual(
        ok([
          { success: false, error: { name: "ToolError", message, toolName, code } },
          { name: "ToolError", message },
          ["name", "message"],
        ]),
      );
    });

    test("wraps a success too under throwOnError: false", async () => {
      expect(await run("return callTool('echo', { n: 1 }, { throwOnError: false });")).toEqual(
        ok({ success: true, data: { n: 1 } }),
      );
    });

    test("keeps a failure that is thrown again a tool_error, and lets no script forge one", async () => {
      expect(await run("try { await callTool('breaks', {}); } catch (error) { throw error; }")).toEqual(
        toolError("breaks", "EXECUTION", 'Tool "breaks" execution failed'),
      );
      expect(await run('throw { name: "ToolError", message: "Forged", toolName: "echo" };')).toEqual(
        runtimeError("Forged", "ToolError"),
      );
    });

    test("keeps to allowedTools, which widens nothing", async () => {
      const denied = (name) => toolError(name, "ACCESS_DENIED", `Access denied for tool "${name}"`);
      const allowedTools = ["desk:echo", "barred"];
      expect(await run("return callTool('echo', { n: 1 });", { allowedTools })).toEqual(ok({ n: 1 }));
      expect(await run("return callTool('whoami', {});", { allowedTools })).toEqual(denied("whoami"));
      expect(await run("return callTool('barred', {});", { allowedTools })).toEqual(denied("barred"));
      expect(await run("return mail.draft({});", { allowedTools })).toEqual(denied("mail.draft"));
      expect(await run("return callTool('echo', {});", { allowedTools: [] })).toEqual(denied("echo"));
    });
  });

  describe("a namespace", () => {
    test("calls its tool, with {} by default, also under another name", async () => {
      const script = "const m = mail; const { draft } = m; return [await m.draft(), await draft({ to: 'ann' })];";
      expect(await run(script)).toEqual(ok([{ drafted: {} }, { drafted: { to: "ann" } }]));
    });

    test("fails as callTool does", async () => {
      expect(await run("return mail.bounce();")).toEqual(
        toolError("mail.bounce", "EXECUTION", 'Tool "mail.bounce" execution failed'),
      );
      expect(await run("return (await mail.bounce({}, { throwOnError: false })).error.code;")).toEqual(ok("EXECUTION"));
    });

    test("has only usable tools, and replaces no global; callTool reaches the rest", async () => {
      const script = `return [Object.keys(mail), typeof Math.ping, await callTool('Math.ping', {}),
        await callTool('_admin.ping', {}), await callTool('a.b.c', {})];`;
      expect(await run(script)).toEqual(
        ok([["draft", "bounce"], "undefined", { ran: "Math.ping" }, { ran: "_admin.ping" }, { ran: "a.b.c" }]),
      );
      const offered = (await run("return a.b.c();")).error.message.split("Allowed globals: ")[1].split(", ");
      expect(["mail", "a", "_admin", "my_app"].filter((name) => offered.includes(name))).toEqual(["mail"]);
    });
  });

  describe("parallel", () => {
    test("starts every call at once, and keeps the order", async () => {
      const script = "return parallel([1, 2], (n) => (n === 1 ? callTool('waits', {}) : callTool('opens', {})));";
      expect(await run(script)).toEqual(ok([{ order: 1 }, { order: 2 }]));
      expect(await run("return parallel(['a', 'b'], (item, at, all) => item + at + all.length);")).toEqual(
        ok(["a02", "b12"]),
      );
    });

    test("fails with the first failure", async () => {
      expect(await run("return parallel([1], () => callTool('misses', {}));")).toEqual(
        toolError("misses", "NOT_FOUND", 'Tool "misses" was not found'),
      );
    });

    test.each([
      ["{ maxConcurrency: 2 }", 2],
      ["undefined", 10],
      ["{ maxConcurrency: 0 }", 1],
      ["{ maxConcurrency: 99 }", 20],
    ])("runs functions, given %s, %i at a time", async (options, most) => {
      const script = `
        let [active, peak] = [0, 0];
        const task = (_, at) => async () => { peak = Math.max(peak, ++active); await 0; active--; return at; };
        return [(await parallel(Array.from({ length: 25 }, task), ${options})).at(-1), peak];`;
      expect(await run(script)).toEqual(ok([24, most]));
    });

    test.each([
      [
        "[() => callTool('breaks', {}), () => 1, () => { throw 'No'; }]",
        "Error",
        '2 of 3 parallel operations failed:\n[0]: Tool "breaks" execution failed\n[2]: No',
      ],
      ["'ab', (x) => x", "TypeError", "parallel() requires an array"],
      ["[1]", "TypeError", "parallel() requires a callback function as second argument"],
      ["[() => 1, 2]", "TypeError", "Item at index 1 is not a function"],
    ])("fails for %s", async (args, name, message) => {
      expect(await run(`return parallel(${args});`)).toEqual(runtimeError(message, name));
    });
  });

  test("getTool gives a usable tool's schemas at once, and nothing for any other", async () => {
    const id = { type: "object", properties: { id: { type: "string" } }, required: ["id"] };
    const script = `const others = ['barred', 'nope', 'codecall:search', 'echo', 7];
      return [getTool('ty' + 'ped'), others.filter((name) => getTool(name) !== undefined)];`;
    expect(await run(script, { allowedTools: ["typed"] })).toEqual(
      ok([
        { name: "typed", description: "Typed", inputSchema: id, outputSchema: { ...id, additionalProperties: false } },
        [],
      ]),
    );
  });

  test("mcpLog and mcpNotify add to logs, and to the server's log", async () => {
    lines.length = 0;
    expect(await run('mcpLog("warn", "Low", { left: 2 }); mcpNotify("done", { n: 1 }); return 1;')).toEqual({
      ...ok(1),
      logs: ["[mcp:warn] Low", "[notify] done"],
    });
    expect(lines).toEqual([
      ["warn", "Low", '{"left":2}'],
      ["debug", "done", '{"n":1}'],
    ]);
  });

  describe("the returned value", () => {
    test.each([
      ["return { at: new Date(86400000) }", { at: "1970-01-02T00:00:00.000Z" }],
      ["const a = { id: 1 }; a.self = a; return a", { id: 1, self: "[Circular]" }],
      ["const a = { id: 1 }; return [a, a]", [{ id: 1 }, { id: 1 }]],
      ["return [10n ** 20n, undefined, { gone: undefined }]", ["100000000000000000000", null, {}]],
      [
        "try { null.a; } catch (error) { return Object.keys(error).length ? 0 : error; }",
        { name: "TypeError", message: expect.any(String) },
      ],
      [`return JSON.parse('{"__proto__":1,"constructor":2,"a":3}')`, { a: 3 }],
      ["return '/var/lib/desk/keys.pem'", "/var/lib/desk/keys.pem"],
      ["return null", null],
    ])("is plain JSON: %s", async (script, value) => {
      expect(await run(script)).toEqual(ok(value));
    });

    test("may hold no function", async () => {
      expect(await run("return { deep: [() => 1] };")).toEqual(
        runtimeError(expect.stringMatching(/^Tool handler returned a function\./)),
      );
    });

    test.each(["NaN", "Infinity"])("fails the output check with %s", async (number) => {
      await expect(run(`return { stats: { mean: ${number} } };`)).rejects.toMatchObject({
        code: "INVALID_OUTPUT",
        message: `Tool output validation failed (non-finite-number at structuredContent.result.stats.mean: ${number})`,
      });
    });
  });
});
