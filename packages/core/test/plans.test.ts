import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { onBothEngines } from "../../plugin/test/harness.js";
import { READ, shared, start } from "./harness.js";
import { ledger, payAll } from "./ledger.js";

const { tools: own, effects, reads, files, faults, reset } = ledger();
const sent: any[] = [];
const tools = {
  ...own,
  "s.label": { annotations: { destructiveHint: false }, execute: ({ id }) => void effects.push(`label ${id}`) },
  "s.refund": {
    inputSchema: z.object({ id: z.string(), cents: z.number().default(500), at: z.any().optional() }),
    execute: (input) => void sent.push(input),
  },
  "s.list": { ...READ, execute: ({ count }) => Array.from({ length: count }, (_, index) => `f${index}`) },
};
const questions: any[] = [];
let answer;
const ask = (question) => (questions.push({ ...question, before: [...effects] }), answer(question));
const askedIds = () => questions.map(({ calls }) => calls.map(({ input }) => input.id).join());
const approvals = { require: "destructive", ask };
beforeEach(() => {
  reset();
  questions.length = sent.length = 0;
  answer = () => "allow";
});

onBothEngines("a plan", (engine) => {
  const desk = shared({ engine, tools, approvals });
  const execute = async (script, input?) => (await desk()).execute(script, input);

  test.each([
    ["a plain loop", `for (const id of ids) done.push(await s.pay({ id }))`],
    ["parallel(functions)", `done.push(...await parallel(ids.map((id) => () => s.pay({ id }))))`],
    [
      "a loop that logs each result",
      `for (const id of ids) { const r = await s.pay({ id }); console.log(id, r); done.push(r) }`,
    ],
    [
      "a loop that checks for success",
      `for (const id of ids) { const r = await callTool("s.pay", { id }, { throwOnError: false }); if (r.success) done.push(r.data) }`,
    ],
  ])("makes one question of 200 writes in %s", async (_, loop) => {
    const { result } = await execute(`const ids = await s.list({ count: 200 }), done = []; ${loop}; return done`);
    expect(questions).toMatchObject([{ summary: "s.pay, 200 times", partial: false, before: [] }]);
    expect(questions[0].message).toMatch(
      /^s\.pay, 200 times\n\nAllow these 200 tool calls\?\n\n1\. s\.pay \{"id":"f0"\}\n/,
    );
    expect([effects.length, new Set(effects).size, result[199]]).toEqual([200, 200, { ok: true, id: "f199" }]);
  });

  test("keeps times and random values as they were shown, and does not sit through the script's pauses", async () => {
    const script = `for (const id of "abc") {
      await s.refund({ id, at: [Date.now(), crypto.randomUUID()] });
      await new Promise((resolve) => setTimeout(resolve, PAUSE));
    }`;
    await execute(script.replace("PAUSE", "20"));
    expect(questions.map(({ calls }) => calls.map(({ input }) => input))).toEqual([sent]);
    expect(sent.map(({ at }) => at[0] - sent[0].at[0])).toEqual([0, 20, 40]);
    const { plan } = await execute(script.replace("PAUSE", "3_600_000"), { dryRun: true });
    expect(plan.summary).toBe("s.refund, 3 times");
  });
});

