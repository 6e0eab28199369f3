import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { shared } from "./harness.js";
import { answering, image, text } from "./results.js";

const { source, state, answer } = answering();
const engine = shared({ sources: [source] });
const run = async (result, script = "return s.read()", input = {}, request?) => {
  answer(result);
  return (await engine()).execute(script, input, request);
};

describe("what a result gives a script", () => {
  test.each([
    ["several JSON texts", ['{"id":1}', '{"id":2}', '{"id":3}'], [{ id: 1 }, { id: 2 }, { id: 3 }]],
    ["several texts, not all JSON", ["Found:", '{"id":1}'], 'Found:\n{"id":1}'],
    ["a whole number", ["42"], 42],
    ["a whole number as Python writes it", ["42.0"], 42],
    ["a number and a line break", ["-1.5\n"], -1.5],
    ["a version", ["1.10"], "1.10"],
    ["a short hash", ["12e345"], "12e345"],
    ["a short hash that is finite", ["1234e56"], "1234e56"],
    ["a code with a leading zero", ["007"], "007"],
    ["versions in a list", ["1.9", "1.10"], [1.9, "1.10"]],
    ["the largest safe integer", ['{"id":9007199254740991}'], { id: 9007199254740991 }],
    ["a large number that keeps its digits", ['{"wei":1000000000000000000}'], { wei: 1e18 }],
    ["a long fraction", ['{"p":0.12345678901234568}'], { p: 0.12345678901234568 }],
    ["digits inside a string", ['{"s":"a \\" 9007199254740993"}'], { s: 'a " 9007199254740993' }],
    ["a text that would be JSON only if quoted", ["{9007199254740993:1}"], "{9007199254740993:1}"],
  ])("%s", async (_, texts, value) => {
    expect(await run(texts.map(text))).toEqual({ status: "ok", result: value });
  });

  test.each([
    ["9007199254740993", "9007199254740993"],
    ["[9007199254740992, -9007199254740993, 7]", ["9007199254740992", "-9007199254740993", 7]],
    ['{"n": 1e999}', { n: "1e999" }],
  ])("%s keeps its digits, and the result says why it is a string", async (given, value) => {
    expect(await run([text(given)])).toEqual({
      status: "ok",
      result: value,
      hint: expect.stringContaining('came as strings from "s.read"'),
    });
  });

  test("the AgentScript presets read the first text alone", async () => {
    answer(["1.10", "2"].map(text));
    const { execute } = await secure();
    expect(await execute("return await callTool('s.read', {});")).toEqual({ status: "ok", result: 1.1 });
  });
  const secure = shared({ sources: [source], vm: { preset: "secure" } });

  test("describe learns the shape of all the blocks, and the form of a text", async () => {
    const { codeCall } = await engine();
    const observed = async (caller, blocks) => {
      await run(blocks.map(text), undefined, {}, { caller });
      return (await codeCall.describe({ toolNames: ["s.read"], format: "json" }, { caller })).tools[0].observedOutput;
    };
    expect(await observed("ann", ['{"id":1}', '{"id":2}'])).toBe("{ id: number }[]");
    expect(await observed("bob", ["[{'a': None}]"])).toBe("string /* Python literal */");
    expect(await observed("bob", ["a,b\n1,2"])).toBe("string /* Python literal or CSV */");
  });
});

