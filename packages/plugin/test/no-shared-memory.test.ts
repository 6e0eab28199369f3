// A page that is not cross-origin isolated has no SharedArrayBuffer, so its realm cannot block on the server.
import { tool, z } from "codecall/host";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { start } from "./harness.js";

beforeAll(() => void vi.stubGlobal("SharedArrayBuffer", undefined));
afterAll(() => void vi.unstubAllGlobals());

const tools = [
  tool({ name: "get_page", aliases: ["page"], description: "A page", inputSchema: { id: z.string() } })(() => ({})),
  tool({ name: "barred", inputSchema: {}, codecall: { enabledInCodeCall: false } })(() => ({})),
];

test("getTool answers to every spelling of a usable tool, and to no other", async () => {
  const { execute } = await start({ tools, engine: "quickjs" });
  const names = ["get_page", "desk:get_page", "page", "barred", "codecall:search", "missing"];
  const script = `return ${JSON.stringify(names)}.map((name) => getTool(name)?.description ?? null);`;
  expect(await execute(script)).toEqual({ status: "ok", result: ["A page", "A page", "A page", null, null, null] });
  expect((await execute(script, { allowedTools: [] })).result).toEqual([null, null, null, null, null, null]);
});

test("getTool counts toward the script's limit", async () => {
  const { execute } = await start({ tools, engine: "quickjs", vm: { preset: "balanced", maxSteps: 1 } });
  const { error } = await execute(`for (let i = 0; i < 11; i++) getTool("get_page");`);
  expect(error.message).toContain("Maximum global function call limit exceeded (10)");
});

test("a script that spins on the clock ends, and its clock never runs back", async () => {
  const { execute } = await start({ tools, engine: "quickjs", vm: { preset: "full" } });
  const script = `
    const since = Date.now();
    const early = callTool("get_page", { id: "a" });
    while (Date.now() - since < 40);
    await early;
    return Date.now() - since >= 40;`;
  expect(await execute(script)).toEqual({ status: "ok", result: true });
});
