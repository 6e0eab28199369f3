import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Plugin, PublicMcpError, ToolHook, tool, z } from "codecall/host";
import { beforeEach, describe, expect, test } from "vitest";
import { onBothEngines, shared, signedIn, start } from "./harness.js";
import { gate, ledger, visibleStore } from "./runs-tools.js";

const { tools, effects, reads, faults, hooks, reset } = ledger();
const vm = { preset: "full" };
const statuses = ({ writes }) => writes.map(({ input, status }) => `${input.id} ${status}`);
const mailAll = (...ids) => `for (const id of ${JSON.stringify(ids)}) await callTool("mail", { id }); return "sent"`;
beforeEach(reset);

onBothEngines("resuming a run", (engine) => {
  const desk = shared({ engine, tools, vm });
  const execute = async (...args) => (await desk()).execute(...args);

  test("sends the failed write again, and none that was done", async () => {
    faults.set("c", ["refuse"]);
    const failed = await execute(mailAll("a", "b", "c", "d"));
    expect(failed).toMatchObject({ status: "tool_error", runId: expect.stringMatching(/^run_[\da-f]{32}$/) });
    expect(failed.writes).toEqual([
      { tool: "mail", input: { id: "a" }, status: "done" },
      { tool: "mail", input: { id: "b" }, status: "done" },
      { tool: "mail", input: { id: "c" }, status: "failed", code: "EXECUTION" },
    ]);
    for (const replayed of [2, 4]) {
      expect(await execute(undefined, { resume: failed.runId })).toEqual({ status: "ok", result: "sent", replayed });
      expect(effects).toEqual(["a", "b", "c", "d"]);
    }
  });

  test("matches an edited script by tool, arguments in any order, and occurrence", async () => {
    const { runId } = await execute(`await callTool("mail", { id: "a", note: { x: 1, y: 2 } });
      await callTool("look", { id: "r" }); await callTool("mail", { id: "b" }); oops()`);
    const edited = `const b = await callTool("desk:mail", { id: "b" }, { raw: true });
      await callTool("look", { id: "r" });
      await callTool("mail", { note: { y: 2, x: 1 }, id: "a" });
      await callTool("mail", { id: "b" });
      return b`;
    const text = '{"id":"b","serial":1}';
    expect((await execute(edited, { resume: runId })).result).toEqual({
      content: [{ type: "text", text }],
      structuredContent: JSON.parse(text),
    });
    expect({ effects, reads }).toEqual({ effects: ["a", "b", "b"], reads: ["r"] });
  });

  test("never sends an unknown write again, not even from a retry loop, unless it is idempotent", async () => {
    faults.set("m", ["drop"]).set("l", ["drop"]);
    const failed = await execute(
      `await Promise.allSettled([callTool("mail", { id: "m" }), callTool("label", { id: "l" })]); oops()`,
    );
    expect(statuses(failed)).toEqual(["m unknown", "l unknown"]);
    const retrying = `const errors = [];
      for (let i = 0; i < 3; i++) await callTool("mail", { id: "m" }).catch((error) => errors.push(error.code));
      return [errors, (await callTool("label", { id: "l" })).id]`;
    expect((await execute(retrying, { resume: failed.runId })).result).toEqual([Array(3).fill("WRITE_UNKNOWN"), "l"]);
    expect(effects).toEqual(["m", "l", "l"]);
    const again = await execute(mailAll("m"), { resume: failed.runId });
    expect(again.error.message).toContain("its outcome is unknown, so it was not sent again");
    expect(statuses(again)).toEqual(["m unknown", "l done"]);
  });

  test.each([
    ["the same script", undefined],
    ["one that no longer retries", mailAll("a", "z")],
  ])("does not repeat a write that failed and was then retried with success, for %s", async (_, script) => {
    faults.set("a", ["refuse"]).set("z", ["refuse"]);
    const { runId } = await execute(
      `await callTool("mail", { id: "a" }).catch(() => callTool("mail", { id: "a" })); ${mailAll("z")}`,
    );
    expect((await execute(script, { resume: runId })).status).toBe("ok");
    expect(effects).toEqual(["a", "z"]);
  });

  test("replays random numbers, the clock, timers and the order in which calls settled", async () => {
    hooks.onCall = (id) => sleep({ slow: 40, middle: 20 }[id] ?? 0);
    faults.set("last", ["refuse"]);
    const script = `const order = [];
      await Promise.all(["slow", "middle", "fast"].map(async (id) => {
        await callTool("look", { id });
        await new Promise((resolve) => setTimeout(resolve, 5));
        await callTool("mail", { id: "after " + id, note: [order.push(id), Math.random(), Date.now(), new Date(), Date(), performance.now(), crypto.randomUUID()] });
      }));
      ${mailAll("last")}`;
    const { runId } = await execute(script);
    expect(await execute(script, { resume: runId })).toEqual({ status: "ok", result: "sent", replayed: 6 });
    expect(effects.toSorted()).toEqual(["after fast", "after middle", "after slow", "last"]);
  });

  test.skipIf(engine === "quickjs")("replays the time that Intl formats when it is given no date", async () => {
    faults.set("last", ["refuse"]);
    const script = `const clock = new Intl.DateTimeFormat("en", { second: "numeric", fractionalSecondDigits: 3 });
      await callTool("mail", { id: "stamped", note: [clock.format(), clock.formatToParts()] });
      await callTool("mail", { id: "last" });
      return [1500].map(clock.format)`;
    const { runId } = await execute(script);
    expect((await execute(script, { resume: runId })).result).toEqual(["1.500"]);
    expect(effects).toEqual(["stamped", "last"]);
  });

  test("takes null and the empty string for fields that are not set", async () => {
    faults.set("b", ["refuse"]);
    const { runId } = await execute(mailAll("a", "b"), { resume: null, allowedTools: null });
    for (const [script, replayed] of [
      ["", 1],
      [null, 2],
    ]) {
      expect(await execute(undefined, { script, resume: runId })).toEqual({ status: "ok", result: "sent", replayed });
    }
    expect(effects).toEqual(["a", "b"]);
  });

  test("moves the clock only when something settles, and frees a script that spins on it", async () => {
    const { result } = await execute(`const start = Date.now();
      for (let i = 0, x = 0; i < 300000; i++) x += i;
      const computing = Date.now() - start;
      while (Date.now() - start < 10);
      return [computing, new Date() instanceof Date, Math.random() !== Math.random()]`);
    expect(result).toEqual([0, true, true]);
  });

  test("lets the writes that are under way finish when the script fails, and starts no other", async () => {
    hooks.onCall = () => sleep(30);
    faults.set("b", ["refuse"]);
    const failed = await execute(`await Promise.all(["a", "b"].map(async (id) => {
      await callTool("mail", { id }); await callTool("mail", { id: id + "2" }) }))`);
    expect(statuses(failed)).toEqual(["a done", "b failed"]);
    expect(effects).toEqual(["a"]);
  });

  test("calls a cancelled write unknown, and one that was still queued failed", async () => {
    const controller = new AbortController();
    const ids = [...Array(17).keys()].map(String);
    for (const id of ids) faults.set(id, ["hang"]);
    hooks.onCall = async () => void (effects.length === 16 && controller.abort());
    const script = `const all = Promise.all(${JSON.stringify(ids)}.map((id) => callTool("mail", { id }))); await all`;
    const { error, writes } = await execute(script, {}, { signal: controller.signal });
    expect(error.code).toBe("CANCELLED");
    expect(writes.slice(0, 16).map(({ status }) => status)).toEqual(Array(16).fill("unknown"));
    expect(writes.slice(16).every(({ code }) => code === "NOT_SENT")).toBe(true);
    expect(effects).toHaveLength(16);
  });

  test("keeps a run whose result was cut, so that a second look fetches nothing", async () => {
    const look = `const { id } = await callTool("look", { id: "big" });`;
    const first = await execute(`${look} return Array(9000).fill(id)`);
    expect(first).toMatchObject({ status: "ok", truncated: true, writes: [] });
    expect((await execute(`${look} return id`, { resume: first.runId })).result).toBe("big");
    expect(reads).toEqual(["big"]);
  });

  test("keeps a run that logged its failure and returned nothing", async () => {
    faults.set("b", ["refuse"]);
    const result = await execute(`async function main() { ${mailAll("a", "b")} } main().catch(console.error)`);
    expect([result.status, statuses(result)]).toEqual(["ok", ["a done", "b failed"]]);
    expect((await execute(undefined, { resume: result.runId })).result).toBe("sent");
    expect(effects).toEqual(["a", "b"]);
  });

  test("keeps a run that returned without awaiting a write", async () => {
    faults.set("a", ["hang"]);
    const result = await execute(`callTool("mail", { id: "a" }); await callTool("look", { id: "r" }); return 1`);
    expect(result).toMatchObject({ status: "ok", hint: expect.stringContaining("1 call(s) unfinished") });
    expect(statuses(result)).toEqual(["a unknown"]);
  });
});

