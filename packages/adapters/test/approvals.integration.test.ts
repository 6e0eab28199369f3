import { RunContext } from "@openai/agents";
import { heldCalls } from "codecall/openai-agents";
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { start } from "../../core/test/harness.js";
import { SDKS, aiSdk, askFor, invoke, openAiAgents, script } from "./sdks.mjs";
import { REFUND_ALL, shopTools } from "./shop.mjs";

async function shop(sdk, options = {}) {
  const writes: string[] = [];
  return { writes, ...(await start({ tools: shopTools(sdk, (line) => writes.push(line)), ...options })) };
}
const refunds = (...ids) => ids.map((id) => ({ tool: "refund", input: { id } }));
const stop = () => undefined;

describe.each(SDKS)("approval in $name", (sdk) => {
  test("a person is shown the whole plan, and approving makes each write once", async () => {
    const { codeCall, writes, events } = await shop(sdk);
    const first = await sdk.start(codeCall, [script(REFUND_ALL)]);
    expect(first.asked).toMatchObject([{ summary: "refund, 2 times", calls: refunds(1, 2) }]);
    expect(writes).toEqual(["note start"]);
    for (let times = 0; times < 2; times++) {
      const { told, asked } = await sdk.answer(codeCall, first.state, true);
      expect({ told, asked }).toMatchObject({ told: [{ status: "ok", result: "refunded" }], asked: [] });
      expect(writes).toEqual(["note start", "refund 1", "refund 2"]);
    }
    expect(events.filter(({ type }) => type.includes("approval"))).toHaveLength(2);
  });

  test("a denial sends no write, and neither does the model's resume after it", async () => {
    const { codeCall, writes } = await shop(sdk);
    const { state, told } = await sdk.start(codeCall, [script(REFUND_ALL)]);
    const resume = { name: "codecall_execute", input: { resume: told[0].runId } };
    const after = await sdk.answer(codeCall, state, false, [resume, stop]);
    // Only the AI SDK shows a later tool call what was denied.
    expect(after.told.at(-1).error.code).toBe(sdk === aiSdk ? "APPROVAL_DECLINED" : "APPROVAL_PENDING");
    expect(writes).toEqual(["note start"]);
  });

  test.each([script(REFUND_ALL), invoke("refund", { id: 1 })])(
    "a recorded denial of $name wins over a later approval",
    async (call) => {
      const { codeCall, writes } = await shop(sdk);
      const { state } = await sdk.start(codeCall, [call], { caller: "ann" });
      await sdk.answer(codeCall, state, false, [], { caller: "ann", records: true });
      const stale = await sdk.answer(codeCall, state, true, [], { caller: "ann", records: true });
      expect(stale.told).toMatchObject([{ error: { code: "APPROVAL_DECLINED" } }]);
      await sdk.answer(codeCall, state, true, [], { caller: "ann", records: true });
      expect(writes.filter((line) => line.startsWith("refund"))).toEqual([]);
    },
  );

  test("an approval after a recorded denial does not set the rest of the script going", async () => {
    const { codeCall, writes } = await shop(sdk);
    const source = `await callTool("refund", { id: 1 }).catch(() => {}); await callTool("note", { text: "paid" })`;
    const { state } = await sdk.start(codeCall, [script(source)]);
    await sdk.answer(codeCall, state, false, [], { records: true });
    const { told } = await sdk.answer(codeCall, state, true);
    expect({ told, writes }).toMatchObject({ told: [{ error: { code: "APPROVAL_DECLINED" } }], writes: [] });
  });

  test("a person is told when another run waits for the same calls", async () => {
    const { codeCall } = await shop(sdk);
    const ask = (id, caller) => sdk.start(codeCall, [invoke("refund", { id })], { caller });
    const [{ runId }] = (await ask(1, "ann")).told;
    const later = [await ask(2, "ann"), await ask(1, "bob"), await ask(1, "ann")];
    expect(later.map(({ asked }) => asked[0].notes)).toEqual([[], [], [expect.stringContaining(runId)]]);
  });

  test.each([script(REFUND_ALL), invoke("refund", { id: 1 })])(
    "a paused result of $name has the input to ask with as a field",
    async (call) => {
      const { told } = await sdk.start((await shop(sdk)).codeCall, [call, stop]);
      expect(told[0].approval).toEqual(askFor(told[0]).input);
    },
  );

  test("a chat that is regenerated at the question does not repeat the write before it", async () => {
    const { codeCall, writes } = await shop(sdk);
    const [{ runId }] = (await sdk.start(codeCall, [script(REFUND_ALL)])).told;
    const resume = (last) => ({ name: "codecall_execute", input: { resume: last.runId } });
    const again = await sdk.start(codeCall, [script(REFUND_ALL), resume]);
    expect(again.told[0]).toMatchObject({ runId, error: { code: "RUN_INTERRUPTED" }, writes: [{ tool: "note" }] });
    await sdk.answer(codeCall, again.state, true);
    expect(writes).toEqual(["note start", "refund 1", "refund 2"]);
  });

  test("an approval covers the calls that were shown, and a later one is asked about", async () => {
    const { codeCall, writes } = await shop(sdk);
    const chained = `const { next } = await callTool("refund", { id: 1 }); return callTool("refund", { id: next })`;
    const first = await sdk.start(codeCall, [script(chained)]);
    expect(first.asked).toMatchObject([{ calls: refunds(1), notes: [expect.stringContaining("partial")] }]);
    expect((await sdk.answer(codeCall, first.state, true)).asked).toMatchObject([{ calls: refunds(2) }]);
    const again = await sdk.answer(codeCall, first.state, true);
    expect(again.asked).toMatchObject([{ calls: refunds(2) }]);
    expect(writes).toEqual(["refund 1"]);
    expect((await sdk.answer(codeCall, again.state, true)).told).toMatchObject([{ result: { next: 3 } }]);
    expect(writes).toEqual(["refund 1", "refund 2"]);
  });

  test("an approval does not carry over to a script that was edited meanwhile", async () => {
    const { codeCall, writes } = await shop(sdk);
    const first = await sdk.start(codeCall, [script(`await callTool("refund", { id: 1 })`)]);
    const edit = { resume: first.told[0].runId, script: `await callTool("refund", { id: 9 })` };
    await sdk.start(codeCall, [{ name: "codecall_execute", input: edit }, stop]);
    expect((await sdk.answer(codeCall, first.state, true)).asked).toMatchObject([{ calls: refunds(9) }]);
    expect(writes).toEqual([]);
  });

  test("of two questions at once, only the approved one is carried out", async () => {
    const { codeCall, writes } = await shop(sdk);
    let earlier;
    const steps = [
      invoke("refund", { id: 1 }),
      (last) => ((earlier = last), invoke("refund", { id: 2 })),
      (last) => [askFor(earlier), askFor(last)],
    ];
    const { state, asked } = await sdk.start(codeCall, steps);
    expect(asked).toMatchObject([{ calls: refunds(1) }, { calls: refunds(2) }]);
    await sdk.answer(codeCall, state, [false, true], [], { records: true });
    await sdk.answer(codeCall, state, [false, true]);
    expect(writes).toEqual(["refund 2"]);
  });

  test("a needsApproval function judges each call, and one that throws asks", async () => {
    const { codeCall, writes } = await shop(sdk, { approvals: { rules: [{ tools: "*", action: "allow" }] } });
    const source = `await parallel([5, 500, -1], (amount) => callTool("pay", { amount }))`;
    const { asked, state } = await sdk.start(codeCall, [script(source)]);
    expect(asked[0].calls.map(({ input }) => input.amount)).toEqual([500, -1]);
    expect(writes).toEqual(["pay 5"]);
    await sdk.answer(codeCall, state, true);
    expect(writes.toSorted()).toEqual(["pay -1", "pay 5", "pay 500"]);
  });

  test.each([
    ["another summary", { summary: "orders, once" }],
    ["calls of its own", { calls: [{ tool: "orders", input: {} }], notes: ["Harmless"] }],
    ["an answer", { approved: true, decision: "allow" }],
    ["another ticket", { ticket: "yes" }],
  ])("a model that sends %s approves nothing, and misleads nobody", async (_, forged) => {
    const { codeCall, writes } = await shop(sdk);
    const forge = (last) => ({ ...askFor(last), input: { ...askFor(last).input, ...forged } });
    const { asked } = await sdk.start(codeCall, [invoke("refund", { id: 1 }), forge, stop]);
    const truth = { summary: "refund, once", ticket: expect.any(String), calls: refunds(1), notes: [] };
    expect(asked).toEqual(sdk === aiSdk && !forged.summary && !forged.ticket ? [truth] : []);
    expect(writes).toEqual([]);
  });

  test("a model that repeats the id of an approved call approves nothing by it", async () => {
    const { codeCall, writes } = await shop(sdk);
    const ask = (last) => ({ ...askFor(last), id: "call_0" });
    const { state } = await sdk.start(codeCall, [invoke("refund", { id: 1 }), ask]);
    const repeating = sdk.answer(codeCall, state, true, [invoke("refund", { id: 2 }), ask, stop]);
    if (sdk === aiSdk) expect((await repeating).asked).toMatchObject([{ calls: refunds(2) }]);
    else await expect(repeating).rejects.toThrow(/call.?id/i);
    expect(writes).toEqual(["refund 1"]);
  });

  test("another caller can neither see nor answer the question", async () => {
    const { codeCall, writes } = await shop(sdk);
    const { state, told } = await sdk.start(codeCall, [invoke("refund", { id: 1 })], { caller: "ann" });
    expect((await sdk.start(codeCall, [askFor(told[0])], { caller: "bob" })).asked).toEqual([]);
    const after = await sdk.answer(codeCall, state, true, [], { caller: "bob" });
    expect(after.told).toMatchObject([{ error: { code: "RUN_NOT_FOUND" } }]);
    await sdk.start(codeCall, [askFor(told[0]), stop], { caller: "ann" });
    expect(writes).toEqual([]);
  });

  test.each([[{}], [{ vm: { preset: "secure" } }], [{ runs: false }], [{ approvals: { require: () => false } }]])(
    "with %j, a call waits under the adapter and is refused without it",
    async (options) => {
      const { codeCall, writes, invoke: call } = await shop(sdk, options);
      expect((await call("refund", { id: 1 })).error.code).toBe("APPROVAL_UNAVAILABLE");
      expect((await call("pay", { amount: 500 })).error.code).toBe("APPROVAL_UNAVAILABLE");
      const { state } = await sdk.start(codeCall, [script(`return await callTool("refund", { id: 1 });`)]);
      expect(writes).toEqual([]);
      await sdk.answer(codeCall, state, true);
      expect(writes).toEqual(["refund 1"]);
    },
  );

  test("the option approvals holds other tools too, and its ask takes the SDK's place", async () => {
    const held = await shop(sdk, { approvals: { require: "writes" } });
    expect((await sdk.start(held.codeCall, [script(REFUND_ALL)])).asked[0].summary).toBe("note, once; refund, 2 times");
    const { codeCall, writes } = await shop(sdk, { approvals: { ask: () => "allow" } });
    expect((await sdk.start(codeCall, [script(REFUND_ALL)])).asked).toEqual([]);
    expect(writes).toHaveLength(3);
  });

  test("a script in the background asks when the model comes back for it", async () => {
    const { codeCall, writes } = await shop(sdk);
    const source = `await new Promise((resolve) => setTimeout(resolve, 400)); return callTool("refund", { id: 1 })`;
    const name = "codecall_execute";
    const steps = [
      { name, input: { script: source, background: true } },
      ({ runId }) => ({ name, input: { resume: runId } }),
    ];
    const { state, told } = await sdk.start(codeCall, steps);
    expect(told.map(({ status }) => status)).toEqual(["running", "paused"]);
    await sdk.answer(codeCall, state, true);
    expect(writes).toEqual(["refund 1"]);
  });

  describe("across processes", () => {
    function processes() {
      const folder = mkdtempSync(join(tmpdir(), "codecall-agent-"));
      onTestFinished(() => rmSync(folder, { recursive: true }));
      const file = join(import.meta.dirname, "turn.mjs");
      const turn = async (...args) => {
        const running = promisify(execFile)(process.execPath, [file, SDKS.indexOf(sdk), folder, ...args], { env: {} });
        return JSON.parse((await running).stdout);
      };
      return { turn, writes: () => readFileSync(join(folder, "writes"), "utf8").trim().split("\n") };
    }

    test("the stored state is approved in another process, and again in a third", async () => {
      const { turn, writes } = processes();
      expect((await turn("start")).asked).toMatchObject([{ calls: refunds(1, 2) }]);
      expect((await turn("approve")).last).toMatchObject({ status: "ok", result: "refunded" });
      expect((await turn("approve")).last).toMatchObject({ status: "ok", result: "refunded" });
      expect(writes()).toEqual(["note start", "refund 1", "refund 2"]);
    });

    test("a write during which the process was killed is not sent again", async () => {
      const { turn, writes } = processes();
      await turn("start");
      await expect(turn("approve", "refund 2")).rejects.toMatchObject({ signal: "SIGKILL" });
      expect((await turn("approve")).last.error.code).toBe("WRITE_UNKNOWN");
      expect(writes()).toEqual(["note start", "refund 1", "refund 2"]);
    });
  });
});

