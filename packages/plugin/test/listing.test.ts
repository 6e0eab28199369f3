import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test } from "vitest";
import { shared, start } from "./harness.js";
import { META_TOOLS, appOf, namesOf, stub } from "./stubs.js";

const engine = "quickjs";
const listingOf = async ({ server }) => {
  const { tools } = await server.listTools();
  return Object.fromEntries(tools.map((tool) => [tool.name.slice("codecall:".length), tool]));
};

const SECURE_NAMES = "require, process, fetch, setTimeout, setInterval, setImmediate, global, globalThis";
const PRESETS = [
  ["locked_down", "10000 iterations per loop, 2s timeout, 2000 tool calls", "for-of loops only", SECURE_NAMES],
  ["secure", "10000 iterations per loop, 3.5s timeout, 5000 tool calls", "for-of loops only", SECURE_NAMES],
  ["balanced", "10000 iterations per loop, 5s timeout, 10000 tool calls", "and for(;;)", "require, process, fetch"],
  ["experimental", "10000 iterations per loop, 10s timeout, 20000 tool calls", "and for(;;)", "require, process"],
  ["full", "10s timeout, 120s with waiting, 5000 tool calls, 24000 characters of result", "Any JavaScript", undefined],
  ["metered", "15s timeout, 20 tool calls, 60 calls a minute", "Any JavaScript", undefined],
];

describe.each(PRESETS)("the listing under %s", (preset, limits, language, refused) => {
  const desk = shared({ engine, vm: { preset } });

  const [tools, tokens] = refused ? [6, 1500] : [4, 800];
  test(`has ${tools} tools in under ${tokens} tokens`, async () => {
    const listing = await (await desk()).server.listTools();
    expect(namesOf(listing.tools)).toEqual(META_TOOLS.slice(0, tools));
    expect(encode(JSON.stringify(listing)).length).toBeLessThan(tokens);
  });

  test("states the preset's limits, loops and refused names", async () => {
    const lines = (await listingOf(await desk())).execute.description.split("\n");
    expect(lines.at(-1)).toBe(`LIMITS: ${limits}`);
    expect(lines.join()).toContain(language);
    expect(lines.find((line) => line.startsWith("Refused"))).toBe(
      refused && `Refused: eval, Function, AsyncFunction, ${refused}.`,
    );
  });

  test("has input schemas that every client accepts", async () => {
    const check = (schema) => {
      expect(schema.type).toMatch(/^(object|array|string|number|integer|boolean)$/);
      expect(JSON.stringify(schema)).not.toMatch(/"(\$ref|anyOf|oneOf|allOf)"/);
      if (schema.type === "array") check(schema.items);
      Object.values(schema.properties ?? {}).forEach(check);
    };
    for (const { inputSchema } of (await (await desk()).server.listTools()).tools) check(inputSchema);
  });

  if (preset !== "secure") return;

  test("gives the bounds of each input", async () => {
    const { search, searchSkills, searchKnowledge, describe, execute, invoke } = await listingOf(await desk());
    const queries = { minItems: 1, maxItems: 10, items: { minLength: 2, maxLength: 256 } };
    const minRelevanceScore = { default: 0.1, minimum: 0, maximum: 1 };
    expect(search.inputSchema).toMatchObject({
      required: ["queries"],
      properties: {
        queries,
        minRelevanceScore,
        topK: { type: "integer", default: 8, minimum: 1, maximum: 50 },
        appIds: { maxItems: 10 },
        excludeToolNames: { maxItems: 50 },
      },
    });
    for (const { inputSchema } of [searchSkills, searchKnowledge]) {
      expect(inputSchema.properties).toMatchObject({
        queries,
        minRelevanceScore,
        topK: { default: 5, maximum: 50 },
        tags: { maxItems: 16, items: { minLength: 1, maxLength: 64 } },
        excludeSkillNames: { maxItems: 50 },
      });
    }
    expect(describe.inputSchema).toMatchObject({ required: ["toolNames"], properties: { toolNames: { minItems: 1 } } });
    expect(Object.keys(describe.inputSchema.properties)).toEqual(["toolNames", "format"]);
    expect(invoke.inputSchema.required).toEqual(["tool", "input"]);
    expect(execute.inputSchema.required).toEqual(["script"]);
    expect(Object.keys(execute.inputSchema.properties)).toEqual(["script", "allowedTools"]);
    expect(execute.inputSchema.properties.script).toEqual({ type: "string", minLength: 23, maxLength: 102_400 });
  });

  test("marks the four that only read, and gives all but invoke an output schema", async () => {
    const listing = await listingOf(await desk());
    const having = (has) => Object.keys(listing).filter((name) => has(listing[name]));
    expect(having(({ annotations }) => annotations?.readOnlyHint && annotations.openWorldHint)).toEqual([
      "search",
      "describe",
      "searchSkills",
      "searchKnowledge",
    ]);
    expect(having(({ outputSchema }) => !outputSchema)).toEqual(["invoke"]);
    expect(listing.execute.outputSchema.properties.status.enum).toEqual([
      "ok",
      "syntax_error",
      "illegal_access",
      "tool_error",
      "runtime_error",
      "timeout",
      "planned",
    ]);
  });

  test("explains the flow, and where a skill is read", async () => {
    const { search, searchKnowledge, execute } = await listingOf(await desk());
    expect(search.description).toContain("top 8 per query that score 0.1 or more");
    expect(search.description).toContain("codecall:describe, then codecall:invoke or codecall:execute");
    expect(searchKnowledge.description).toContain("skill://<name>/SKILL.md");
    expect(execute.description).toContain("over 31 calls of one tool");
  });
});