describe("a run", () => {
  const desk = shared({ tools, vm });

  test("belongs to its caller, and to anyone else is like one that never was", async () => {
    const { execute } = await desk();
    const { runId } = await execute(`${mailAll("a")}.x.y`, {}, signedIn("ann"));
    const other = await execute(undefined, { resume: runId }, signedIn("bo"));
    expect(other).toMatchObject({ status: "runtime_error", error: { code: "RUN_NOT_FOUND" } });
    expect(await execute(undefined, { resume: "run_0" }, signedIn("bo"))).toEqual(other);
    expect((await execute(mailAll("a"), { resume: runId }, signedIn("ann"))).status).toBe("ok");
    expect(effects).toEqual(["a"]);
  });

  test("is claimed by one resume at a time", async () => {
    const { execute } = await desk();
    const [entered, release] = [gate(), gate()];
    const { runId } = await execute("oops()");
    hooks.onCall = async () => void (entered.open(), await release.opened);
    const first = execute(mailAll("a"), { resume: runId });
    await entered.opened;
    expect((await execute(mailAll("a"), { resume: runId })).error.code).toBe("RUN_BUSY");
    release.open();
    expect((await first).status).toBe("ok");
    expect(effects).toEqual(["a"]);
  });

  test("keeps its allowedTools, and its writes through an edit that does not parse", async () => {
    const { execute } = await desk();
    const { runId } = await execute(`${mailAll("a")}.x.y`, { allowedTools: ["mail"] });
    expect(statuses(await execute("return (", { resume: runId }))).toEqual(["a done"]);
    expect((await execute(`await callTool("look", { id: "r" })`, { resume: runId })).error.code).toBe("ACCESS_DENIED");
  });

  test("lists the writes that need attention first when there are too many to list", async () => {
    faults.set("399", ["drop"]);
    const failed = await (await desk()).execute(`for (let id = 0; ; id++) await callTool("mail", { id: "" + id })`);
    expect(failed.writeCounts).toEqual({ done: 399, failed: 0, unknown: 1 });
    expect(statuses(failed).at(-1)).toBe("399 unknown");
    expect(JSON.stringify(failed).length).toBeLessThan(13_000);
  });

  test("has audit events that name it without giving its id away", async () => {
    const { execute, events } = await desk();
    const { runId } = await execute(`${mailAll("a")}.x.y`);
    const { run } = events.findLast(({ type }) => type === "codecall:run:saved").data;
    events.length = 0;
    await execute(mailAll("a"), { resume: runId });
    expect(events.map(({ type }) => type.slice(9))).toEqual([
      "run:resumed",
      "execution:start",
      "tool:call:replayed",
      "execution:success",
    ]);
    expect(events[0].data).toEqual({ run, edited: true });
    expect(JSON.stringify(events)).not.toContain(runId.slice(4));
  });

  test("expires", async () => {
    const { execute } = await start({ tools, vm, runs: { ttlMs: 1 } });
    const { runId } = await execute("oops()");
    await sleep(20);
    expect((await execute("1", { resume: runId })).error.code).toBe("RUN_NOT_FOUND");
  });

  test("is kept under any preset that asks for it, and under none that does not", async () => {
    const [on, off] = await Promise.all([start({ tools, runs: true }), start({ tools, vm, runs: false })]);
    const script = `await callTool("mail", { id: "a" }); throw "no"`;
    expect(statuses(await on.execute(script))).toEqual(["a done"]);
    expect(Object.keys(await off.execute(script))).toEqual(["status", "error"]);
  });
});

