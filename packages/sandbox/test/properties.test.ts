import { createSandbox } from "#sandbox";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { describeEngine, describeEngines, job, read } from "./harness.js";

const awkward = fc.constantFrom("\0", "\ufeff", "\ufffd", "\ud800", "\udfff", "😀", "é", "\u2028", '"', "\\", " ");
const text = fc.string({ unit: fc.oneof(awkward, fc.nat(0xffff).map(String.fromCharCode)) });

describeEngines("values", ({ outcome, run }) => {
  test("any string crosses unchanged, by every route", async () => {
    const code = `const text = input();
      note(JSON.stringify(text));
      note(text);
      finish(callSync(text, await call(text, text)))`;
    const property = fc.asyncProperty(text, async (data) => {
      const seen: string[] = [];
      const host = {
        notice: (_, note) => seen.push(note),
        request: (op, payload, reply) => (seen.push(op), reply(payload)),
      };
      expect(await outcome(code, { data, host })).toEqual({ kind: "finished", text: data });
      expect([JSON.parse(seen.shift()!), ...seen]).toEqual([data, data, data, data]);
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test("any JSON value crosses unchanged", async () => {
    const values = fc.sample(fc.jsonValue({ stringUnit: fc.oneof(awkward, fc.constant("__proto__")) }), {
      seed: 2,
      numRuns: 500,
    });
    const data = JSON.stringify(values);
    const code = "finish(JSON.stringify(JSON.parse(await call('x', JSON.stringify(JSON.parse(input()))))))";
    expect(await outcome(code, { data })).toEqual({ kind: "finished", text: data });
  });

  test("any character may stand in the script's own text", async () => {
    expect(await run("return ['\0', '\ud800€', '\udc00', '😀'] // \ud800€")).toEqual({
      value: ["\0", "\ud800€", "\udc00", "😀"],
    });
  });
});

const { expression } = fc.letrec((tie) => {
  const part = tie("expression");
  const fill = (...templates: string[]) =>
    fc
      .tuple(fc.constantFrom(...templates), part, part)
      .map(([form, a, b]) => form.replace(/A|B/g, (slot) => `(${slot === "A" ? a : b})`));
  return {
    expression: fc.oneof(
      { maxDepth: 4, depthSize: "medium" },
      fc.oneof(
        fc.jsonValue({ maxDepth: 1 }).map((value) => JSON.stringify(value)),
        fc.constantFrom("undefined", "NaN", "-0", "3", "'7'"),
      ),
      fill("A + B", "A - B", "A * B", "A / B", "A % B", "A < B", "A == B", "A >>> B", "A ?? B", "A && B", "typeof A"),
      fill(
        "[A, B].flat().sort()",
        "[...A, B]",
        "({ ...Object(A), b: B })",
        "A[B]",
        "A?.length",
        "`${A}|${B}`.split('').reverse()",
      ),
      fill("Object.entries(A)", "new Set([A, B]).size", "structuredClone(A)", "parseFloat(A)", "encodeURIComponent(A)"),
      fill("await call('x', String(A))", "await Promise.all([A, B])", "callSync('x', JSON.stringify([A, B]))"),
    ),
  };
});

describeEngine("isolated-vm", "agreement with QuickJS", ({ run }) => {
  test("both engines give a script the same value, or the same kind of error", async () => {
    const quickJs = await createSandbox({ engine: "quickjs", maxActive: 1, maxQueued: 0 });
    onTestFinished(() => quickJs.close());
    const property = fc.asyncProperty(fc.array(expression, { minLength: 10 }), async (expressions) => {
      const attempts = expressions.map((source) => `await (async () => (${source}))().catch((error) => error.name)`);
      const code = `return [${attempts}]`;
      const [ours, theirs] = await Promise.all([run(code), quickJs.run(job(code)).then(read)]);
      expect(ours.value).toHaveLength(expressions.length);
      expect(theirs).toEqual(ours);
    });
    await fc.assert(property, { seed: 3, numRuns: 40 });
  });
});
