import { beforeEach, describe, expect, test } from "vitest";
import { onBothEngines } from "../../plugin/test/harness.js";
import { shared } from "./harness.js";
import { ledger, payAll, statuses } from "./ledger.js";

const { tools, effects, keys, reads, files, faults, reset } = ledger();
beforeEach(reset);

const loop = (body) => `const bad = []; let n = 0;
  for (const id of [1, 2, 3, 4]) try { ${body} } catch { bad.push(id) }
  if (bad.length > 0) throw new Error("Not paid: " + bad);
  return "paid"`;

onBothEngines("an unchanged script", (engine) => {
  const opened = shared({ engine, tools });
  const failAndResume = async (script, fault) => {
    const { execute } = await opened();
    faults.set(fault, "refuse");
    const { runId } = await execute(script);
    return execute(undefined, { resume: runId });
  };

  test.each([
    ["a random key", `await s.get({ id }); await s.pay({ id, key: crypto.randomUUID() })`, "get 2"],
    ["a counter", `await s.get({ id }); await s.pay({ id, n: ++n })`, "get 2"],
    ["a count of successes", `await s.pay({ id, n }); n++`, "pay 2"],
  ])("stops before it would repeat a write with %s", async (_, body, fault) => {
    const resumed = await failAndResume(loop(body), fault);
    expect(resumed.error).toMatchObject({ code: "RUN_DIVERGED", message: expect.stringContaining("edited script") });
    expect(effects).toEqual(["1", "3", "4"]);
    const { execute } = await opened();
    expect((await execute(undefined, { resume: resumed.runId })).error.code).toBe("RUN_DIVERGED");
    const rest = await execute(payAll(2), { resume: resumed.runId });
    expect([rest.result, statuses(rest.unmatchedWrites)]).toEqual(["paid", ["1 done", "3 done", "4 done"]]);
    expect(effects).toEqual(["1", "3", "4", "2"]);
  });

  test.each([
    ["a read had failed", `await s.get({ id }); await s.pay({ id })`, "get 2"],
    ["the write had failed", `await s.pay({ id, key: Math.random() })`, "pay 2"],
    ["it reads the write's result", `if (!(await s.pay({ id })).ok) throw 0`, "pay 2"],
  ])("fills the gap that it left, when %s", async (_, body, fault) => {
    expect(await failAndResume(loop(body), fault)).toMatchObject({ status: "ok", result: "paid" });
    expect(effects).toEqual(["1", "3", "4", "2"]);
  });

  test("fills a gap whose second write needs the result of its first", async () => {
    expect((await failAndResume(loop(`await s.mail(await s.pay({ id }))`), "pay 2")).status).toBe("ok");
    expect(effects.slice(-3)).toEqual(["mail 4", "2", "mail 2"]);
  });

  test("fills a gap in a fan-out", async () => {
    const script = `const all = await Promise.allSettled([1, 2, 3].map(async (id) => { await s.get({ id }); await s.pay({ id }) }));
      if (all.some(({ reason }) => reason)) throw new Error("Not all"); return "paid"`;
    expect((await failAndResume(script, "get 1")).result).toBe("paid");
    expect([effects, reads]).toEqual([
      ["2", "3", "1"],
      ["1", "2", "3", "1"],
    ]);
  });

  test.each([
    ["again with a new key", `await s.pay({ id: 1, key: 1 }).catch(() => s.pay({ id: 1, key: 2 }))`, "1"],
    ["by another tool", `await s.pay({ id: 1 }).catch(() => s.mail({ id: 1 }))`, "mail 1"],
    [
      "by another tool, after a look at the result",
      `try { (await s.pay({ id: 1 })).id.toFixed() } catch { await s.mail({ id: 1 }) }`,
      "mail 1",
    ],
  ])("does not send a failed write whose job it then did %s", async (_, first, done) => {
    expect((await failAndResume(`${first}; throw new Error("Later")`, "pay 1")).error.code).toBe("RUN_DIVERGED");
    expect(effects).toEqual([done]);
  });

  test("sends a failed write of another tool again, if it does not look at the result", async () => {
    const script = `const failed = await s.mail({ id: 1 }).then(() => false, () => true); await s.pay({ id: 1 }); if (failed) throw 0; return 1`;
    expect((await failAndResume(script, "mail 1")).status).toBe("ok");
    expect(effects).toEqual(["1", "mail 1"]);
  });
});