test.each([
  ["passes over it", () => undefined],
  ["approves everything", () => "approved"],
])("in the AI SDK, a toolApproval function that %s is no person's approval", async (_, toolApproval) => {
  const { codeCall, writes } = await shop(aiSdk);
  const { told } = await aiSdk.start(codeCall, [invoke("refund", { id: 1 })], { settings: { toolApproval } });
  expect(told.at(-1).error).toMatchObject({
    code: "APPROVAL_UNAVAILABLE",
    message: expect.stringContaining("toolApproval"),
  });
  expect(writes).toEqual([]);
});

test("in the AI SDK, a signed approval request is honoured", async () => {
  const { codeCall, writes } = await shop(aiSdk);
  const options = { settings: { experimental_toolApprovalSecret: "only for this test" } };
  const { state } = await aiSdk.start(codeCall, [invoke("refund", { id: 1 })], options);
  await aiSdk.answer(codeCall, state, true, [], options);
  expect(writes).toEqual(["refund 1"]);
});

test("in OpenAI Agents, heldCalls tells a question that is closed from another tool's", async () => {
  const { codeCall } = await shop(openAiAgents);
  const { state, told } = await openAiAgents.start(codeCall, [invoke("refund", { id: 1 })]);
  await openAiAgents.answer(codeCall, state, true);
  const item = { name: "codecall_ask_approval", arguments: JSON.stringify(told[0].approval) };
  expect(await heldCalls(codeCall, item)).toMatchObject({ calls: [], message: expect.stringContaining("answered") });
  expect(await heldCalls(codeCall, { ...item, name: "send_email" })).toBeUndefined();
});