describe("what counts as failed", () => {
  const write = (name, handler, metadata = {}) => tool({ name, inputSchema: { id: z.string() }, ...metadata })(handler);
  @Plugin({ name: "late" })
  class LateRefusal {
    @ToolHook.Did("execute", { filter: ({ state }) => state.tool.name === "hook_after" })
    after() {
      throw new PublicMcpError("withheld");
    }
  }
  const desk = shared({
    vm,
    app: { plugins: [LateRefusal] },
    tools: [
      write("reports", () => ({ content: [{ type: "text", text: "no" }], isError: true })),
      write("throws", () => Promise.reject(new Error("bug"))),
      write("bad_input", () => 1, { inputSchema: { id: z.number() } }),
      write("slow", () => new Promise(() => {}), { timeout: { executeMs: 5 } }),
      write("fetch_lost", () => Promise.reject(new TypeError("fetch failed", { cause: { code: "UND_ERR_SOCKET" } }))),
      write("bad_output", () => ({ n: "x" }), { outputSchema: { n: z.number() } }),
      write("hook_after", () => 1),
    ],
  });

  test.each([
    ["reports", "failed"],
    ["throws", "failed"],
    ["bad_input", "failed"],
    ["slow", "unknown"],
    ["fetch_lost", "unknown"],
    ["bad_output", "unknown"],
    ["hook_after", "unknown"],
  ])("the write %s is %s", async (name, status) => {
    expect(statuses(await (await desk()).execute(`await callTool("${name}", { id: "a" })`))).toEqual([`a ${status}`]);
  });
});