onBothEngines("an edited script with random keys or times", (engine) => {
  const opened = shared({ engine, tools });
  const pay = (ids, text) =>
    `for (const id of [${ids}]) { await s.get({ id }); await s.pay({ id, text: ${text} }) } return "paid"`;
  const failAtThree = async (text) => {
    const { execute } = await opened();
    faults.set("get 3", "refuse");
    const { runId } = await execute(pay([1, 2, 3, 4], text));
    return (script) => execute(script, { resume: runId });
  };
  const RANDOM = ["crypto.randomUUID()", "Math.random().toString(36)"];
  const TIMES = ["new Date().toISOString()", "'ref-' + Date.now()", "Date.now() + 86400000"];

  test.each([...RANDOM, ...TIMES])("does what is left with new values of %s", async (text) => {
    const resume = await failAtThree(text);
    expect((await resume(pay([3, 4], text))).result).toBe("paid");
    expect((await resume(undefined)).result).toBe("paid");
    expect(effects).toEqual(["1", "2", "3", "4"]);
    if (RANDOM.includes(text)) expect(new Set([1, 2, 3, 4].map((id) => files.get(id))).size).toBe(4);
  });

  test.each(RANDOM)("keeps the values of %s that it needs in order to match", async (text) => {
    const resume = await failAtThree(text);
    expect((await resume(`s.mail({ id: 0 }); ${pay([1, 2, 3], text)}`)).result).toBe("paid");
    expect(effects.toSorted()).toEqual(["1", "2", "3", "mail 0"]);
  });

  test.each([
    ["take the key of one that it leaves out", RANDOM[0], pay([1, 3], RANDOM[0])],
    ["repeat one with the next key", RANDOM[0], `crypto.randomUUID(); ${pay([1, 2, 3], RANDOM[0])}`],
    ...TIMES.map((text) => [
      `repeat one with a later ${text}`,
      text,
      `await new Promise((done) => setTimeout(done, 5)); ${pay([1, 2, 3], text)}`,
    ]),
  ])("stops before a write that would %s", async (_, text, edited) => {
    expect((await (await failAtThree(text))(edited)).error.code).toBe("RUN_DIVERGED");
    expect(effects).toEqual(["1", "2"]);
  });

  test("sends a write whose time the model has changed", async () => {
    const resume = await failAtThree("Date.now()");
    expect((await resume(pay([1], "Date.now() + 3600000"))).result).toBe("paid");
    expect(effects).toEqual(["1", "2", "1"]);
  });
});