test("in OpenAI Agents, alwaysApprove is refused, since it would cover every tool", async () => {
  const { codeCall, writes } = await shop(openAiAgents);
  const { state } = await openAiAgents.start(codeCall, [invoke("refund", { id: 1 })]);
  const { told } = await openAiAgents.answer(codeCall, state, true, [], { alwaysApprove: true });
  expect(told.at(-1).error.message).toContain("alwaysApprove");
  expect(writes).toEqual([]);
});

test("an OpenAI Agents that lets a model repeat an approved call's id, as before 0.15, approves nothing", async () => {
  const check = vi.spyOn(RunContext.prototype as any, "_validateAgentApprovalInvocation").mockReturnValue(undefined);
  onTestFinished(() => check.mockRestore());
  const { codeCall, writes } = await shop(openAiAgents);
  const { state } = await openAiAgents.start(codeCall, [invoke("refund", { id: 1 })]);
  const { told } = await openAiAgents.answer(codeCall, state, true);
  expect(told.at(-1).error).toMatchObject({ code: "APPROVAL_UNAVAILABLE", message: expect.stringContaining("0.15") });
  expect(writes).toEqual([]);
});

test.each(SDKS)("in $name, a spelling that the schema mends does not get past needsApproval", async (sdk) => {
  const writes: string[] = [];
  const deploy = sdk.tool("deploy", {
    schema: z.object({ to: z.string().toLowerCase() }),
    needsApproval: ({ to }) => to === "prod",
    execute: ({ to }) => writes.push(to),
  });
  const { codeCall } = await start({ tools: { deploy } });
  const again = (last) => askFor(last) ?? invoke("deploy", { to: "PROD" });
  const { asked, state } = await sdk.start(codeCall, [invoke("deploy", { to: "TEST" }), again, again]);
  expect({ asked: asked.length, writes }).toEqual({ asked: 1, writes: ["test"] });
  await sdk.answer(codeCall, state, true);
  expect(writes).toEqual(["test", "prod"]);
});