describe("a replayed call", () => {
  const pay = tool({
    name: "pay",
    inputSchema: { cents: z.number() },
    authorities: { guards: [({ user, input }) => (input.cents ?? 0) < user.claims.max] },
  })(() => "paid");
  const limited = tool({ name: "limited", inputSchema: {}, rateLimit: { maxRequests: 1 } })(() => 1);
  const desk = shared({ tools: [...tools, pay, limited], vm: { ...vm, maxSteps: 3, callsPerMinute: 3 } });

  test.each([
    ["the tool", 0, "ACCESS_DENIED"],
    ["these arguments", 10, "AUTHORITY_DENIED"],
  ])("is refused once the caller has lost the right to %s", async (sub, max, code) => {
    const { execute } = await desk();
    const script = `const name = "pay"; return (await callTool(name, { cents: 50 })).value`;
    const { runId } = await execute(`${script}.x.y`, {}, signedIn(sub, { max: 100 }));
    expect((await execute(script, { resume: runId }, signedIn(sub, { max }))).error.code).toBe(code);
    expect((await execute(script, { resume: runId }, signedIn(sub, { max: 100 }))).result).toBe("paid");
  });

  test("counts toward maxSteps, and uses no rate budget", async () => {
    const { execute } = await desk();
    const three = `await callTool("limited"); ${mailAll("a", "b")}`;
    const { runId } = await execute(`${three}.x.y`);
    expect((await execute(three, { resume: runId })).status).toBe("ok");
    expect((await execute(`await callTool("limited"); ${mailAll("a", "b", "c")}`, { resume: runId })).error.code).toBe(
      "MAX_STEPS",
    );
  });

  test("enters the pattern history at its recorded time", async () => {
    const seen = [];
    const custom = [{ id: "SPY", description: "Looks on", test: (call) => !seen.push(call.at) }];
    const { execute } = await start({ tools, vm: { ...vm, patterns: { custom } } });
    const { runId } = await execute(`${mailAll("a")}.x.y`);
    const recorded = Date.now();
    await sleep(20);
    await execute(mailAll("a", "b"), { resume: runId });
    expect(seen.map((at) => at > recorded)).toEqual([false, false, true]);
  });
});

