import { chmodSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { listScripts } from "#gateway";
import { beforeEach, describe, expect, test } from "vitest";
import { mock, shared, start } from "./harness.js";

describe("stored scripts", () => {
  const opening = shared({ enable_code_execution: true });
  let gateway;
  const store = (name, content) => gateway.write(`.codecall/scripts/${name}`, content);
  const run = async (script, rest = {}) => {
    const { structuredContent, content, _meta } = await gateway.call("code_execution", { script, ...rest });
    return structuredContent ?? [_meta.code, content[0].text.replaceAll(gateway.scripts, "<dir>")];
  };
  beforeEach(async () => {
    gateway = await opening();
    rmSync(gateway.scripts, { recursive: true, force: true });
  });

  test("run by name, in the language of their extension, as they are on disk at that moment", async () => {
    store("double.ts", "const n: number = input.n; n * 2");
    expect(await run("double", { input: { n: 2 } })).toEqual({ ok: true, value: 4 });
    renameSync(store("draft.tmp", "input.n * 3"), join(gateway.scripts, "double.ts"));
    expect(await run("double", { input: { n: 2 }, language: "typescript" })).toEqual({ ok: true, value: 6 });
  });

  test.each([
    ["UTF-8 with a mark", Buffer.from("\uFEFF// a\r\n'é'\r\n")],
    ["UTF-16", Buffer.from("\uFEFF// a\r\n'é'\r\n", "utf16le")],
    ["the largest size", `'é'${" ".repeat(262_140)}`],
  ])("are read when saved as %s", async (_, content) => {
    store("saved.js", content);
    expect(await run("saved")).toEqual({ ok: true, value: "é" });
  });

  test.each(["../mcp_config", "a/b", "a\\b", "/etc", "a.js", "..", "é", "a b", "a\0", "x".repeat(65)])(
    "%j is no name",
    async (name) => {
      expect(await run(name)).toEqual(["INVALID_SCRIPT_NAME", expect.stringMatching(/^invalid script name "/)]);
    },
  );

  test("an unknown name lists the first 20 usable ones, and their count", async () => {
    expect(await run("x")).toEqual([
      "SCRIPT_NOT_FOUND",
      'stored script "x" not found: no stored scripts in <dir> (create x.js or x.ts there)',
    ]);
    const names = Array.from({ length: 22 }, (_, n) => `s${10 + n}`);
    for (const file of [...names.map((name) => `${name}.js`), "upper.JS", "other.mjs"]) store(file, "1");
    store("empty.js", "");
    const known = `in <dir>. Available scripts (22): ${names.slice(0, 20).join(", ")} … and 2 more`;
    for (const name of ["S10", "upper", "other"])
      expect(await run(name)).toEqual(["SCRIPT_NOT_FOUND", `stored script "${name}" not found ${known}`]);
  });

  test("a file that breaks a rule is refused, and is listed with the reason", async () => {
    const dir = gateway.scripts;
    for (const file of ["both.js", "both.ts", "fine.ts"]) store(file, "1");
    store("empty.js", "");
    store("huge.js", " ".repeat(262_145));
    store("latin.js", Buffer.from("'é'", "latin1"));
    mkdirSync(join(dir, "folder.js"));
    symlinkSync(join(dir, "fine.ts"), join(dir, "link.js"));

    expect(await run("both")).toEqual([
      "SCRIPT_UNUSABLE",
      'stored script "both" is ambiguous: <dir>/both.js and <dir>/both.ts both exist — remove one',
    ]);
    expect(await run("huge")).toEqual([
      "SCRIPT_UNUSABLE",
      'stored script "huge" (<dir>/huge.js) is oversized: scripts are limited to 262144 bytes',
    ]);
    expect(await run("fine", { language: "javascript" })).toEqual([
      "INVALID_LANGUAGE",
      expect.stringContaining(
        'stored script "fine" is a .ts file (typescript) but language "javascript" was requested',
      ),
    ]);
    const flaws = {
      empty: "empty",
      folder: "non-regular",
      huge: "oversized",
      latin: "unreadable",
      link: "non-regular",
    };
    for (const [name, flaw] of Object.entries(flaws))
      expect(await run(name)).toEqual(["SCRIPT_UNUSABLE", expect.stringContaining(`is ${flaw}:`)]);

    const invalid = Object.entries(flaws).map(([name, reason]) => ({
      name,
      paths: [join(dir, `${name}.js`)],
      status: "invalid",
      reason,
    }));
    expect(await listScripts(dir)).toEqual({
      dir,
      scripts: [
        { name: "both", paths: [join(dir, "both.js"), join(dir, "both.ts")], status: "ambiguous" },
        invalid[0],
        { name: "fine", paths: [join(dir, "fine.ts")], status: "ok" },
        ...invalid.slice(1),
      ],
    });
  });
});

describe("the activity record", () => {
  test("holds each execution with its source and its calls, for its owner alone", async () => {
    const { write, call, execute, gateway, lines } = await start({
      enable_code_execution: true,
      mcpServers: { a: mock() },
    });
    const file = write(".codecall/activity.jsonl", "");
    chmodSync(file, 0o644);
    const code =
      "call_tool('a', 'get_user', input); call_tools([{ server: 'b', tool: 'ping' }]); call_tool('a', 'refuse', {}).ok";
    write(".codecall/scripts/look.js", code);
    await call("code_execution", { script: "look", input: { username: "ada" }, options: { allowed_servers: ["a"] } });
    await execute("await a.ping({}); throw 1");
    await gateway.activity.flush();

    const records = lines(".codecall/activity.jsonl");
    expect(records).toMatchObject([
      { version: 1, type: "tool_call", server: "a", tool: "get_user", input: { username: "ada" }, ok: true },
      { type: "tool_call", server: "b", ok: false, error: "SERVER_NOT_ALLOWED" },
      { type: "tool_call", tool: "refuse", ok: false, error: "UPSTREAM_ERROR" },
      { type: "execution", tool: "code_execution", script: "look", code, ok: true, durationMs: expect.any(Number) },
      { type: "tool_call", tool: "ping" },
      {
        type: "execution",
        tool: "codecall_execute",
        code: "await a.ping({}); throw 1",
        ok: false,
        error: "runtime_error",
      },
    ]);
    const ids = records.map(({ executionId }) => executionId);
    expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 0, 0, 4, 4]);
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  test("stays within its size, and keeps the newest records", async () => {
    const { run, gateway, home, lines } = await start({ enable_code_execution: true, activity_max_size_mb: 0.01 });
    await run("for (let n = 0; n < 200; n++) call_tool('a', 'b', { n }); 1");
    await run(`'${"x".repeat(20_000)}'`);
    await gateway.activity.flush();
    const files = readdirSync(join(home, ".codecall")).filter((name) => name.startsWith("activity"));
    expect(files).toEqual(["activity.jsonl", "activity.jsonl.1"]);
    expect(files.reduce((sum, name) => sum + statSync(join(home, ".codecall", name)).size, 0)).toBeLessThanOrEqual(
      10_486,
    );
    expect(lines(".codecall/activity.jsonl").at(-1)).toMatchObject({ type: "execution", truncated: true });
  });
});
