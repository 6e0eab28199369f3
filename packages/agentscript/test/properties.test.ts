import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import { compile } from "#agentscript";
import fc from "fast-check";
import { expect, test } from "vitest";
import { AGENTSCRIPT, JAVASCRIPT, programOf, realm } from "./run.js";

const seed = Number(process.env.SEED ?? 20_260_101);
const scale = Number(process.env.RUNS ?? 1);
const sidecar = { extractionThreshold: 1000, allowComposites: false };
const EXACT = { ...JAVASCRIPT, callWrapper: false, types: "never" };
const MODES = [AGENTSCRIPT, JAVASCRIPT, EXACT, { ...AGENTSCRIPT, sidecar }, { ...JAVASCRIPT, sidecar }];
const AsyncFunction = (async () => {}).constructor;

/** Fills each `#` of a template with the next part. A `~` is a space or a line break. */
const form = (template, ...parts) =>
  fc.tuple(fc.constantFrom(" ", "\n"), ...parts).map(([gap, ...texts]) => {
    return template.replaceAll("~", gap).replaceAll("#", () => texts.shift());
  });

const { program } = fc.letrec((tie) => {
  const [e, s] = [tie("expression"), tie("statement")];
  const operator = fc.constantFrom(..."+ + - * ** % < == !== && || ?? & >>> ,".split(" "));
  return {
    expression: fc.oneof(
      { maxDepth: 3, depthSize: "medium" },
      fc.constantFrom("a", "b", "1", "0", "'k'", "null", "o", "xs", "a++", "--b", "o.k", "`x\ny`", "void 0"),
      form("((#) #~(#))", e, operator, e),
      form("(# + #~+ #)", e, e, e),
      form("(#(#))", fc.constantFrom("-", "+", "!", "typeof ", "- -"), e),
      form("(#~? #~: #)", e, e, e),
      form("(# # #)", fc.constantFrom("a", "o.k", "xs[b]"), fc.constantFrom("=", "+=", "??="), e),
      form("(#)~#[#]", e, fc.constantFrom("", "?.", "?."), e),
      form("((#)?.k)~.length", e),
      form("[#,~, ...xs]", e),
      form("({ k:~#, [#]: b, a })", e, e),
      form("`a${~#}b`", e),
      form("((p = #) =>~#)()", e, e),
      form("(() => ({ k: a } = #))()", e),
      form("(# in o)", e),
      form("Object~.keys(#)", e),
      form("new (class { k = # })()", e),
    ),
    statement: fc.oneof(
      { maxDepth: 3, depthSize: "medium" },
      form("#;", e),
      form("log.push(String(#))\n;", e),
      form("if (#)~# else~#", e, s, s),
      form("if (#) #", e, s),
      form("{ let a = b;~# # }", s, s),
      form("for (const c of [1, #])~#", e, s),
      form("for (let i = 0;~i < 2; i++) { # if (#) continue; # }", s, e, s),
      form("try { # }~catch (error) { # } finally { # }", s, s, s),
      form("try { # throw (~#) } catch {}", s, e),
      form("switch (#) { case 1:~# break; default: # }", e, s, s),
    ),
    program: fc
      .array(s, { minLength: 1, maxLength: 4 })
      .map((body) => `var a = 1, b = 2, o = { k: 3 }, xs = [4, 5], log = [];\n${body.join("\n")}`),
  };
});

const outcome = (running) =>
  running.then(
    (value) => ({ value }),
    (error) => ({ threw: error.name }),
  );

test("a rewritten script gives the same value as the original", async () => {
  const realms = { agentscript: realm("agentscript"), javascript: realm("javascript") };
  const { evaluate } = realms.javascript;
  let finished = 0;
  await fc.assert(
    fc.asyncProperty(program, async (body) => {
      const original = await outcome(evaluate(`${body}\n;return [a, b, o, xs, log]`));
      if ("value" in original) finished++;
      for (const options of MODES) {
        const { code } = programOf(`${body}\n;[a, b, o, xs, log]`, options);
        expect(await outcome(realms[options.dialect].evaluate(code))).toEqual(original);
        expect(code.split("\n")).toHaveLength(body.split("\n").length + 1);
      }
    }),
    { seed, numRuns: 80 * scale },
  );
  expect(finished).toBeGreaterThan(20);
});

test("without callWrapper, a script's value is the one that eval gives", async () => {
  const { evaluate } = realm("javascript");
  await fc.assert(
    fc.asyncProperty(program, async (body) => {
      const original = await outcome((async () => structuredClone(runInNewContext(body)))());
      expect(await outcome(evaluate(programOf(body, EXACT).code))).toEqual(original);
    }),
    { seed, numRuns: 120 * scale },
  );
});

const written = readFileSync(new URL("fixtures/model-scripts.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((row) => JSON.parse(row).script);

const token = fc.constantFrom(
  ...`async function main ( ) { } [ ] => export default import return a . ?. , ; : = + += < > \` \${ ' \\ / /* //
    \`\`\` callTool module.exports require class for of if else try catch new 1 ... as enum #! \0`.split(/\s+/),
  "\n",
  "\u2028",
  "main()",
  "()",
  "{}",
);

const anyText = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.array(token, { maxLength: 12 }).map((tokens) => tokens.join(" ")),
  fc.tuple(fc.constantFrom(...written), fc.nat(700), fc.nat(20), token).map(([text, at, length, inserted]) => {
    return text.slice(0, at) + inserted + text.slice(at + length);
  }),
);

test("any text gets a verdict, and an accepted one is a function body", () => {
  const kinds = new Set();
  fc.assert(
    fc.property(anyText, fc.constantFrom(...MODES), (text, options) => {
      const verdict = compile(text, options);
      kinds.add(verdict.kind);
      // The parser can know letters that are newer than this Node, so those are left out of the second claim.
      if (verdict.kind === "ok") AsyncFunction(verdict.program.code.replace(/[^ -~\s]/gu, "x"));
      else if (verdict.kind === "syntax")
        expect(verdict.line).toBeLessThanOrEqual(text.split(/[\r\n\u2028\u2029]/).length);
      else expect(verdict.message).not.toContain("COMPILER_FAILED");
    }),
    { seed, numRuns: 1500 * scale },
  );
  expect([...kinds].sort()).toEqual(["ok", "refused", "syntax"]);
});
