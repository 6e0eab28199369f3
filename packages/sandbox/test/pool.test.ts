import { createSandbox } from "#sandbox";
import { availableParallelism } from "node:os";
import { expect, onTestFinished, test, vi } from "vitest";
import { describeEngines, hasIsolatedVm, isNode, job, read } from "./harness.js";

async function open(options) {
  const sandbox = await createSandbox({ engine: "auto", maxActive: 1, maxQueued: 0, ...options });
  onTestFinished(() => sandbox.close());
  return sandbox;
}

/** A job that holds its slot until it is released. */
function hold(sandbox, options = {}) {
  let request;
  const reply = new Promise<(text: string) => void>((resolve) => (request = (_, __, answer) => resolve(answer)));
  const outcome = sandbox.run(job("return await call('x')", { host: { request }, ...options })).then(read);
  return { outcome, running: reply, release: async () => ((await reply)("released"), outcome) };
}

test("auto says which engine runs and why", async () => {
  const { engine, engineReason } = await open({});
  expect(engine).toBe(hasIsolatedVm ? "isolated-vm" : "quickjs");
  expect(engineReason).toMatch(hasIsolatedVm ? /installed/ : /^isolated-vm cannot run here: \w/);
});

test.skipIf(hasIsolatedVm)("naming an engine that cannot load fails at start", async () => {
  await expect(open({ engine: "isolated-vm" })).rejects.toThrow(/isolated-vm cannot run here/);
});

test.each([{ engine: "vm" }, { maxActive: 0 }, { maxQueued: 1.5 }])("refuses the options %j", async (options) => {
  await expect(open(options)).rejects.toThrow(Object.keys(options)[0]);
});

test("queues in order, and refuses past the queue or after half of a deadline there", async () => {
  const sandbox = await open({ maxQueued: 3 });
  const first = hold(sandbox);
  const order: string[] = [];
  const host = { notice: (_, text) => order.push(text) };
  const queued = ["a", "b"].map((name) => sandbox.run(job(`note("${name}")`, { host })));
  const late = sandbox.run(job("note('late')", { host, budgets: { deadlineMs: 20 } }));
  expect(await sandbox.run(job("1"))).toEqual({
    kind: "refused",
    reason: "queue-full",
    retryAfterMs: expect.any(Number),
  });
  expect(sandbox.stats()).toMatchObject({ active: 1, queued: 3, idle: 0 });
  expect(await late).toMatchObject({ kind: "refused", reason: "overloaded" });
  await Promise.all([first.release(), ...queued]);
  expect(order).toEqual(["a", "b"]);
  expect(sandbox.stats()).toMatchObject({ active: 0, queued: 0, idle: 1 });
});

test("a share holds at most half of the slots and half of the queue", async () => {
  const sandbox = await open({ maxActive: 2, maxQueued: 2 });
  const [running, waiting] = [hold(sandbox, { share: "ann" }), hold(sandbox, { share: "ann" })];
  expect(sandbox.stats()).toMatchObject({ active: 1, queued: 1 });
  expect(await sandbox.run(job("1", { share: "ann" }))).toEqual({
    kind: "refused",
    reason: "share-full",
    retryAfterMs: expect.any(Number),
  });
  expect(read(await sandbox.run(job("return 1", { share: "bob" })))).toEqual({ value: 1 });
  expect(await Promise.all([running.release(), waiting.release()])).toEqual([
    { value: "released" },
    { value: "released" },
  ]);
});

test("a nested job runs if a slot is free, and is refused at once if not", async () => {
  const sandbox = await open({ maxActive: 2, maxQueued: 8 });
  const recurse = (nested) => {
    const request = async (_, __, reply) => reply(JSON.stringify(read(await recurse(true))));
    return sandbox.run(job("return JSON.parse(await call('x'))", { nested, host: { request } }));
  };
  expect(read(await recurse(false))).toEqual({
    value: { value: { kind: "refused", reason: "nested", retryAfterMs: expect.any(Number) } },
  });
});