describe("what the value leaves out", () => {
  const link = { type: "resource_link", uri: "file:///a.txt", name: "a.txt" };

  test.each([
    ["an image after its caption", [text("A chart"), image], [{ type: "image", mimeType: "image/png" }]],
    ["a link", [text("One file"), link], [link]],
    [
      "prose beside metadata",
      { content: [text("The body")], structuredContent: { rev: 3 } },
      [{ type: "text", text: "The body" }],
    ],
    ["a field of the server's own", { content: [text("a")], next: "b" }, [{ type: "field", name: "next" }]],
  ])("%s is named", async (_, result, parts) => {
    expect(await run(result, "await s.read(); return 1")).toEqual({
      status: "ok",
      result: 1,
      omitted: [{ tool: "s.read", count: 1, parts }],
      hint: expect.stringContaining("{ raw: true }"),
    });
    expect(await run(result, "await s.read({}, { raw: true }); return 1")).toEqual({ status: "ok", result: 1 });
  });

  test.each([
    ["its JSON, in another order", ['{\n "b": 2, "a": 1\n}'], { a: 1, b: 2 }],
    ["a wrapped text", ["hi there"], { result: "hi there" }],
    ["a wrapped list", ['{"id": 1}', '{"id": 2}'], { result: [{ id: 1 }, { id: 2 }] }],
    ["a wrapped constant of Python's", ["True"], { result: true }],
    ["an empty text", [""], { ok: true }],
  ])("%s is only a copy of the structured content", async (_, texts, structuredContent) => {
    expect(await run({ content: texts.map(text), structuredContent })).toEqual({
      status: "ok",
      result: structuredContent,
    });
  });

  test("a write's image can be had without writing again", async () => {
    const first = await run([text("Saved"), image], "return s.write()");
    expect(first.hint).toContain("`resume`");
    const again = await run([], "return (await s.write({}, { raw: true })).content[1]", { resume: first.runId });
    expect([again.content, state.received]).toEqual([[image], []]);
  });

  test("whatever a result holds is in the value, or is said to be left out", async () => {
    // Each part holds a mark of its own, which must show in the value or be counted as omitted.
    const forms: Record<string, (mark: string) => object> = {
      prose: (mark) => text(`see ${mark} here`),
      json: (mark) => text({ mark }),
      integer: (mark) => text(`{"id": ${mark}}`),
      bare: (mark) => text(mark),
      version: (mark) => text(`1.${mark}0`),
      image: (mark) => ({ ...image, data: btoa(mark), mimeType: `image/${mark}` }),
      link: (mark) => ({ type: "resource_link", uri: `x:${mark}`, name: "x" }),
      resource: (mark) => ({ type: "resource", resource: { uri: "x:y", text: mark } }),
    };
    const parts = fc.array(fc.tuple(fc.constantFrom(...Object.keys(forms)), fc.boolean()), { maxLength: 6 });
    const property = fc.asyncProperty(
      parts,
      fc.boolean(),
      fc.bigInt(2n ** 53n, 2n ** 70n),
      async (chosen, structured, first) => {
        const marks = chosen.map((_, index) => `${first + BigInt(index)}`);
        const content = chosen.map(([form], index) => forms[form](marks[index]));
        const copies = content.filter((_, index) => chosen[index][1]).map((block: any) => block.text ?? block);
        const result = { content, ...(structured && { structuredContent: { copies } }) };
        const { status, result: seen, omitted = [] } = await run(result, "return JSON.stringify(await s.read()) ?? ''");
        const missing = marks.filter((mark) => !seen.includes(mark));
        expect([status, omitted[0]?.count ?? 0]).toEqual(["ok", missing.length]);
      },
    );
    await fc.assert(property, { seed: 16, numRuns: 200 });
  });
});

