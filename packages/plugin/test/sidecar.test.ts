import { describe, expect, test } from "vitest";
import { onBothEngines, shared, start } from "./harness.js";
import { ok, runtimeError, stub } from "./stubs.js";

const HANDLE = expect.stringMatching(/^__REF_[\da-f-]{36}__$/);
const tools = [
  stub("measure", {}, ({ texts }) => ({ lengths: texts.map((text) => text.length) })),
  stub("page", {}, ({ length }) => ({ content: [{ type: "text", text: "x".repeat(length) }] })),
  stub("record", {}, ({ length }) => ({ text: "x".repeat(length) })),
];
const literal = (length, letter = "x") => `"${letter.repeat(length)}"`;
const measure = (...texts) => `return (await callTool("measure", { texts: [${texts}] })).lengths;`;

onBothEngines("the sidecar", (engine) => {
  describe("with small limits", () => {
    const sidecar = {
      enabled: true,
      extractionThreshold: 50,
      maxReferenceSize: 1000,
      maxTotalSize: 1500,
      maxResolvedSize: 2000,
    };
    const desk = shared({ engine, tools, sidecar });
    const run = async (script) => (await desk()).execute(script);

    test("a literal at the threshold is a handle, which expands in a tool's input alone", async () => {
      expect(await run(`return [${literal(49)}.length, ${literal(50)}];`)).toEqual(ok([49, HANDLE]));
      expect(await run(measure(literal(50), literal(1000)))).toEqual(ok([50, 1000]));
    });

    test("so is a result that is itself a string, if there is room for it", async () => {
      const page = (length) => `await callTool("page", { length: ${length} })`;
      const script = `return [${page(50)}, (${page(1001)}).length, (await callTool("record", { length: 60 })).text.length];`;
      expect(await run(script)).toEqual(ok([HANDLE, 1001, 60]));
      expect(await run(measure(page(700)))).toEqual(ok([700]));
    });

    test("a handle lasts one script", async () => {
      const { result } = await run(`return ${literal(50)};`);
      expect(await run(measure(`"${result}"`))).toEqual(runtimeError(`Unknown reference: ${result}`));
    });

    test.each([
      ["Reference size 1001 bytes exceeds maximum 1000 bytes", measure(literal(1001))],
      ["Total sidecar size would exceed maximum: 1600 > 1500", measure(literal(800), literal(800, "y"))],
      [
        "Arguments would exceed maximum resolved size when references are expanded.",
        `const a = ${literal(700)}; ${measure("a", "a", "a")}`,
      ],
      ["Cannot concatenate reference IDs", `const a = ${literal(50)}; ${measure("a + '!'")}`],
      ["Cannot concatenate reference IDs", `const a = ${literal(50)}; ${measure("[a, a].join()")}`],
    ])("%s", async (message, script) => {
      expect(await run(script)).toMatchObject({
        status: "runtime_error",
        error: { message: expect.stringContaining(message) },
      });
    });
  });

  test("lifts the limit on a script's length, and joins handles with allowComposites", async () => {
    const { execute } = await start({ engine, tools, sidecar: { enabled: true, allowComposites: true } });
    expect(await execute(`const a = ${literal(70_000)}; ${measure("`<${a}>`", "a + a")}`)).toEqual(
      ok([70_002, 140_000]),
    );
    await expect(execute(`return ${literal(102_400)};`)).rejects.toMatchObject({ code: "INVALID_INPUT" });
  });

  test("while it is off, maxScriptLengthWhenDisabled sets that limit, and a literal stays a string", async () => {
    const { execute } = await start({ engine, sidecar: { maxScriptLengthWhenDisabled: 80_000 } });
    expect(await execute(`return ${literal(70_000)}.length;`)).toEqual(ok(70_000));
    expect((await execute(`return ${literal(80_000)};`)).error.message).toContain(
      "maximum allowed length (80000 characters)",
    );
  });
});