describe("a resumed script", () => {
  const opened = shared({ tools });
  const look = `return s.get({ id: "a" })`;
  const rewrite = `await s.pay({ id: "a", text: "new" });`;

  test("reads afresh after a new write, and the same again on the next resume", async () => {
    const { execute } = await opened();
    const { runId: resume } = await execute(`await s.get({ id: "a" }); oops()`);
    expect(await execute(rewrite + look, { resume })).toEqual({ status: "ok", result: "new", replayed: 0 });
    expect(await execute(undefined, { resume })).toEqual({ status: "ok", result: "new", replayed: 2 });
    expect([effects, reads]).toEqual([["a"], ["a", "a"]]);
  });

  test("reads afresh after a write that an earlier resume made", async () => {
    const { execute } = await opened();
    const { runId: resume } = await execute(`await s.get({ id: "a" }); oops()`);
    await execute(`${rewrite} oops()`, { resume });
    expect(await execute(rewrite + look, { resume })).toEqual({ status: "ok", result: "new", replayed: 1 });
  });

  test("reads afresh, and says which writes it left behind, when it never comes to them", async () => {
    const { execute } = await opened();
    const { runId: resume } = await execute(`await s.get({ id: "a" }); await s.mail({ id: "b" }); oops()`);
    expect(await execute(rewrite + look, { resume })).toEqual({
      status: "ok",
      result: "new",
      replayed: 0,
      unmatchedWrites: [{ tool: "s.mail", input: { id: "b" }, status: "done" }],
      hint: expect.stringContaining("their effects stand"),
    });
    expect(effects).toEqual(["mail b", "a"]);
  });

  test("keeps an old read that a finished write was made from, and says so", async () => {
    const { execute } = await opened();
    const forward = `const text = await s.get({ id: "a" }); await s.mail({ id: "b", text });`;
    const { runId: resume } = await execute(`${forward} oops()`);
    const resumed = await execute(`${rewrite} ${forward} return text`, { resume });
    expect([resumed.result, resumed.staleReads, effects]).toEqual(["old", 1, ["mail b", "a"]]);
    expect(resumed.hint).toContain("older than a write");
  });

  test("says that a look at what it read before a write is old", async () => {
    const { execute } = await opened();
    faults.set("pay a", "drop");
    const { runId: resume } = await execute(`await s.get({ id: "a" }); ${rewrite}`);
    expect(await execute(look, { resume })).toMatchObject({ staleReads: 1, hint: expect.stringContaining("afresh") });
    expect((await execute(look)).result).toBe("new");
  });

  test("reads back what an edited write has put there", async () => {
    const { execute } = await opened();
    const script = (text) => `const before = await s.get({ id: "a" }); await s.pay({ id: "a", text: "${text}" });
      const after = await s.get({ id: "a" }); await s.mail({ id: after });`;
    const { runId: resume } = await execute(`${script("v1").replace(/await s.mail.*/, "")} oops()`);
    expect((await execute(`${script("v2")} return [before, after]`, { resume })).result).toEqual(["old", "v2"]);
    expect(effects).toEqual(["a", "a", "mail v2"]);
  });

  test("is kept, and lists its writes, when it has caught the failure of one that is in doubt", async () => {
    const { execute } = await opened();
    faults.set("pay 2", "drop");
    const script = `for (const id of [1, 2]) await s.pay({ id }).catch(() => {}); return "tried"`;
    const first = await execute(script);
    for (const result of [first, await execute(undefined, { resume: first.runId })]) {
      expect([result.result, statuses(result.writes)]).toEqual(["tried", ["1 done", "2 unknown"]]);
      expect(result.hint).toContain("may have taken effect");
    }
    expect(effects).toEqual(["1", "2"]);
  });

  test("is not held to the writes of a script that it has replaced", async () => {
    const { execute } = await opened();
    const { runId: resume } = await execute(`await s.mail({ id: "b" }); oops()`);
    faults.set("pay 2", "refuse");
    await execute(payAll(1, 2), { resume });
    expect((await execute(undefined, { resume })).result).toBe("paid");
  });

  test.each(["runId", "run_id"])("is resumed when the model sends the id as %s", async (name) => {
    const { codeCall, execute } = await opened();
    faults.set("pay 2", "refuse");
    const { runId } = await execute(payAll(1, 2));
    expect(await codeCall.tools()[2].execute({ script: payAll(1, 2), [name]: runId })).toEqual({
      status: "ok",
      result: "paid",
      replayed: 1,
    });
    expect(effects).toEqual(["1", "2"]);
  });

  test("is told of any other argument that execute does not have", async () => {
    const { execute } = await opened();
    const hint = 'This tool has no argument "continueFrom", so it was ignored.';
    expect(await execute("return 1", { continueFrom: "x" })).toEqual({ status: "ok", result: 1, hint });
    expect((await execute("oops()", { continueFrom: "x" })).error.hint).toContain(hint);
  });

  test("gives a write the key that it had, and every other write its own", async () => {
    const { execute } = await opened();
    const script = payAll("a", "a", "b");
    faults.set("pay b", "refuse");
    await execute(undefined, { resume: (await execute(script)).runId });
    await execute(script);
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 1, 2, 2, 4, 5, 6]);
    expect(keys[0]).toMatch(/^a [\da-f]{32}$/);
  });

  test("gives its own retry of a write in doubt the same key", async () => {
    faults.set("pay a", "drop");
    await (
      await opened()
    ).execute(`await s.pay({ id: "a" }).catch(() => s.pay({ id: "a" })); await s.pay({ id: "a" })`);
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2]);
  });
});
