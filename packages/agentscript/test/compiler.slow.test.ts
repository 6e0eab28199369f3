import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { compile, Compiler } from "#agentscript";
import { expect, onTestFinished, test } from "vitest";
import { AGENTSCRIPT, JAVASCRIPT } from "./run.js";

/** The type stripper's time doubles with each level. */
const ENDLESS = `x=${"<T>(".repeat(40)}`;
const TYPED = "const a: number = 1; return a";

function newCompiler() {
  const compiler = new Compiler();
  onTestFinished(() => compiler.close());
  return compiler;
}

const gaveUp = (code) => ({ kind: "refused", issues: [{ code }] });

test("gives the verdicts of compile, inline and from a worker", async () => {
  const compiler = newCompiler();
  for (const text of ["return 1", TYPED, "const a = ;", "callTool<T>('a')", `/\\p{L}/u`, "mail.send();".repeat(2000)]) {
    for (const options of [AGENTSCRIPT, JAVASCRIPT]) {
      expect(await compiler.compile(text, options)).toEqual(compile(text, options));
    }
  }
});

test("kills an endless text, and serves others meanwhile and after", async () => {
  const compiler = newCompiler();
  const endless = compiler.compile(ENDLESS, JAVASCRIPT);
  const others = Promise.all([compiler.compile(TYPED, JAVASCRIPT), compiler.compile("return 1", JAVASCRIPT)]);
  expect(await others).toMatchObject([{ kind: "ok" }, { kind: "ok" }]);
  expect(await endless).toMatchObject(gaveUp("COMPILER_TIMEOUT"));
  expect((await compiler.compile(TYPED, JAVASCRIPT)).kind).toBe("ok");
});

test("an abort ends a waiting text and a running one", async () => {
  const compiler = newCompiler();
  await compiler.compile(TYPED, JAVASCRIPT);
  const controllers = [new AbortController(), new AbortController()];
  const aborted = controllers.map(({ signal }) => compiler.compile(ENDLESS, JAVASCRIPT, signal));
  const next = compiler.compile(TYPED, JAVASCRIPT);
  for (const controller of controllers.toReversed()) controller.abort();
  aborted.push(compiler.compile(ENDLESS, JAVASCRIPT, AbortSignal.abort()));
  expect(await Promise.all(aborted)).toMatchObject(Array(3).fill(gaveUp("COMPILER_ABORTED")));
  expect((await next).kind).toBe("ok");
});

test("refuses past 10,000 waiting texts, and close answers the rest", async () => {
  const compiler = newCompiler();
  const waiting = Array.from({ length: 10_000 }, () => compiler.compile(ENDLESS, JAVASCRIPT));
  expect(await compiler.compile(TYPED, JAVASCRIPT)).toMatchObject(gaveUp("COMPILER_BUSY"));
  expect((await compiler.compile("return 1", JAVASCRIPT)).kind).toBe("ok");
  await compiler.close();
  waiting.push(compiler.compile(TYPED, JAVASCRIPT));
  expect(await Promise.all(waiting)).toMatchObject(Array(10_001).fill(gaveUp("COMPILER_ABORTED")));
});

test("refuses a text over 5 MiB", async () => {
  const { issues } = await newCompiler().compile(" ".repeat(5 * 1024 * 1024 + 1), JAVASCRIPT);
  expect(issues).toEqual([
    { code: "PRESCANNER_INPUT_TOO_LARGE", line: 1, text: "Input size (5242881) exceeds maximum allowed (5242880)" },
  ]);
});

test("keeps Node alive for a verdict, but not for an idle worker", async () => {
  const source = `import { Compiler } from "#agentscript";
    new Compiler().compile(${JSON.stringify(TYPED)}, ${JSON.stringify(JAVASCRIPT)}).then(({ kind }) => console.log(kind));`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", source], {
    cwd: import.meta.dirname,
    timeout: 30_000,
  });
  expect(stdout).toBe("ok\n");
});