describe("the store", () => {
  const { store, runs, holders, state } = visibleStore();
  const desk = shared({ tools, vm, runs: { store } });
  beforeEach(() => void (runs.clear(), (state.down = false)));

  test("gets nothing from a run that succeeds whole on its first try", async () => {
    expect((await (await desk()).execute(mailAll("a"))).status).toBe("ok");
    expect(runs.size + holders.size).toBe(0);
  });

  test("has a resumed write as unknown before it is sent, so a server that dies then does not repeat it", async () => {
    const { execute } = await desk();
    const { runId } = await execute("oops()");
    let atDeath;
    hooks.onCall = async () => void (atDeath = structuredClone([...runs]));
    await execute(mailAll("a"), { resume: runId });
    runs.set(...atDeath[0]);
    expect((await execute(undefined, { resume: runId })).error.code).toBe("WRITE_UNKNOWN");
    expect(effects).toEqual(["a"]);
  });

  test("being down stops a resumed script before its next write, and says why", async () => {
    const { execute } = await desk();
    const { runId } = await execute("oops()");
    hooks.onCall = async () => void (state.down = true);
    const script = `for (const id of ["a", "b"]) await callTool("mail", { id }).catch(() => {})`;
    const stopped = await execute(script, { resume: runId });
    expect(stopped.error).toMatchObject({
      code: "RUN_STORE_UNAVAILABLE",
      message: expect.stringContaining("run store cannot be reached"),
    });
    expect(statuses(stopped)).toEqual(["a done", "b failed"]);
    expect((await execute(script, { resume: runId })).error.code).toBe("RUN_STORE_UNAVAILABLE");
    expect(effects).toEqual(["a"]);
  });

  test("being down leaves a first try working, and its failure without a runId", async () => {
    state.down = true;
    const failed = await (await desk()).execute(`${mailAll("a")}.x.y`);
    expect(failed).toMatchObject({
      runError: expect.stringContaining("RUN_STORE_UNAVAILABLE"),
      writes: [{ status: "done" }],
    });
    expect(failed).not.toHaveProperty("runId");
  });

  test("giving the run to another holder stops this one's writes", async () => {
    const { execute } = await desk();
    const { runId } = await execute("oops()");
    hooks.onCall = async () => holders.clear();
    expect((await execute(mailAll("a", "b"), { resume: runId })).error.code).toBe("RUN_BUSY");
    expect(effects).toEqual(["a"]);
  });

  test.each([
    ["a later format", (head) => JSON.stringify({ ...JSON.parse(head), version: 2 }), "stored in format 2"],
    ["damage", (head) => head.slice(0, 9), "damaged"],
  ])("holding %s runs nothing", async (_, alter, message) => {
    const { execute } = await desk();
    const { runId } = await execute("oops()");
    for (const fields of runs.values()) fields.head = alter(fields.head);
    const { error } = await execute(mailAll("a"), { resume: runId });
    expect(error).toMatchObject({ code: "RUN_UNREADABLE", message: expect.stringContaining(message) });
    expect([effects, holders.size]).toEqual([[], 0]);
  });

  test("holding a run of format 1 resumes it", async () => {
    const { execute } = await desk();
    const { runId } = await execute("oops()");
    // As the first release stores a run. Every later one must read it.
    runs.set(
      [...runs.keys()][0],
      JSON.parse(readFileSync(new URL("fixtures/run-format-1.json", import.meta.url), "utf8")),
    );
    const result = [{ id: "a", serial: 0 }, "WRITE_UNKNOWN", { id: "c", serial: 0 }];
    expect(await execute(undefined, { resume: runId })).toMatchObject({ status: "ok", result, replayed: 1, runId });
    expect(effects).toEqual(["c"]);
  });
});
