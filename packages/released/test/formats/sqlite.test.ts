import { readFileSync } from "node:fs";
import { approvalInbox } from "codecall/stores";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { homeForTest } from "../../../gateway/test/harness.js";
import { pathOf, readJson, releasesWith } from "../releases.js";
import { KEPT, historyOf, openDesk } from "./sqlite.js";

/** A minute after it was written, so that nothing in it has expired. */
function openAt(release, name, at) {
  vi.useFakeTimers({ toFake: ["Date"], now: at + 60_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  return openDesk(homeForTest().write("runs.db", readFileSync(pathOf(release, name))));
}

describe.each(releasesWith("runs.db"))("the SQLite file of %s", (release) => {
  const { at, history, failedRun, pausedRun, closed } = readJson(release, "runs.db.json");
  const open = () => openAt(release, "runs.db", at);

  test("has its history and totals", async () => {
    expect(history.runs).toHaveLength(4);
    expect(await historyOf((await open()).store)).toMatchObject(history);
  });

  test("resumes a failed run without repeating its write", async () => {
    const { execute, calls } = await open();
    expect(await execute({ resume: failedRun })).toMatchObject({ status: "ok", result: [closed, { id: "locked" }] });
    expect(calls).toEqual(["close_ticket locked"]);
  });

  test("takes the answer to a question that waits", async () => {
    const { store, execute, calls } = await open();
    const inbox = approvalInbox(store);
    const [question] = await inbox.list();
    expect(question).toMatchObject({ runId: pausedRun, callCount: 2 });
    expect(await inbox.answer(question.id, "allow")).toBe("recorded");
    expect(await execute({ resume: pausedRun })).toMatchObject({ status: "ok", result: "paid" });
    expect(calls).toEqual(["refund first", "refund second"]);
  });

  test("gives a script the value that an earlier one kept", async () => {
    expect((await (await open()).execute({ script: 'return load("note")' })).result).toEqual(KEPT);
  });

  test("ranks by what was learned", async () => {
    const { best } = await open();
    await expect.poll(best).toBe("archive_case");
  });
});

describe.each(releasesWith("fields.db"))("a run of %s", (release) => {
  const { at, counting, approved, finished } = readJson(release, "fields.db.json");
  const open = () => openAt(release, "fields.db", at);

  test("loads the value that it loaded before, and does not store its own over a later one", async () => {
    const { execute, calls } = await open();
    expect(await execute({ resume: counting })).toMatchObject({ status: "ok", result: 0 });
    expect(calls).toEqual(["close_ticket locked"]);
    expect((await execute({ script: 'return load("count")' })).result).toBe(10);
  });

  test("keeps the approval of a call that it had not come to", async () => {
    const { store, execute, calls } = await open();
    // The call that failed has used up its own.
    expect((await execute({ resume: approved })).status).toBe("paused");
    const inbox = approvalInbox(store);
    const [question] = await inbox.list();
    expect(question.callCount).toBe(1);
    await inbox.answer(question.id, "allow");
    expect(await execute({ resume: approved })).toMatchObject({ status: "ok", result: "paid" });
    expect(calls).toEqual(["refund locked", "refund third"]);
  });

  test("gives the result that it reached in the background", async () => {
    const { execute, calls } = await open();
    expect(await execute({ resume: finished })).toMatchObject({ status: "ok", result: [{ id: "late" }, KEPT] });
    expect(calls).toEqual([]);
  });
});
