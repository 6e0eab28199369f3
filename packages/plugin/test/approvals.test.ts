import { setTimeout as sleep } from "node:timers/promises";
import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { tool, z } from "codecall/host";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { onBothEngines, shared, signedIn, start } from "./harness.js";
import { gate, ledger, visibleStore } from "./runs-tools.js";

const { tools, effects, reads, faults, hooks, reset } = ledger();
const vm = { preset: "full" };
const questions = [];
let answer;
const ask = (question) => (questions.push(question), answer(question));
const askedIds = () => questions.map(({ calls }) => calls.map(({ input }) => input.id));
beforeEach(() => {
  reset();
  questions.length = 0;
  answer = () => "allow";
});

onBothEngines("the operator's ask", (engine) => {
  const desk = shared({
    engine,
    tools,
    vm: { ...vm, maxParallel: 2 },
    sandbox: { maxActive: 1 },
    approvals: { require: "destructive", ask },
  });
  const execute = async (...args) => (await desk()).execute(...args);

  test("gets one question for a fan-out that is wider than maxParallel and uneven in time", async () => {
    hooks.onCall = (id) => sleep(id === "a" ? 30 : 0);
    const script = `await Promise.all([..."abcde"].map(async (id) => { await callTool("look", { id }); await callTool("mail", { id }) })); return 1`;
    expect(await execute(script, {}, signedIn("ann"))).toEqual({ status: "ok", result: 1 });
    expect(askedIds().map((ids) => ids.toSorted())).toEqual([[..."abcde"]]);
    expect(questions[0]).toMatchObject({ caller: "user:ann", calls: { 0: { tool: "mail", appId: "desk" } } });
    expect([effects.toSorted(), reads.toSorted()]).toEqual([[..."abcde"], [..."abcde"]]);
  });

  test("is asked while the run holds no sandbox, and while the script's timers stand still", async () => {
    answer = async () =>
      (await sleep(60), await execute("return 'beside'")).result === "beside" ? "allow" : "decline";
    const script = `return Promise.race([callTool("mail", { id: "a" }), new Promise((resolve) => setTimeout(resolve, 20_000, "late"))])`;
    expect((await execute(script)).result).toEqual({ id: "a", serial: 0 });
  });

  test("has earlier failures and declines replayed as they happened", async () => {
    faults.set("l", ["refuse"]);
    answer = ({ calls }) => (calls[0].input.id === "no" ? "decline" : "allow");
    const script = `const outcomes = [];
      for (const [name, id] of [["label", "l"], ["mail", "no"], ["mail", "yes"]]) {
        outcomes.push(await callTool(name, { id, note: Math.random() }).then(() => "made", (error) => error.code));
      }
      console.log("once");
      return outcomes`;
    expect(await execute(script)).toEqual({
      status: "ok",
      result: ["EXECUTION", "APPROVAL_DECLINED", "made"],
      logs: ["once"],
    });
    expect([askedIds(), effects]).toEqual([[["no"], ["yes"]], ["yes"]]);
  });

  test("allows a tool for the rest of the run, but not for another run or an edited script", async () => {
    answer = () => "allow-tool";
    const { runId } = await execute(`for (const id of "abc") await callTool("mail", { id }); oops()`);
    await execute(`await callTool("mail", { id: "d" })`);
    await execute(`for (const id of "abce") await callTool("mail", { id })`, { resume: runId });
    expect([askedIds(), effects]).toEqual([[["a"], ["d"], ["e"]], [..."abcde"]]);
  });

  test("allows one call, not a second just like it", async () => {
    await execute(`await callTool("mail", { id: "a" }); await callTool("mail", { id: "a" })`);
    expect(askedIds()).toEqual([["a"], ["a"]]);
  });
});

describe("approvals", () => {
  const desk = shared({ tools, approvals: { require: "writes", ask } });

  test("cover invoke and a script under the default preset alike, with audit events", async () => {
    const { invoke, execute, events } = await desk();
    expect((await invoke("label", { id: "a" })).structuredContent.id).toBe("a");
    answer = () => "decline";
    expect(await execute(`await callTool("label", { id: "b" })`)).toEqual({
      status: "tool_error",
      error: {
        source: "tool",
        toolName: "label",
        code: "APPROVAL_DECLINED",
        message: 'The call to "label" was declined, and was not made.',
      },
    });
    await invoke("look", { id: "r" });
    expect([askedIds(), effects]).toEqual([[["a"], ["b"]], ["a"]]);
    expect(events.map(({ type }) => type.slice(9))).toEqual([
      "approval:requested",
      "approval:granted",
      "invoke:performed",
      "execution:start",
      "approval:requested",
      "approval:declined",
      "tool:call:replayed",
      "execution:failure",
      "invoke:performed",
    ]);
    expect(events[1].data).toEqual({ run: expect.any(String), callCount: 1, toolNames: ["label"], answer: "allow" });
  });

  test.each([
    ["throws", () => Promise.reject(new Error("pager is down"))],
    ["answers true", () => true],
    ["answers nothing", () => undefined],
  ])("make no call when ask %s", async (_, given) => {
    answer = given;
    expect(await (await desk()).invoke("mail", { id: "a" })).toMatchObject({
      isError: true,
      _meta: { code: "APPROVAL_UNAVAILABLE" },
    });
    expect(effects).toEqual([]);
  });

  test("make no call when the client cancels during the question, whatever is answered later", async () => {
    const controller = new AbortController();
    answer = async () => (controller.abort(), await sleep(5), "allow");
    await (await desk()).invoke("mail", { id: "a" }, { signal: controller.signal });
    await sleep(20);
    expect([questions[0].signal.aborted, effects]).toEqual([true, []]);
  });

  test("show text as text, and every argument whole", async () => {
    await (await desk()).invoke("mail", { id: "a\n2. look \u202e", note: "x".repeat(9000) });
    const [heading, , line, ...rest] = questions[0].message.split("\n");
    expect([heading, rest]).toEqual(["Allow this tool call?", []]);
    expect(line).toBe(`1. mail {"id":"a\\n2. look \\u{202e}","note":"${"x".repeat(9000)}"}`);
    expect(questions[0].calls[0].input.note).toHaveLength(9000);
  });

  test("go by the operator's rule, and ask when it throws", async () => {
    const require = ({ input }) => input.note.cents > 100;
    const { invoke } = await start({ tools, approvals: { require, ask } });
    for (const input of [{ id: "small", note: { cents: 1 } }, { id: "large", note: { cents: 101 } }, { id: "odd" }])
      await invoke("look", input);
    expect(askedIds()).toEqual([["large"], ["odd"]]);
  });

  test("use none of the deadline", async () => {
    const { execute } = await start({ tools, vm: { ...vm, deadlineMs: 1500 }, approvals: { require: "writes", ask } });
    answer = () => sleep(1600, "allow");
    expect((await execute(`return (await callTool("mail", { id: "a" })).id`)).result).toBe("a");
  });

  test("make no approved call while the store is down", async () => {
    const { store, state } = visibleStore();
    const { invoke } = await start({ tools, runs: { store }, approvals: { require: "writes", ask } });
    answer = () => ((state.down = true), "allow");
    for (const _when of ["after the question", "before it"]) {
      expect((await invoke("mail", { id: "a" }))._meta.code).toBe("RUN_STORE_UNAVAILABLE");
    }
    expect([questions.length, effects]).toEqual([1, []]);
  });
});

