import { setTimeout as sleep } from "node:timers/promises";
import { tool, z } from "codecall/host";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { onBothEngines, start } from "./harness.js";

function desk() {
  const calls: any[] = [];
  const step = tool({ name: "step", inputSchema: { who: z.string(), ms: z.number(), mark: z.any().optional() } })(
    async (input) => {
      calls.push(input);
      await sleep(input.ms);
      if (input.ms % 5 === 0) throw new Error("no");
      return { ms: input.ms };
    },
  );
  return { calls, tools: [step] };
}

/** Each step calls, logs and puts the clock and a random number into its arguments. */
function scriptOf(who, steps) {
  const lines = steps.map(
    (delays) => `seen.push(await parallel(${JSON.stringify(delays)}, async (ms) => {
      const mark = [Date.now(), Math.random()];
      marks.push(mark);
      return (await callTool("step", { who: "${who}", ms, mark }, { throwOnError: false })).data?.ms ?? "failed";
    }));
    mcpLog("info", "step " + seen.length);`,
  );
  return `const seen = []; const marks = []; ${lines.join("\n")} return { seen, marks };`;
}

onBothEngines("parking", (engine) => {
  test.each(["full", "secure"])("at random moments changes no result, call, log or event under %s", async (preset) => {
    const { calls, tools } = desk();
    const sandbox = { maxActive: 1, maxWaiting: 50 };
    const { execute, events } = await start({ tools, engine, sandbox, vm: { preset, patterns: "off" } });
    const steps = fc.array(fc.array(fc.integer({ min: 0, max: 90 }), { minLength: 1, maxLength: 3 }), {
      minLength: 1,
      maxLength: 4,
    });
    const scripts = fc.sample(steps, { seed: 17, numRuns: 20 });
    const results = await Promise.all(scripts.map((each, who) => execute(scriptOf(who, each))));

    for (const [who, each] of scripts.entries()) {
      const own = calls.filter((call) => call.who === `${who}`);
      expect(own.map(({ ms }) => ms)).toEqual(each.flat());
      expect(results[who]).toEqual({
        status: "ok",
        result: {
          seen: each.map((delays) => delays.map((ms) => (ms % 5 ? ms : "failed"))),
          marks: own.map(({ mark }) => mark),
        },
        logs: each.map((_, index) => `[mcp:info] step ${index + 1}`),
      });
    }
    const count = (type) => events.filter((event) => event.type === `codecall:${type}`).length;
    expect([count("execution:start"), count("tool:call:start"), count("tool:call:replayed")]).toEqual([
      20,
      calls.length,
      0,
    ]);
    // With one slot, calls of different scripts can follow one another only if scripts were parked.
    expect(calls.filter((call, index) => call.who !== calls[index - 1]?.who).length).toBeGreaterThan(25);
  });
});

test("a crowd that is larger than the pool and its queue is served, and a budget counts once", async () => {
  let [waiting, open] = [0, () => {}];
  const all = new Promise<void>((resolve) => (open = resolve));
  const meet = tool({ name: "meet", inputSchema: {} })(() => (++waiting === 300 && open(), all.then(() => ({}))));
  const { execute } = await start({ tools: [meet], vm: { preset: "full", maxSteps: 2 } });
  const results = await Promise.all(
    Array.from({ length: 300 }, () => execute(`await callTool("meet"); await callTool("meet"); return 1`)),
  );
  expect([new Set(results.map(({ status }) => status)), waiting]).toEqual([new Set(["ok"]), 600]);
});

test.each([[{ sandbox: { maxActive: 1 } }], [{ sandbox: { maxActive: 1 }, vm: { preset: "metered" } }]])(
  "with %j nothing is parked, and a script that would start too late is refused with a time to retry",
  async (options: any) => {
    let [begun, open] = [0, () => {}];
    const gate = new Promise<void>((resolve) => (open = resolve));
    const write = tool({ name: "write", inputSchema: {} })(() => (begun++, gate.then(() => ({}))));
    const { execute } = await start({ tools: [write], ...options, vm: { deadlineMs: 3000, ...options.vm } });
    const script = `return await callTool("write", {});`;
    const first = execute(script);
    await vi.waitFor(() => expect(begun).toBe(1));
    expect((await execute(script)).error).toMatchObject({ code: "SANDBOX_BUSY", details: { retryAfterSeconds: 1 } });
    open();
    expect([(await first).status, begun]).toEqual(["ok", 1]);
  },
);
