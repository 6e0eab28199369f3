import { approvalInbox } from "codecall/stores";
import { beforeEach, describe, expect, test } from "vitest";
import { RedisRunStore } from "#stores/redis";
import { startRedis } from "../../host/test/redis-server.js";
import { direct } from "../../host/test/support.js";
import { start } from "./harness.js";
import { ledger, payAll, sqliteFile, statuses } from "./ledger.js";

const { tools, effects, reset } = ledger();
beforeEach(reset);

const SCRIPT = `await s.pay({ id: 1 }); await s.mail({ id: 2 }); return "sent"`;
const approvals = {
  rules: [
    { tools: "s.mail", action: "ask" },
    { tools: "*", action: "allow" },
  ],
  via: ["console"],
  waitMs: 0,
};

async function redis() {
  const { url } = await startRedis("--appendonly", "no");
  const { scope } = await direct({ redis: { url } });
  return () => new RedisRunStore(scope.redis);
}

describe.each([
  ["SQLite", sqliteFile],
  ["Redis", redis],
])("a run that has written and paused for approval, in %s", (_, place) => {
  /** `execute` is another engine's than the one that paused. */
  async function paused() {
    const open = await place();
    const [first, second] = await Promise.all([0, 1].map(() => start({ tools, approvals, runs: { store: open() } })));
    const { status, runId } = await first.execute(SCRIPT);
    expect([status, effects]).toEqual(["paused", ["1"]]);
    const inbox = approvalInbox(open());
    async function approve(resume) {
      await inbox.answer((await inbox.list()).find((each) => each.runId === resume).id, "allow");
      return second.execute(undefined, { resume });
    }
    return { ...second, runId, approve };
  }

  test("stops the same script once, and each of the two runs can then be answered", async () => {
    const { execute, runId, approve } = await paused();
    const told = await execute(SCRIPT);
    expect([told.error.code, told.runId, statuses(told.writes), effects]).toEqual([
      "RUN_INTERRUPTED",
      runId,
      ["1 done"],
      ["1"],
    ]);
    expect(told.error.message).toContain("same script made writes and then paused for approval");
    const afresh = await execute(SCRIPT);
    expect([afresh.status, effects]).toEqual(["paused", ["1", "1"]]);
    expect([(await approve(runId)).result, (await approve(afresh.runId)).result]).toEqual(["sent", "sent"]);
    expect(effects).toEqual(["1", "1", "mail 2", "mail 2"]);
  });

  test("stops one of its writes, also after a resume that found no answer, but no other write or caller", async () => {
    const { execute, runId } = await paused();
    expect((await execute(undefined, { resume: runId })).status).toBe("paused");
    expect((await execute(payAll(7))).status).toBe("ok");
    expect((await execute(payAll(1), {}, { caller: "bob" })).status).toBe("ok");
    expect(await execute(payAll(1))).toMatchObject({ runId, error: { code: "RUN_INTERRUPTED" } });
    expect(effects).toEqual(["1", "7", "1"]);
  });

  test.each(["answered", "cancelled"])("stops nothing once it has been %s", async (how) => {
    const { execute, runId, approve } = await paused();
    await (how === "answered" ? approve(runId) : execute(undefined, { resume: runId, cancel: true }));
    expect((await execute(SCRIPT)).status).toBe("paused");
    expect(effects).toEqual(how === "answered" ? ["1", "mail 2", "1"] : ["1", "1"]);
  });
});

test("a paused run that is cancelled ends so in the history, with the answer that it had", async () => {
  const store = (await sqliteFile())();
  const { execute } = await start({ tools, approvals, runs: { store }, history: { store } });
  const { runId } = await execute(SCRIPT);
  const inbox = approvalInbox(store);
  await inbox.answer((await inbox.list())[0].id, "allow");
  await execute(undefined, { resume: runId, cancel: true });
  const { status, steps } = await store.getRun(runId);
  const answers = steps.filter(({ kind }) => kind === "approval").map(({ step }) => step);
  expect([status, answers, effects]).toEqual(["cancelled", ["requested", "allow"], ["1"]]);
});