test("resizing starts queued jobs, and lets running ones finish", async () => {
  const sandbox = await open({ maxQueued: 4 });
  const held = [hold(sandbox), hold(sandbox)];
  sandbox.resize(2);
  await Promise.all(held.map(({ running }) => running));
  sandbox.resize(1);
  for (const { release } of held) expect(await release()).toEqual({ value: "released" });
  expect(sandbox.stats().idle).toBe(1);
});

test.skipIf(availableParallelism() > 8)("scripts that compute for long do not hold back the next one", async () => {
  const spinners = availableParallelism() * 2;
  const sandbox = await open({ maxActive: spinners + 1 });
  for (let count = 0; count < spinners; count++) void sandbox.run(job("for (;;);"));
  expect(read(await sandbox.run(job("return 1")))).toEqual({ value: 1 });
  expect(sandbox.stats().active).toBe(spinners);
});

test("grows with demand, and shrinks when idle", async () => {
  const sandbox = await open({ maxActive: 4 });
  const held = Array.from({ length: 4 }, () => hold(sandbox));
  await Promise.all(held.map(({ running }) => running));
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  await Promise.all(held.map(({ release }) => release()));
  expect(sandbox.stats().idle).toBe(4);
  vi.advanceTimersByTime(31_000);
  expect(sandbox.stats().idle).toBe(2);
});

describeEngines("the pool", ({ engine, run }) => {
  test.each(["note(''); await call('hang')", "note(''); callSync('hang')", "note(''); for (;;);", "for (;;) note('')"])(
    "aborting ends %s at once, and nothing more arrives",
    async (code) => {
      const controller = new AbortController();
      const notice = vi.fn(() => controller.abort());
      const request = vi.fn();
      expect(await run(code, { signal: controller.signal, host: { notice, request } })).toEqual({ kind: "aborted" });
      for (let round = 0; round < 5; round++)
        expect(await run("return callSync('x', 'next')")).toEqual({ value: "next" });
      expect([notice.mock.calls.length, request.mock.calls.length]).toEqual([1, 0]);
    },
  );

  test("a job that is already aborted never starts", async () => {
    const notice = vi.fn();
    expect(await run("note('')", { signal: AbortSignal.abort(), host: { notice } })).toEqual({ kind: "aborted" });
    expect(notice).not.toHaveBeenCalled();
  });

  test("a late reply never reaches a later job", async () => {
    const sandbox = await open({ engine });
    let stale;
    await sandbox.run(job("call('x')", { host: { request: (_, __, reply) => (stale = reply) } }));
    const request = (_, __, reply) => (stale("stale"), reply("fresh"));
    expect(read(await sandbox.run(job("return await call('x')", { host: { request } })))).toEqual({ value: "fresh" });
  });

  test("jobs with different setups and memory share one slot", async () => {
    const sandbox = await open({ engine, maxQueued: 4 });
    const setup = "() => ({ start() {}, returned: () => 'other', threw: String })";
    const big = "return new Uint8Array(40e6).length";
    const jobs = [job("", { setup }), job(big, { budgets: { memoryMb: 64 } }), job(big, { budgets: { memoryMb: 16 } })];
    expect(await Promise.all(jobs.map((each) => sandbox.run(each)))).toEqual([
      { kind: "finished", text: "other" },
      { kind: "finished", text: '{"value":40000000}' },
      { kind: "memory" },
    ]);
  });

  test("closing ends every job and leaves no child", async () => {
    const sandbox = await open({ engine, maxQueued: 1 });
    const [running, queued] = [hold(sandbox), hold(sandbox)];
    await running.running;
    const { pids } = sandbox.stats();
    await sandbox.close();
    expect(await running.outcome).toEqual({ kind: "aborted" });
    expect(await queued.outcome).toEqual({ kind: "refused", reason: "closed", retryAfterMs: expect.any(Number) });
    expect(await sandbox.run(job("1"))).toEqual({
      kind: "refused",
      reason: "closed",
      retryAfterMs: expect.any(Number),
    });
    expect(pids).toHaveLength(engine === "quickjs" && isNode ? 0 : 1);
    for (const pid of pids) expect(() => process.kill(pid, 0)).toThrow("ESRCH");
  });
});