describe("a long integer that has been rounded", () => {
  const read = [text("The id is 9007199254740993.")];
  const asCaller = (caller, script) => run(read, script, {}, { caller });

  test.each([
    ["by Number", "const id = Number((await s.read()).match(/\\d+/)[0]); await s.write({ id })"],
    ["by JSON.parse", 'await s.write(JSON.parse(`{"ids":[${(await s.read()).match(/\\d+/)}]}`))'],
    ["and put into a string", "await s.write({ sql: `where id = ${Number((await s.read()).match(/\\d+/)[0])}` })"],
    ["and made a BigInt", "await s.write({ id: BigInt(Number((await s.read()).match(/\\d+/)[0])) })"],
    ["in the script's text", "await s.write({ id: 9007199254740993 })"],
  ])("%s is sent to no tool", async (caller, script) => {
    expect(await asCaller(caller, script)).toMatchObject({
      status: "tool_error",
      error: {
        code: "INEXACT_NUMBER",
        message: expect.stringContaining("9007199254740992, which is 9007199254740993"),
      },
      writes: [{ status: "failed", code: "INEXACT_NUMBER" }],
    });
    expect(state.received.filter(([name]) => name === "s.write")).toEqual([]);
  });

  test.each([
    ["as a number", "4611686018427387906 4611686018427387926", "id", "4611686018427388000"],
    ["in a string", "4611686018427387906 4611686018427387926", "`${id}`", "4611686018427388000"],
    ["beside an exact one", "9007199254740992 9007199254740993", "id", "9007199254740992"],
  ])("%s is not traced to one id when it may be another", async (caller, ids, sent, written) => {
    const script = `const id = Number((await s.read()).match(/\\d+/)[0]); await s.write({ id: ${sent} })`;
    const { error } = await run([text(`Ids: ${ids}`)], script, {}, { caller });
    expect(error.message).toContain(`holds ${written}, which several different integers round to.`);
  });

  test("on its way from a client is refused for the caller who was given the digits", async () => {
    const { invoke } = await engine();
    answer(read);
    await invoke("s.read", {}, { caller: "cy" });
    const id = 9007199254740992;
    expect((await invoke("s.write", { id }, { caller: "cy" })).error).toMatchObject({
      code: "INEXACT_NUMBER",
      effect: "none",
    });
    expect((await asCaller("cy", `await s.write({ id: ${id} })`)).error.code).toBe("INEXACT_NUMBER");
  });

  test("may be any long number from a client, unless a tool gave it or it is a round one", async () => {
    const { invoke } = await engine();
    const codeOf = async (id) => (await invoke("s.write", { id }, { caller: "di" })).error?.code;
    answer([text('{"id":9007199254740994}')]);
    await invoke("s.read", {}, { caller: "di" });
    const ids = [6666666666666667000, "6666666666666666667", 9007199254740994, 1798214400123000000];
    expect(await Promise.all(ids.map(codeOf))).toEqual(["INEXACT_NUMBER", undefined, undefined, undefined]);
  });

  test("is not taken for a neighbour that is an id too, and the ids of several texts have one type", async () => {
    const texts = ['{"id":9007199254740993}', '{"id":9007199254740992}'].map(text);
    const script =
      "for (const row of await s.read()) await s.write(row); await s.write({ id: Number('9007199254740993') })";
    expect(
      (await run(texts, script, {}, { caller: "fay" })).writes.map(({ input, status }) => [input.id, status]),
    ).toEqual([
      ["9007199254740993", "done"],
      ["9007199254740992", "done"],
      [9007199254740992, "failed"],
    ]);
    const structuredContent = { result: [{ id: "9007199254740993" }, { id: "9007199254740992" }] };
    expect(await run({ content: texts, structuredContent })).not.toHaveProperty("omitted");
  });

  test("is named if the script stores it, and is known again from what it loads", async () => {
    expect((await asCaller("gus", "store('id', Number((await s.read()).match(/\\d+/)[0])); return 1")).hint).toContain(
      "rounded",
    );
    await asCaller("hal", "store('text', '[77777777' + '77777777777]')");
    expect((await asCaller("hal", "await s.write({ id: JSON.parse(load('text'))[0] })")).error.code).toBe(
      "INEXACT_NUMBER",
    );
  });

  test("is named if the script returns it, and other large numbers pass", async () => {
    const returned = await asCaller("ed", "return Number((await s.read()).match(/\\d+/)[0])");
    expect(returned.hint).toContain("9007199254740992, which is 9007199254740993 rounded");
    expect(await asCaller("ed", "await s.write({ ns: 1.7e18, mass: 6e24 }); return 1")).toEqual({
      status: "ok",
      result: 1,
    });
  });
});

test.each([
  [
    "return { total: (await s.read()) * 2 }",
    'NaN at result.total became null. "s.read" gives { value }, so read its .value.',
  ],
  ["return [1 / 0]", "Infinity at result.0 became null."],
  ["return { at: new Date('soon') }", "An invalid date at result.at became null."],
  [
    "await s.write({ price: NaN }); return 1",
    'NaN at input.price for "s.write" became null. "s.write" gives { value }, so read its .value.',
  ],
])("%s says what became null", async (script, hint) => {
  const result = { content: [text({ value: 449 })], structuredContent: { value: 449 } };
  expect(await run(result, script)).toMatchObject({ status: "ok", hint });
});
