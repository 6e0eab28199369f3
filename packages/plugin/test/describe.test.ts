import { z } from "codecall/host";
import { describe, expect, test } from "vitest";
import { onBothEngines, shared } from "./harness.js";
import { ok, stub } from "./stubs.js";

const echo = (input) => ({ input });

describe("codecall:describe", () => {
  const examples = [..."abcdef"].map((id) => ({ description: id === "a" ? "" : `Order ${id}`, input: { id } }));
  const desk = shared({
    engine: "quickjs",
    maxDefinitions: 3,
    tools: [
      stub("get_order", {
        description: "Read an order",
        inputSchema: { id: z.string() },
        outputSchema: { total: z.number() },
        annotations: { readOnlyHint: true },
        examples,
      }),
    ],
    server: { tools: [stub("ping", { inputSchema: {} })] },
  });

  test("gives the schemas, the annotations and the first five examples", async () => {
    const usage = (description, id) => ({
      description,
      code: `const result = await callTool('get_order', {"id":"${id}"});\nreturn result;`,
    });
    expect(await (await desk()).describe(["get_order"])).toEqual({
      tools: [
        {
          name: "get_order",
          appId: "desk",
          description: "Read an order",
          inputSchema: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
          outputSchema: {
            type: "object",
            properties: { total: { type: "number" } },
            required: ["total"],
            additionalProperties: false,
          },
          annotations: { readOnlyHint: true },
          usageExamples: [usage("Example usage", "a"), ...[..."bcde"].map((id) => usage(`Order ${id}`, id))],
        },
      ],
    });
  });

  test("fills in what a tool lacks, and lists the other names in notFound", async () => {
    expect(await (await desk()).describe(["nope", "server:ping", "codecall:search"])).toEqual({
      tools: [
        {
          name: "ping",
          appId: "unknown",
          description: "Tool: ping",
          inputSchema: { type: "object", properties: {} },
          outputSchema: null,
          usageExamples: [
            { description: "Call ping", code: "const result = await callTool('ping', {});\nreturn result;" },
          ],
        },
      ],
      notFound: ["nope", "codecall:search"],
    });
  });

  test("gives a declaration in place of the schemas on request", async () => {
    const [entry] = (await (await desk()).describe(["get_order"], { format: "typescript" })).tools;
    expect(entry.declaration).toContain("total: number");
    expect(entry).not.toHaveProperty("inputSchema");
  });

  test.each([
    [[], "Too small: expected array to have >=1 items"],
    [["a", "b", "a"], "Duplicate tool names are not allowed: a"],
    [["a", "b", "c", "d"], "Too big: expected array to have <=3 items"],
  ])("refuses %j", async (names, message) => {
    await expect((await desk()).describe(names)).rejects.toMatchObject({
      code: "INVALID_INPUT",
      message: expect.stringContaining(message),
    });
  });
});

const AWKWARD_NAMES = [
  "fetch-order",
  "crm:find",
  "2fa.reset",
  "result.show",
  "it's",
  'say "hi"',
  "a\\b",
  "заявка",
  "x",
];
const SCHEMAS = {
  scalars: { id: z.string().min(12), count: z.int().min(3).max(9), on: z.boolean(), note: z.string().optional() },
  formats: { mail: z.email(), id: z.uuid(), day: z.iso.date(), at: z.iso.datetime(), link: z.url() },
  choices: { kind: z.enum(["a", "b"]), exact: z.literal(7), either: z.union([z.number(), z.null()]) },
  nested: { lines: z.array(z.object({ sku: z.string().regex(/^[A-Z]{3}-\d{2}$/), pair: z.tuple([z.int()]) })).min(2) },
  keys: { constructor: z.string(), "a-b": z.string(), process: z.string() },
  paging: { limit: z.int().max(5000), since: z.iso.date() },
};

onBothEngines("the usage example of a tool", (engine) => {
  const tools = [
    ...AWKWARD_NAMES.map((name) => stub(name, { inputSchema: { id: z.string() } }, echo)),
    ...Object.entries(SCHEMAS).map(([name, inputSchema]) => stub(name, { inputSchema }, echo)),
    stub("own", { examples: [{ description: "Odd text", input: { text: "`${a}` \u2028 '\"\n" } }] }, echo),
    stub("list_orders", {}, () => ({ ids: [1, 2] })),
    stub("get_order", {}, ({ id }) => ({ total: id * 10 })),
  ];

  describe.each(["secure", "full"])("under %s", (preset) => {
    const desk = shared({ engine, tools, vm: { preset } });

    test.each([...AWKWARD_NAMES, ...Object.keys(SCHEMAS), "own"])("runs: %s", async (name) => {
      const { describe, execute } = await desk();
      const [{ code }] = (await describe([name], { format: "json" })).tools[0].usageExamples;
      expect(await execute(code)).toEqual(ok({ input: expect.any(Object) }));
    });

    test("runs: the one in execute's description", async () => {
      const { server, execute } = await desk();
      const { description } = (await server.listTools()).tools.find(({ name }) => name === "codecall:execute")!;
      expect(await execute(/^Example: (.*)$/m.exec(description!)![1])).toEqual(ok([10, 20]));
    });
  });
});
