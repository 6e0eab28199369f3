import { AsyncLocalStorage } from "node:async_hooks";
import { getEventListeners } from "node:events";
import { setImmediate as turn } from "node:timers/promises";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { CallQueue } from "../src/upstream/call-queue.js";

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] }));
afterEach(() => void vi.useRealTimers().restoreAllMocks());

/** A queue with one slot, whose calls last until `finish` is called with their name. */
function oneAtATime(limits = {}) {
  const queue = new CallQueue("The desk", { maxActive: 1, queueTimeoutMs: 1000, ...limits });
  const ends = new Map();
  const run = (send, signal = new AbortController().signal) => queue.run("t", signal, send);
  return {
    run,
    call: (name, signal?) => run(() => new Promise((resolve) => ends.set(name, resolve)), signal),
    started: () => [...ends.keys()],
    finish: (name) => (ends.get(name)({ code: "done" }), turn()),
  };
}

test("calls start in the order of arrival, and one that arrives as a slot comes free goes last", async () => {
  const { call, started, finish } = oneAtATime();
  void call("a").then(() => call("d"));
  void call("b");
  void call("c");
  for (const name of "abcd") await finish(name);
  expect(started()).toEqual(["a", "b", "c", "d"]);
});

test("a slot is free for the very next call, also after a call that threw", async () => {
  const { run } = oneAtATime({ maxQueued: 0 });
  const failure = await run(() => Promise.reject(new Error("broken"))).catch((error) => error.message);
  expect([failure, await run(async () => 1), await run(async () => 2)]).toEqual(["broken", 1, 2]);
});

test("what a call throws after its wait reaches the caller", async () => {
  const { run } = oneAtATime();
  void run(async () => 1);
  await expect(run(() => Promise.reject(new Error("broken")))).rejects.toThrow("broken");
});

test.each([
  ["times out", () => vi.advanceTimersByTime(1000), "queue_timeout"],
  ["is cancelled", (controller) => controller.abort(), "CANCELLED"],
])("a waiter that %s frees its place in the queue at once, and is never sent", async (_, end, code) => {
  const { call, started, finish } = oneAtATime({ maxQueued: 1 });
  const controller = new AbortController();
  void call("holds");
  const leaves = call("leaves", controller.signal);
  expect(await call("shed")).toMatchObject({
    code: "queue_full",
    message: "The desk takes 1 call(s) at a time, and its queue of 1 is full (queue_full). The call was not made.",
  });
  end(controller);
  expect(await leaves).toMatchObject({ code, effect: "none" });
  void call("follows");
  await finish("holds");
  expect(started()).toEqual(["holds", "follows"]);
});

test("a call that is already cancelled does not wait", async () => {
  const { call } = oneAtATime();
  void call("holds");
  expect(await call("late", AbortSignal.abort())).toMatchObject({ code: "CANCELLED", effect: "none" });
});

test.each(["first", "second"])("the %s call keeps its slot until its work ends, though cancelled", async (name) => {
  const { call, started, finish } = oneAtATime();
  const controller = new AbortController();
  if (name === "second") void call("first");
  const cancelled = call(name, controller.signal);
  if (name === "second") await finish("first");
  controller.abort();
  vi.advanceTimersByTime(1000);
  void call("next");
  await turn();
  expect(started()).not.toContain("next");
  await finish(name);
  expect([await cancelled, started().at(-1)]).toEqual([{ code: "done" }, "next"]);
});

test("a call that waited runs in its own caller's async context", async () => {
  const { run } = oneAtATime();
  const caller = new AsyncLocalStorage();
  const calls = ["ann", "bob", "cy"].map((name) => caller.run(name, () => run(async () => caller.getStore())));
  expect(await Promise.all(calls)).toEqual(["ann", "bob", "cy"]);
  caller.disable();
});

test.each([
  ["are served", ({ finish }) => finish("holds"), "done"],
  ["time out", () => vi.advanceTimersByTime(1000), "queue_timeout"],
  ["are cancelled", ({ controller }) => controller.abort(), "CANCELLED"],
])("many waiters on one signal that %s leave no warning, timer or listener", async (_, end, code) => {
  const [warn, any] = [vi.spyOn(process, "emitWarning"), vi.spyOn(AbortSignal, "any")];
  const { run, call, finish } = oneAtATime();
  const controller = new AbortController();
  void call("holds");
  const waiters = Array.from({ length: 50 }, () => run(async () => ({ code: "done" }), controller.signal));
  end({ controller, finish });
  expect((await Promise.all(waiters)).map((outcome) => outcome.code)).toEqual(Array(50).fill(code));
  const signals = [controller.signal, ...any.mock.results.map(({ value }) => value)];
  expect(signals.flatMap((signal) => getEventListeners(signal, "abort"))).toEqual([]);
  expect([warn.mock.calls, vi.getTimerCount()]).toEqual([[], 0]);
});