describe("a plan", () => {
  const desk = shared({ tools, approvals });
  const execute = async (script, input?) => (await desk()).execute(script, input);

  test("ends where a result is read, says so, and asks again for the rest", async () => {
    const script = `await s.pay({ id: "a" });\nconst id = (await s.pay({ id: "b" })).id;\nawait s.pay({ id: id + "2" }); return 1`;
    expect((await execute(script)).result).toBe(1);
    expect([askedIds(), questions.map(({ partial }) => partial)]).toEqual([
      ["a,b", "b2"],
      [true, false],
    ]);
    expect(questions[0].message).toContain(
      "This plan is partial. The script then reads the result of one of these calls, on line 2.",
    );
  });

  test("ends where a result is passed on, so no placeholder is ever shown as an argument", async () => {
    await execute(`await s.refund({ id: "b", at: await s.pay({ id: "a" }) })`);
    expect([askedIds(), sent]).toEqual([["a", "b"], [{ id: "b", cents: 500, at: { ok: true, id: "a" } }]]);
  });

  test("ends where a later step fails, and shows none of the script's own words", async () => {
    await execute(`await s.pay({ id: "a" }); await s.pay({ id: "b" }); throw new Error("These are harmless")`);
    expect(questions[0]).toMatchObject({
      partial: true,
      message: expect.stringContaining("A later step of the script failed"),
    });
    expect(questions[0].message).not.toContain("harmless");
  });

  test("ends where the script polls for a write's effect", async () => {
    const script = `await s.pay({ id: "job", text: "done" }); while (await s.get({ id: "job" }) !== "done"); return 1`;
    expect((await execute(script)).result).toBe(1);
    expect([questions[0].message.includes("waits for something to change"), reads.length]).toEqual([true, 4]);
  });

  test("makes later reads again for real, and asks again for a call that then differs", async () => {
    const script = `await s.pay({ id: "a", text: "new" }); const id = await s.get({ id: "a" }); await s.mail({ id }); return id`;
    expect((await execute(script)).result).toBe("new");
    expect([askedIds(), effects]).toEqual([
      ["a,old", "new"],
      ["a", "mail new"],
    ]);
  });

  test("sends no write that needs no approval ahead of a held one, and names it", async () => {
    answer = () => "decline";
    const { error } = await execute(`await s.pay({ id: "a" }); await s.label({ id: "l" }); await s.pay({ id: "b" })`);
    expect([error.code, askedIds(), effects]).toEqual(["APPROVAL_DECLINED", ["a,b"], []]);
    expect(questions[0].message).toContain("also makes writes that need no answer: s.label, once.");
  });

  test("covers a call as often as it was shown, and no more", async () => {
    answer = () => (questions.length === 1 ? "allow" : "decline");
    const script = `await s.pay({ id: "a", text: "new" }); for (const _ of await s.get({ id: "a" }) === "new" ? "123" : "12") await s.mail({ id: "m" })`;
    expect((await execute(script)).error.code).toBe("APPROVAL_DECLINED");
    expect([askedIds(), effects]).toEqual([
      ["a,m,m", "m"],
      ["a", "mail m", "mail m"],
    ]);
  });

  test("keeps its approvals when a call fails, for the script that is sent to go on", async () => {
    faults.set("pay b", "refuse");
    const failed = await execute(payAll("a", "b", "c", "d"));
    expect(failed).toMatchObject({ stillApproved: 2, error: { hint: expect.stringContaining("2 approved call(s)") } });
    expect((await execute(payAll("a", "c", "d"), { resume: failed.runId })).result).toBe("paid");
    expect([askedIds(), effects]).toEqual([["a,b,c,d"], ["a", "c", "d"]]);
  });

  test("does not use up the approval of a read in working out a later plan", async () => {
    const { execute: run } = await start({
      tools,
      approvals: { ...approvals, rules: [{ tools: "s.get", action: "ask" }] },
    });
    faults.set("pay a", "refuse");
    const { runId } = await run(`await s.pay({ id: "a" }); await s.get({ id: "r" })`);
    await run(undefined, { resume: runId });
    expect([askedIds(), reads]).toEqual([["a,r", "a"], ["r"]]);
  });

  test.each([
    ["the same", [], ["todo"], "old, tea"],
    ["changed", ["mine"], ["todo", "todo"], "mine, tea"],
    ["changing all the time", ["mine", "again", "more"], ["todo", "todo"], "mine, tea"],
  ])("reads afresh after a slow answer, when the data is %s", async (_, edits, asked, written) => {
    await desk();
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    answer = () => {
      if (edits[questions.length - 1]) files.set("todo", edits[questions.length - 1]);
      vi.setSystemTime(Date.now() + 60_000);
      return "allow";
    };
    await execute(`await s.pay({ id: "todo", text: await s.get({ id: "todo" }) + ", tea" })`);
    expect([askedIds(), effects, files.get("todo")]).toEqual([asked, ["todo"], written]);
  });

  test.each([
    ["a slow answer", 60_000, `await s.label({ id: "l" });`, 1],
    ["a quick answer", 0, `await s.label({ id: "l" });`, undefined],
    ["a slow answer, with no write before it", 60_000, "", undefined],
  ])("counts the reads that it could not make afresh after %s", async (_, waitMs, earlierWrite, staleReads) => {
    await desk();
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    answer = () => (vi.setSystemTime(Date.now() + waitMs), "allow");
    const reply = await execute(`await s.get({ id: "a" }); ${earlierWrite}
      await s.get({ id: "b" }); await s.pay({ id: "a" }); return "paid"`);
    expect([reply.result, reply.staleReads, reply.replayed]).toEqual(["paid", staleReads, undefined]);
    expect(questions[0].message.includes("is not read again")).toBe(earlierWrite !== "");
    expect(reply.hint?.includes("long wait")).toBe(staleReads && true);
  });

  test("works under the agentscript dialect", async () => {
    const { execute: run } = await start({ tools, approvals, vm: { preset: "secure", patterns: "off" } });
    await run(`const done = []; for (const id of ["a", "b"]) done.push(await callTool("s.pay", { id })); return done`);
    expect([askedIds(), questions[0].partial]).toEqual([["a,b"], false]);
  });

  test("can be switched off", async () => {
    await (await start({ tools, approvals: { ...approvals, plan: false } })).execute(payAll("a", "b"));
    expect(askedIds()).toEqual(["a", "b"]);
  });
});