describe("a question to the client", () => {
  const nest = tool({ name: "nest", inputSchema: { script: z.string() }, codecall: { visibleInListTools: true } })(
    (input, context) => context.callTool("codecall:execute", input),
  );
  const desk = shared({ tools: [...tools, nest], vm, approvals: { require: "destructive" } });
  const script = `return (await callTool("mail", { id: "a" })).id`;
  const allow = { approval: { action: "accept", content: { decision: "allow" } } };

  /** A modern client that hands each round to the test. */
  async function connect(caller, capabilities = { elicitation: {} }) {
    const client = new Client({ name: "test", version: "1" }, { capabilities, versionNegotiation: { mode: "auto" } });
    const [near, far] = InMemoryTransport.createLinkedPair();
    await (await desk()).server.connect(far, signedIn(caller));
    await client.connect(near);
    onTestFinished(() => client.close());
    return (input, round = {}, name = "codecall:execute") =>
      client.callTool({ name, arguments: input, ...round }, { allowInputRequired: true });
  }

  test("is answered from a new connection of the same caller, and two answers make one call", async () => {
    const { requestState } = await (await connect("ann"))({ script });
    const round = { requestState, inputResponses: allow };
    expect((await (await connect("bo"))({ script }, round)).structuredContent.error.code).toBe("RUN_NOT_FOUND");
    const again = await connect("ann");
    for (const _time of [1, 2])
      expect((await again({ script }, round)).structuredContent).toEqual({ status: "ok", result: "a" });
    expect(effects).toEqual(["a"]);
  });

  test("approves the stored script, whatever arguments come with the answer", async () => {
    const call = await connect("ann");
    const { requestState } = await call({
      script: `await callTool("mail", { id: "a" }); const name = "look"; await callTool(name, { id: "r" })`,
      allowedTools: ["mail"],
    });
    const swapped = await call(
      { script: `await callTool("mail", { id: "other" })` },
      { requestState, inputResponses: allow },
    );
    expect(swapped.structuredContent.error).toMatchObject({ code: "ACCESS_DENIED", toolName: "look" });
    expect(effects).toEqual(["a"]);
  });

  test("cannot be answered by any argument, by a guess, or by the answer to an earlier question", async () => {
    const call = await connect("ann");
    const { requestState } = await call({ script });
    const [runId] = requestState.split(".");
    const tries = [
      [{ script, requestState, inputResponses: allow, approved: true }, {}],
      [{ script, resume: runId }, {}],
      [{ script }, { inputResponses: allow }],
      [{ script }, { requestState: `${runId}.0`, inputResponses: allow }],
      [{ script }, { requestState, inputResponses: allow }],
    ];
    for (const [input, round] of tries) expect((await call(input, round)).resultType).toBe("input_required");
    expect(effects).toEqual([]);
  });

  test("is not put to a client that cannot ask, nor from inside another tool", async () => {
    const unable = await (await connect("ann", {}))({ script });
    const nested = await (await connect("ann"))({ script }, {}, "nest");
    for (const { structuredContent } of [unable, nested]) {
      expect(structuredContent).toMatchObject({
        error: { code: "APPROVAL_UNAVAILABLE" },
        writes: [{ status: "failed" }],
      });
    }
    expect(effects).toEqual([]);
  });

  test("is answered once when two answers race", async () => {
    const call = await connect("ann");
    const round = { requestState: (await call({ script })).requestState, inputResponses: allow };
    const [entered, release] = [gate(), gate()];
    hooks.onCall = async () => void (entered.open(), await release.opened);
    const first = call({ script }, round);
    await entered.opened;
    expect((await call({ script }, round)).structuredContent.error.code).toBe("RUN_BUSY");
    release.open();
    expect([(await first).structuredContent.result, effects]).toEqual(["a", ["a"]]);
  });
});
