import { createSandbox } from "#sandbox";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { hasIsolatedVm, job, read } from "./harness.js";

const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 2 });

/** A host that answers each `hold` when the test says so, and every other request at once. */
function holding(isRepeatable = () => true) {
  const seen: string[] = [];
  const held: (() => void)[] = [];
  const request = (op, payload, reply) => {
    seen.push(`${op} ${payload}`);
    if (op === "hold") held.push(() => reply(payload));
    else reply(payload);
  };
  return { seen, held, host: { request, notice: (op, payload) => seen.push(`${op} ${payload}`), isRepeatable } };
}

for (const engine of ["isolated-vm", "quickjs"] as const) {
  describe.skipIf(engine === "isolated-vm" && !hasIsolatedVm)(`parking on ${engine}`, () => {
    let sandbox;
    beforeAll(async () => void (sandbox = await createSandbox({ engine, maxActive: 1, maxWaiting: 2, maxQueued: 1 })));
    afterAll(() => sandbox.close());
    const run = (code, options?) => sandbox.run(job(code, options)).then(read);
    /** With one slot, another job can end only if the one that waits is parked. */
    const runAnother = async () => expect(await run("return 1")).toEqual({ value: 1 });

    test("a job that waits makes way, and its host sees each message once", async () => {
      const { seen, held, host } = holding();
      const code = `note("a"); const late = call("hold", "late"); const first = callSync("echo", "b");
        const second = callSync("hold", "blocking"); note("c"); return [first, second, await late, await call("echo", "d")]`;
      const running = run(code, { host });
      await until(() => expect(held).toHaveLength(2));
      await runAnother();
      expect(sandbox.stats()).toMatchObject({ active: 0, waiting: 1 });
      held[0]();
      await runAnother();
      held[1]();
      expect(await running).toEqual({ value: ["b", "blocking", "late", "d"] });
      expect(seen).toEqual(["note a", "hold late", "echo b", "hold blocking", "note c", "echo d"]);
    });

    test("a job that takes another path when it is woken sends nothing new", async () => {
      const { seen, held, host } = holding();
      const running = run(`await call("hold", "" + Math.random()); await call("write")`, { host });
      await until(() => expect(held).toHaveLength(1));
      await runAnother();
      held[0]();
      expect(await running).toEqual({ kind: "crashed", message: expect.stringContaining("took another path") });
      expect(seen).toHaveLength(1);
    });

    test("a parked job can be cancelled, and meets its deadline", async () => {
      // So that none of the deadline is spent on starting a child.
      await runAnother();
      const controller = new AbortController();
      const { held, host } = holding();
      const cancelled = run(`await call("hold")`, { host, signal: controller.signal });
      const late = run(`await call("hold")`, { host, budgets: { deadlineMs: 2000 } });
      await until(() => expect(held).toHaveLength(2));
      await runAnother();
      controller.abort();
      expect([await cancelled, await late]).toEqual([{ kind: "aborted" }, { kind: "deadline" }]);
      expect(sandbox.stats()).toMatchObject({ active: 0, waiting: 0, queued: 0 });
    });

    test("no more than maxWaiting are parked, and then the queue fills", async () => {
      const { held, host } = holding();
      const running = [1, 2, 3, 4].map(() => run(`return call("hold", "x")`, { host }));
      await until(() =>
        expect([held.length, sandbox.stats()]).toMatchObject([3, { active: 1, waiting: 2, queued: 1 }]),
      );
      expect(await run("return 1")).toEqual({
        kind: "refused",
        reason: "queue-full",
        retryAfterMs: expect.any(Number),
      });
      for (const answer of held.splice(0)) answer();
      await until(() => expect(held).toHaveLength(1));
      held[0]();
      expect(await Promise.all(running)).toEqual(Array(4).fill({ value: "x" }));
    });

    test.each([
      ["is not repeatable", "", () => false],
      [
        "has exchanged too much to keep",
        "for (let i = 0; i < 3; i++) await call('echo', 'x'.repeat(1e6));",
        () => true,
      ],
    ])(
      "a job that %s keeps its slot, and one that waits too long for it is refused unstarted",
      async (_, before, isRepeatable) => {
        const { held, host } = holding(isRepeatable);
        const running = run(`${before} return call("hold", "x")`, { host });
        await until(() => expect(held).toHaveLength(1));
        expect(await run("return 1", { budgets: { deadlineMs: 300 } })).toMatchObject({
          kind: "refused",
          reason: "overloaded",
        });
        held[0]();
        expect(await running).toEqual({ value: "x" });
      },
    );

    test("a job with many calls is replayed for only a few of them", async () => {
      let [starts, going] = [0, true];
      const { host } = holding();
      const slow = { ...host, request: (_op, payload, reply) => setTimeout(reply, 6, payload) };
      const long = job(`for (let i = 0; i < 150; i++) await call("step"); return 1`, { host: slow });
      // A wake reads the job's data again.
      Object.defineProperty(long, "data", { get: () => (starts++, "") });
      const running = sandbox.run(long).finally(() => (going = false));
      // These long waits make parking seem worth its cost.
      const rival = { ...host, request: (_op, payload, reply) => setTimeout(reply, 100, payload) };
      while (going) await run(`await call("wait")`, { host: rival });
      expect(read(await running)).toEqual({ value: 1 });
      expect(starts).toBeLessThan(40);
    });
  });
}

test("a job that was queued has its whole deadline once it starts", async () => {
  const sandbox = await createSandbox({ engine: "quickjs", maxActive: 1, maxQueued: 1 });
  onTestFinished(() => (vi.useRealTimers(), sandbox.close()));
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  const { held, host } = holding();
  const [first, second] = [1, 2].map(() =>
    sandbox.run(job(`return call("hold", "x")`, { host, budgets: { deadlineMs: 10_000 } })),
  );
  for (const [running, waitMs] of [
    [first, 4000],
    [second, 9000],
  ] as const) {
    await until(() => expect(held).toHaveLength(1));
    vi.advanceTimersByTime(waitMs);
    held.pop()!();
    expect(read(await running)).toEqual({ value: "x" });
  }
});
