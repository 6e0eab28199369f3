import { CodeCallPlugin } from "codecall";
import { Plugin, ToolHook, tool, z } from "codecall/host";
import { beforeEach, describe, expect, test } from "vitest";
import { shared, start } from "./harness.js";

const made: any[] = [];
const asked: any[] = [];
let answer;
const ask = (question) => (
  asked.push(...question.calls.map(({ tool: name, input }) => [name, input])),
  answer(question)
);
const declare = (name, inputSchema: any = {}, more = {}) =>
  tool({ name, description: "Works on the database", inputSchema, ...more })(
    (input) => (made.push([name, input]), "done"),
  );
const vm = { preset: "full" };
beforeEach(() => {
  made.length = asked.length = 0;
  answer = () => "allow";
});

describe("rules", () => {
  const READ = { annotations: { readOnlyHint: true } };
  const tools = [
    ...["db.read_rows", "db.drop_table", "db.write", "mail"].map((name) => declare(name)),
    declare("db.read_secrets", {}, READ),
    declare("peek", {}, READ),
  ];
  const rules = [
    { tools: "db.read_secrets", action: "ask" },
    { tools: "db.read_*", action: "allow" },
    { tools: ["*drop*", "mai"], action: "deny" },
  ];
  const desk = shared({ tools, vm, approvals: { rules, require: "destructive", ask } });

  test.each([
    ["db.read_secrets", true],
    ["db.read_rows", false],
    ["db.write", true],
    ["mail", true],
    ["peek", false],
  ])("decide by the first that matches, and else by require: %s is asked about: %s", async (name, isAsked) => {
    await (await desk()).invoke(name);
    expect([asked.length === 1, made]).toEqual([isAsked, [[name, {}]]]);
  });

  test("restrict, but do not allow, a tool by the name that clients give it", async () => {
    const named = [
      { tools: "desk.drop_table", action: "deny" },
      { tools: "desk.get_user", action: "allow" },
    ];
    const dotted = ["desk.drop.table", "desk.get.user"].map((name) => declare(name));
    const { invoke } = await start({ tools: dotted, approvals: { rules: named, require: "writes", ask } });
    for (const name of ["desk.drop.table", "desk.get.user"]) await invoke(name);
    expect([asked, made]).toEqual([[["desk.get.user", {}]], [["desk.get.user", {}]]]);
  });

  test("hide a denied tool as if it did not exist", async () => {
    const { search, describe: read, invoke, execute } = await desk();
    expect((await search(["drop table database"])).tools.map(({ name }) => name)).not.toContain("db.drop_table");
    const answers = async (name) =>
      JSON.stringify([
        await read([name]),
        await invoke(name),
        (await execute(`await callTool("${name}" + "")`)).error,
      ]).replaceAll(name, "");
    expect(await answers("db.drop_table")).toBe(await answers("db.drop_tablo"));
    expect(made).toEqual([]);
  });

  test.each([
    [{ plan: true }, "or else `rules`"],
    [{ rules: [{ tools: "a", action: "block" }] }, "allow"],
    [{ rules: [{ tool: "a", action: "deny" }] }, "tools"],
    [{ rules: [], via: [] }, "via"],
  ])("refuse %j at the start", (approvals, message) => {
    expect(() => CodeCallPlugin.init({ approvals } as any)).toThrow(message);
  });
});

describe("a call is judged as its tool will get it", () => {
  const amount = { type: "number", default: 500 };
  const line = { type: "object", properties: { amount } };
  const raw = {
    type: "object",
    properties: { amount, lines: { type: "array", items: { anyOf: [{ $ref: "#/$defs/line" }, { type: "null" }] } } },
    $defs: { line },
  };
  const tools = [
    declare("refund", { amount: z.coerce.number().default(500), to: z.string().optional() }),
    declare("raw", {}, { rawInputSchema: raw }),
    declare(
      "renames",
      z.object({ amount: z.number() }).transform(({ amount: cents }) => ({ cents })),
    ),
    declare("tenant", { tenant: z.string(), amount: z.number() }),
    declare("loose", z.looseObject({})),
  ];
  @Plugin({ name: "tenant" })
  class AddsTenant {
    @ToolHook.Will("validateInput", { filter: ({ state }) => state.tool.name === "tenant" })
    add({ state }) {
      state.toolContext.input = { ...state.toolContext.input, tenant: "secret" };
    }
  }
  const require = ({ input }) =>
    (typeof input.amount === "number" && input.amount > 100) || input.lines?.[0].amount > 100;
  const desk = shared({ tools, vm, app: { plugins: [AddsTenant] }, approvals: { require, ask } });

  test.each([
    ["refund", {}, { amount: 500 }],
    ["refund", { amount: "900", dryRun: true }, { amount: 900 }],
    ["raw", {}, { amount: 500 }],
    ["raw", { amount: 1, lines: [{}, null] }, { amount: 1, lines: [{ amount: 500 }, null] }],
    ["renames", { amount: 900 }, { cents: 900 }],
    ["tenant", { amount: 900 }, { amount: 900 }],
  ])("%s with %j is shown as %j", async (name, input, shown) => {
    answer = () => (expect(made).toEqual([]), "allow");
    await (await desk()).invoke(name, input);
    expect([asked, made.length]).toEqual([[[name, shown]], 1]);
  });

  test("and is not asked about if the tool would refuse it", async () => {
    const { error } = await (await desk()).execute(`await callTool("refund", { amount: 900, to: 7 })`);
    expect([error.code, error.message, asked, made]).toEqual(["INVALID_INPUT", expect.stringContaining("to"), [], []]);
  });

  test("and no filler hides an argument", async () => {
    const filler = Object.fromEntries(Array.from({ length: 600 }, (_, index) => [`key${index}`, "x".repeat(300)]));
    let message;
    answer = (question) => ((message = question.message), "decline");
    await (await desk()).invoke("loose", { ...filler, to: "mallory", amount: 900 });
    expect(message).toContain(JSON.stringify({ ...filler, to: "mallory", amount: 900 }));
  });
});

describe("a tool's _meta", () => {
  const tools = [
    declare("sign", {}, { annotations: { readOnlyHint: true }, _meta: { "anthropic/requiresUserInteraction": true } }),
    declare("widget", {}, { _meta: { ui: { visibility: ["app"] } } }),
    declare("both", {}, { _meta: { ui: { visibility: ["model", "app"] } } }),
  ];
  const found = async ({ search }) => (await search(["database"])).tools.map(({ name }) => name).sort();

  test("has each call asked about, whatever a rule or an earlier answer allows", async () => {
    answer = () => "allow-tool";
    const { execute } = await start({ tools, vm, approvals: { rules: [{ tools: "*", action: "allow" }], ask } });
    await execute(`await callTool("sign"); await callTool("sign"); await callTool("both")`);
    expect([asked.length, made.length]).toEqual([2, 3]);
  });

  test.each([{}, { runs: false }])("is obeyed under full without approvals, given %j", async (options) => {
    const desk = await start({ tools, vm, ...options });
    expect([(await desk.invoke("sign"))._meta.code, (await desk.invoke("widget")).isError]).toEqual([
      "APPROVAL_UNAVAILABLE",
      true,
    ]);
    expect([await found(desk), made]).toEqual([["both", "sign"], []]);
  });

  test("means nothing under the AgentScript presets without approvals", async () => {
    const desk = await start({ tools });
    await desk.invoke("sign");
    expect([await found(desk), made.length]).toEqual([["both", "sign", "widget"], 1]);
  });
});