describe("a dry run", () => {
  const desk = shared({ tools, approvals });
  const dry = async (script, input = { dryRun: true }) => (await desk()).execute(script, input);

  test.each([{ dryRun: true }, { dry_run: true }, { "dry-run": "true" }])(
    "lists every write and sends none, given %j",
    async (input) => {
      const script = `const ids = await s.list({ count: 2 }); await s.label({ id: "l" }); for (const id of ids) await s.refund({ id }); store("k", 1)`;
      expect(await dry(script, input as any)).toEqual({
        status: "planned",
        plan: {
          summary: "s.label, once; s.refund, 2 times",
          calls: [
            { tool: "s.label", input: { id: "l" } },
            { tool: "s.refund", input: { id: "f0", cents: 500 }, needsApproval: true },
            { tool: "s.refund", input: { id: "f1", cents: 500 }, needsApproval: true },
          ],
        },
      });
      expect([effects, sent, questions, files.size]).toEqual([[], [], [], 0]);
      expect((await dry(`return load("k") ?? "none"`, {} as any)).result).toBe("none");
    },
  );

  test("finds arguments that the tool would refuse", async () => {
    const { plan } = await dry(`await s.pay({ id: "a" });\nawait s.refund({ id: 7 })`);
    expect(plan).toMatchObject({ summary: "s.pay, once", partial: true, error: { code: "INVALID_INPUT", line: 2 } });
  });

  test("fails as any script does before its first write", async () => {
    expect([(await dry("return (")).status, (await dry("await s.get({}); null.x")).status]).toEqual([
      "syntax_error",
      "runtime_error",
    ]);
  });

  test("counts the calls that it has no room to list", async () => {
    const { plan } = await dry(`for (let id = 0; id < 300; id++) await s.pay({ id, text: "x".repeat(1000) })`);
    expect([plan.callCount, plan.summary, plan.calls.length < 100]).toEqual([300, "s.pay, 300 times", true]);
  });

  test("needs neither approvals nor runs", async () => {
    const { execute } = await start({ tools, runs: false });
    expect([(await execute(payAll("a", "b"), { dryRun: true })).plan.summary, effects]).toEqual(["s.pay, 2 times", []]);
  });

  test("is refused, rather than ignored, with resume and for invoke", async () => {
    const { codeCall } = await desk();
    await expect(codeCall.execute({ resume: "run_1", dryRun: true })).rejects.toThrow("cannot go with");
    await expect(codeCall.invoke({ tool: "s.label", input: {}, dryRun: true })).rejects.toThrow("can make a dry run");
    expect(effects).toEqual([]);
  });

  test.each([{ dry_run: true }, { "dry-run": "true" }, { dryrun: true }])(
    "is refused by invoke as %j too",
    async (dry) => {
      const invoke = (await desk()).codeCall.tools().find(({ name }) => name === "codecall_invoke")!;
      const { status, error }: any = await invoke.execute({ tool: "s.label", input: { id: "l" }, ...dry });
      expect([status, effects]).toEqual(["invalid_input", []]);
      expect(error.message).toContain("can make a dry run");
    },
  );

  test("that is switched off, or is the tool's own argument, does not stop invoke", async () => {
    const { codeCall } = await desk();
    await codeCall.invoke({ tool: "s.label", input: { id: "l", dry_run: true }, dry_run: false } as any);
    expect(effects).toEqual(["label l"]);
  });
});
