import { describe, expect, test } from "vitest";
import { RELEASES, readJson } from "../releases.js";
import { APPROVALS, PARKED_CALL, PARKED_SCRIPT, answer, startDesk, storeOver } from "./runs.js";

describe.each(RELEASES)("a run that %s stored", (release) => {
  test("resumes with its results, clock and random numbers, and sends only what failed or is safe to repeat", async () => {
    const { stored, runId, outcome } = readJson(release, "runs.json").failed;
    const { resume, calls } = await startDesk({ runs: { store: storeOver(stored) } });
    const resumed = await resume(runId);
    expect(calls).toEqual(["label dropped-label", "mail locked"]);
    expect(resumed).toMatchObject({
      status: "ok",
      result: {
        found: { look: { id: "read" } },
        motto: "Plain words, not JSON",
        twice: [{ nth: 1 }, { nth: 2 }],
        unknown: "WRITE_UNKNOWN",
        barred: "ACCESS_DENIED",
      },
    });
    expect(resumed.result).toEqual(outcome.result);

    // The run now holds fields of both versions.
    expect((await resume(runId)).result).toEqual(outcome.result);
    expect(calls).toHaveLength(2);
  });

  test.each([
    ["codecall:execute", "parkedScript", PARKED_SCRIPT, ["refund first", "refund second", "mail still-allowed"]],
    ["codecall:invoke", "parkedCall", PARKED_CALL, ["refund invoked"]],
  ])("while %s waited for approval takes the answer, and makes each call once", async (_, name, request, expected) => {
    const { stored, requestState, outcome } = readJson(release, "runs.json")[name];
    const { send, calls } = await startDesk({ runs: { store: storeOver(stored) }, approvals: APPROVALS });
    for (const _time of ["first", "again"]) {
      expect((await send(request, answer(requestState))).structuredContent).toMatchObject(outcome);
      expect(calls).toEqual(expected);
    }
  });
});
