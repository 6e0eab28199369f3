import { readFileSync } from "node:fs";
import { approvalInbox } from "codecall/stores";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { homeForTest } from "../../../gateway/test/harness.js";
import { pathOf, readJson, releasesWith } from "../releases.js";
import { KEPT, historyOf, openDesk } from "./sqlite.js";

describe.each(releasesWith("runs.db"))("the SQLite file of %s", (release) => {
  const { at, history, failedRun, pausedRun, closed } = readJson(release, "runs.db.json");

  /** A minute after it was written, so that nothing in it has expired. */
  function open() {
    vi.useFakeTimers({ toFake: ["Date"], now: at + 60_000, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    return openDesk(homeForTest().write("runs.db", readFileSync(pathOf(release, "runs.db"))));
  }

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