test("the descriptions follow the options, and stay under 1,500 tokens with runs and approvals on", async () => {
  const vm = {
    timeoutMs: 250,
    maxSteps: 7,
    allowLoops: true,
    disabledBuiltins: [],
    disabledGlobals: ["JSON"],
    patterns: { default: "audit", rules: { DELETE_AFTER_ACCESS: "block" } },
  };
  const { search, execute } = await listingOf(await start({ engine, topK: 60, vm }));
  expect(search.description).toContain("top 60 per query");
  expect(search.inputSchema.properties.topK).toMatchObject({ default: 60, maximum: 60 });
  expect(execute.description).toContain("for-of and for(;;) loops");
  expect(execute.description).toContain("Refused: JSON.\nThese stop a script: a read, then a delete.");
  expect(execute.description).toContain("LIMITS: 10000 iterations per loop, 0.25s timeout, 7 tool calls");

  const { server } = await start({ engine, runs: true, approvals: { require: "writes" } });
  expect(encode(JSON.stringify(await server.listTools())).length).toBeLessThan(1500);
});

describe('toolNames: "portable"', () => {
  const long = `reports.${"quarterly_".repeat(7)}total`;
  const desk = shared({
    engine,
    toolNames: "portable",
    mode: "metadata_driven",
    tools: [
      ...["mail.send", "a.b", "a_b", "заявка", long, "status"].map((name) => stub(name)),
      stub("agent.only", { availableWhen: { surface: ["agent"] } }),
    ],
    server: { apps: [appOf("billing", { tools: [stub("status", {}, () => ({ ran: "billing" }))] })] },
  });

  test("lists every tool under a name that model APIs accept, and each reaches its own tool", async () => {
    const { listed, server } = await desk();
    const names = await listed();
    expect(names.filter((name) => !/^[a-zA-Z0-9_-]{1,64}$/.test(name))).toEqual([]);
    expect(names.filter((name) => name.startsWith("codecall"))).toEqual(META_TOOLS.map((n) => n.replace(":", "_")));
    const own = names.filter((name) => !name.startsWith("codecall"));
    expect(own).toEqual(expect.arrayContaining(["mail_send", "a_b", "desk_status", "billing_status"]));
    const results = await Promise.all(own.map((name) => server.callTool(name)));
    expect(results.map((result: any) => result.structuredContent.ran)).toEqual([
      "mail.send",
      "a.b",
      "a_b",
      "заявка",
      long,
      "status",
      "billing",
    ]);
  });

  test("keeps the original spellings callable", async () => {
    const { server } = await desk();
    expect((await server.callTool("mail.send")).structuredContent).toEqual({ ran: "mail.send" });
    for (const name of ["codecall:invoke", "codecall_invoke"]) {
      expect((await server.callTool(name, { tool: "a.b", input: {} })).structuredContent).toEqual({ ran: "a.b" });
    }
  });

  test("lets invoke and describe take a listed spelling", async () => {
    const { invoke, describe } = await desk();
    expect((await invoke("mail_send")).structuredContent).toEqual({ ran: "mail.send" });
    expect(namesOf((await describe(["mail_send", "a_b"])).tools)).toEqual(["mail.send", "a_b"]);
  });

  test("names the meta-tools by their listed names in descriptions and refusals", async () => {
    const { server, invoke } = await desk();
    expect(JSON.stringify(await server.listTools())).not.toContain("codecall:");
    expect((await invoke("nope")).content[0].text).toBe(
      'Tool "nope" is not available. Use codecall_search to discover available tools.',
    );
  });

  test("does not give away the real name of a tool that the client cannot reach", async () => {
    await expect((await desk()).server.callTool("agent_only")).rejects.toThrow('Tool "agent_only" not found');
  });
});
