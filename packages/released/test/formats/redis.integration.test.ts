import { describe, expect, test } from "vitest";
import { RELEASES, readJson } from "../releases.js";
import { openRedis, startGateway, startLimited } from "./redis.js";
import { answer, startDesk } from "./runs.js";

describe.each(RELEASES)("what %s left in Redis", (release) => {
  const { failed, held, limits, gateway } = readJson(release, "redis.json");
  async function holding(dump, ageMs?) {
    const redis = await openRedis();
    await redis.load(dump, ageMs);
    return redis;
  }

  test("a failed run resumes under the same key", async () => {
    const { url, names } = await holding(failed.dump);
    const { resume, calls } = await startDesk({ server: { redis: url } });
    expect((await resume(failed.runId)).result).toEqual(failed.outcome.result);
    expect(calls).toEqual(["label dropped-label", "mail locked"]);
    const isRun = (name) => name.includes(":run:");
    expect((await names()).filter(isRun)).toEqual(Object.keys(failed.dump.keys).filter(isRun));
  });

  test("a run that an instance holds is busy", async () => {
    const { resume, calls } = await startDesk({ server: { redis: (await holding(held.dump, -60_000)).url } });
    expect((await resume(held.runId)).error.code).toBe("RUN_BUSY");
    expect(calls).toEqual([]);
  });

  test("a run whose holder died in a write is taken over, and the write is not repeated", async () => {
    const { resume, calls } = await startDesk({ server: { redis: (await holding(held.dump, 16_000)).url } });
    expect((await resume(held.runId)).error.code).toBe("WRITE_UNKNOWN");
    expect(calls).toEqual([]);
  });

  test("a request that was counted still counts, under the same key", async () => {
    const { url, names } = await holding(limits);
    const { useEach } = await startLimited(url);
    expect(await useEach()).toEqual({ global: "ok", userId: "ok", session: "ok", ip: "ok", scripts: "ok" });
    const code = "RATE_LIMIT_EXCEEDED";
    expect(await useEach()).toEqual({ global: code, userId: code, session: code, ip: code, scripts: code });
    expect(await names()).toEqual(Object.keys(limits.keys));
  });

  test("a request that was counted leaves the window on time", async () => {
    const { useEach } = await startLimited((await holding(limits, 61_000)).url);
    await useEach();
    expect(await useEach()).toEqual({ global: "ok", userId: "ok", session: "ok", ip: "ok", scripts: "ok" });
  });

  test("the gateway's parked runs take their answers, and make each call once", async () => {
    const { send, calls, write } = await startGateway((await holding(gateway.dump)).url);
    write(".codecall/scripts/close.ts", 'throw new Error("A run goes on with the source that it began with")');
    for (const _time of ["first", "again"]) {
      for (const [name, { requestState, outcome }] of Object.entries<any>(gateway.parked))
        expect(await send(name, answer(requestState)), name).toMatchObject(outcome);
      expect(calls().sort()).toEqual(["close_issue 2", "close_issue 3", "close_issue 5", "close_issue 6"]);
    }
  });
});
