import { approvalInbox } from "codecall/stores";
import fc from "fast-check";
import { expect, test } from "vitest";
import { READ, start } from "./harness.js";
import { sqliteFile } from "./ledger.js";

/** What a script can do with a result that may be a placeholder. Some of it cannot be noticed, and misleads the plan. */
const USES = [
  "r",
  "r.id",
  "r?.serial",
  "typeof r",
  "r === undefined",
  "r ? 1 : 2",
  "Array.isArray(r)",
  "r && 'then' in r",
  "typeof r?.then",
  "JSON.stringify(r)",
  "`${r}`",
  "({ ...r })",
  "Object.isFrozen(r)",
  "r && (r.mark = 1)",
  "seen.has(r)",
  "(() => { try { return r.id } catch { return 'hidden' } })()",
  "(() => { let id; console.log({ get spy() { id = r?.id; return 1 } }); return id ?? 'blind' })()",
  "await callTool('count')",
  "Date.now()",
  "Math.random()",
  "7",
];
const use = fc.constantFrom(...USES);
const call = fc
  .tuple(fc.constantFrom("pay", "pay", "mail", "secret", "label"), fc.constantFrom("a", "b"), use)
  .map(([tool, id, note]) => `callTool("${tool}", { id: "${id}", note: ${note}, tag: TAG })`);
const { block } = fc.letrec((tie) => ({
  statement: fc.oneof(
    { maxDepth: 2 },
    call.map((each) => `seen.add(r = await ${each});`),
    call.map((each) => `try { r = await ${each} } catch {}`),
    fc.tuple(call, call).map((each) => `[r] = await Promise.allSettled([${each}]); r = r.value;`),
    fc.tuple(call, call).map((each) => `r = await Promise.race([${each}]);`),
    fc.tuple(use, tie("block"), tie("block")).map(([test, yes, no]) => `if (${test}) { ${yes} } else { ${no} }`),
    tie("block").map((body) => `for (const _ of [1, 2]) { ${body} }`),
  ),
  block: fc.array(tie("statement"), { minLength: 1, maxLength: 3 }).map((statements) => statements.join("\n")),
}));
const script = block.map((body) => `let r; const seen = new Set(); ${body} return r`);
const turn = fc.record({
  /** Null leaves the question open. A number's bits are the calls to allow. */
  answer: fc.oneof(fc.constantFrom("allow", "allow", "decline", null), fc.nat(255)),
  edit: fc.option(script, { freq: 2, nil: undefined }).chain((edit) => fc.constantFrom(undefined, edit)),
});

test("no call is sent outside what was approved, whatever a script does with placeholders", async () => {
  const approved: string[] = [];
  const unapproved: string[] = [];
  const totals = { sent: 0, plans: 0, partial: 0 };
  let writes = 0;
  const guarded = (name) => ({
    execute(input) {
      const at = approved.indexOf(`${name} ${JSON.stringify(input)}`);
      if (at < 0) unapproved.push(`${name} ${JSON.stringify(input)}`);
      else approved.splice(at, 1);
      totals.sent++;
      return { id: input.id, serial: writes++ };
    },
  });
  const file = sqliteFile();
  const { codeCall } = await start({
    tools: {
      pay: guarded("pay"),
      mail: guarded("mail"),
      secret: { ...READ, ...guarded("secret") },
      label: { execute: () => void writes++ },
      count: { ...READ, execute: () => writes },
    },
    runs: { store: file() },
    approvals: {
      rules: [
        { tools: "label", action: "allow" },
        { tools: "secret", action: "ask" },
      ],
      require: "writes",
      via: ["console"],
      waitMs: 0,
    },
  });
  const inbox = approvalInbox(file());
  let tag = 0;

  const property = fc.asyncProperty(script, fc.array(turn, { minLength: 2, maxLength: 4 }), async (first, turns) => {
    approved.length = unapproved.length = writes = 0;
    tag++;
    const execute = (text, more) => codeCall.execute({ script: text?.replaceAll("TAG", tag), ...more });
    await execute(first, { dryRun: true });
    expect(writes).toBe(0);
    let { runId } = await execute(first, {});
    for (const { answer, edit } of turns) {
      if (!runId) break;
      const open = (await inbox.list()).find((each) => each.runId === runId);
      const question = open && answer !== null ? await inbox.get(open.id) : undefined;
      if (question) {
        const allows = (index) => answer === "allow" || (typeof answer === "number" && (answer >> index) & 1);
        const chosen = question.calls.flatMap((_, index) => (allows(index) ? [index] : []));
        expect(await inbox.answer(question.id, typeof answer === "number" ? chosen : answer!)).toBe("recorded");
        approved.push(...chosen.map((index) => `${question.calls[index].tool} ${question.calls[index].input}`));
        totals[question.partial ? "partial" : "plans"]++;
      }
      ({ runId } = await execute(edit, { resume: runId }));
    }
    expect(unapproved).toEqual([]);
  });
  await fc.assert(property, { seed: Number(process.env.SEED ?? 18), numRuns: Number(process.env.RUNS ?? 80) });
  expect(Math.min(...Object.values(totals))).toBeGreaterThan(20);
});
