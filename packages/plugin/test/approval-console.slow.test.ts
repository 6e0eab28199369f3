import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { approvalInbox } from "codecall/stores";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { sqliteFile } from "../../core/test/ledger.js";
import { signedIn, start } from "./harness.js";
import { ledger, visibleStore } from "./runs-tools.js";

const { tools, effects, reads, reset } = ledger();
const vm = { preset: "full" };
const ann = signedIn("ann");
const mailAll = (ids) => `for (const id of "${ids}") await callTool("mail", { id }); return "sent"`;
beforeEach(reset);

/** A server, and the console's view of its store. */
async function open(approvals = {}, { file = sqliteFile(), ...runs }: any = {}) {
  const desk = await start({
    tools,
    vm,
    runs: { store: file(), ...runs },
    approvals: { require: "destructive", plan: true, via: ["console"], waitMs: 0, ...approvals },
  });
  const inbox = approvalInbox(file());
  const question = () => vi.waitUntil(async () => (await inbox.list())[0], { timeout: 20_000 });
  return {
    ...desk,
    file,
    inbox,
    question,
    resume: (resume, more = {}) => desk.execute(undefined, { resume, ...more }, ann),
  };
}

describe("a question in the store", () => {
  test("pauses the run, and is answered and resumed after a restart", async () => {
    const first = await open({ command: "codecall" });
    const paused = await first.execute(`await callTool("look", { id: "r" }); ${mailAll("abc")}`, {}, ann);
    const { id, runId, ...summary } = await first.question();
    expect(summary).toMatchObject({ caller: "user:ann", summary: "mail, 3 times", callCount: 3, partial: false });
    expect(paused).toMatchObject({ status: "paused", runId, error: { code: "APPROVAL_PENDING" } });
    expect(paused.error.message).toContain(`codecall approvals approve ${runId}`);
    expect(JSON.stringify([paused, first.events])).not.toContain(id);
    expect([(await first.resume(runId)).status, (await first.question()).id]).toEqual(["paused", id]);
    await first.server.dispose();

    const { inbox, resume } = await open({}, { file: first.file });
    expect((await inbox.get(id))?.calls[2]).toEqual({ tool: "mail", input: '{"id":"c"}' });
    expect([await inbox.answer(id, "allow"), await inbox.answer(id, "decline"), effects]).toEqual([
      "recorded",
      "answered",
      [],
    ]);
    for (const _time of [1, 2]) expect((await resume(runId)).result).toBe("sent");
    expect([effects, reads, await inbox.list(), await inbox.answer(id, "allow")]).toEqual([
      [..."abc"],
      ["r"],
      [],
      "gone",
    ]);
  });

  test("lets a request that is still waiting go on, call by call", async () => {
    const { execute, inbox, question, events } = await open({ waitMs: 60_000 });
    const running = execute(
      `const all = []; for (const id of "aaba") all.push(await callTool("mail", { id }).then(() => "made", (e) => e.code)); return all`,
    );
    const { id } = await question();
    await expect(inbox.answer(id, [4])).rejects.toThrow("from 0 to 3");
    await inbox.answer(id, [1, 2]);
    expect((await running).result).toEqual(["APPROVAL_DECLINED", "made", "made", "APPROVAL_DECLINED"]);
    const steps = events
      .filter(({ type }) => type.includes("approval"))
      .map(({ type, data }) => `${type.slice(18)} ${data.callCount}`);
    expect([effects, steps]).toEqual([
      ["a", "b"],
      ["requested 4", "declined 2", "granted 2"],
    ]);
  });

  test("makes the rest of a plan without a new question, once the script catches the calls that were struck out", async () => {
    const { execute, inbox, question, resume } = await open();
    const { runId } = await execute(mailAll("abcde"), {}, ann);
    await inbox.answer((await question()).id, [0, 2, 4]);
    expect(await resume(runId)).toMatchObject({ error: { code: "APPROVAL_DECLINED" }, stillApproved: 2 });
    const script = `for (const id of "abcde") await callTool("mail", { id }).catch(() => {}); return "sent"`;
    expect([(await resume(runId, { script })).result, effects]).toEqual(["sent", [..."ace"]]);
  });

  test("is replaced when the script is edited, and an answer counts only for the calls that it showed", async () => {
    const { execute, inbox, question, resume } = await open();
    const { runId } = await execute(mailAll("ab"), {}, ann);
    const first = await question();
    await resume(runId, { script: mailAll("cd") });
    const second = await question();
    expect([await inbox.answer(first.id, "allow"), await inbox.answer(second.id, "allow-tool")]).toEqual([
      "gone",
      "recorded",
    ]);
    expect([(await resume(runId, { script: mailAll("cx") })).status, effects]).toEqual(["paused", ["c"]]);
    expect((await inbox.get((await question()).id))?.calls).toEqual([{ tool: "mail", input: '{"id":"x"}' }]);
  });

  test("is withdrawn when its run or its first request is cancelled", async () => {
    const { execute, inbox, question, resume } = await open({ waitMs: 60_000 }, { replyWithinMs: 1000 });
    const { status, runId } = await execute(mailAll("a"), {}, ann).then((first) =>
      first.status === "running" ? resume(first.runId) : first,
    );
    expect([status, (await resume(runId, { cancel: true })).error.code, await inbox.list()]).toEqual([
      "paused",
      "CANCELLED",
      [],
    ]);
    const controller = new AbortController();
    const running = execute(mailAll("b"), {}, { ...ann, signal: controller.signal }).catch(() => undefined);
    await question();
    controller.abort();
    await running;
    await vi.waitFor(async () => expect(await inbox.list()).toEqual([]));
    expect(effects).toEqual([]);
  });

  test.each(["allow", "allow-tool"] as const)("is asked again after %s, once its run is cancelled", async (verdict) => {
    const { execute, inbox, question, resume } = await open();
    const { runId } = await execute(mailAll("ab"), {}, ann);
    await inbox.answer((await question()).id, verdict);
    const cancelled = await resume(runId, { cancel: true });
    expect([cancelled.error.code, cancelled.stillApproved]).toEqual(["CANCELLED", undefined]);
    expect([(await resume(runId)).status, (await question()).callCount, effects]).toEqual(["paused", 2, []]);
  });

  test("is asked anew once it has expired", async () => {
    const { execute, inbox, question, resume } = await open();
    const { runId } = await execute(mailAll("a"), {}, ann);
    const { id, expiresAt } = await question();
    vi.useFakeTimers({ toFake: ["Date"], now: expiresAt + 1 });
    onTestFinished(() => void vi.useRealTimers());
    expect([await inbox.list(), await inbox.answer(id, "allow"), (await resume(runId)).status]).toEqual([
      [],
      "gone",
      "paused",
    ]);
    expect([(await inbox.list()).length, effects]).toEqual([1, []]);
  });

  test("says when another run waits for the same calls", async () => {
    const { execute, inbox } = await open();
    const first = await execute(mailAll("ab"), {}, ann);
    await execute(mailAll("ab"), {}, signedIn("bo"));
    await execute(mailAll("ab"), {}, ann);
    const notes = (await inbox.list()).map((each) => each.notes);
    expect([first.writes, notes]).toEqual([
      [],
      [[], [], [expect.stringContaining(`${first.runId} has asked for the same`)]],
    ]);
  });

  test("pauses invoke, which goes on when the call is sent again with resume", async () => {
    const { call, inbox, question } = await open();
    const send = (more = {}) => call("invoke", { tool: "mail", input: { id: "a" }, ...more }, ann);
    const { structuredContent: paused, isError } = await send();
    expect([isError, paused.status, paused.error.message]).toEqual([
      true,
      "paused",
      expect.stringContaining(paused.runId),
    ]);
    const misdirected = await call("execute", { resume: paused.runId }, ann);
    expect(misdirected.structuredContent.error.message).toContain("started by invoke");
    await inbox.answer((await question()).id, "allow");
    for (const _time of [1, 2]) expect((await send({ resume: paused.runId })).structuredContent.id).toBe("a");
    expect(effects).toEqual(["a"]);
  });

  test("needs a store that another process can reach", async () => {
    await expect(start({ tools, approvals: { require: "writes", via: ["console"] } })).rejects.toThrow(
      "sqliteStore(path)",
    );
  });

  test("holds an answer of the app's that comes after waitMs, in a store of the app's own too", async () => {
    const answers: any[] = [];
    const ask = () => new Promise((resolve) => answers.push(resolve));
    const { store } = visibleStore();
    const { execute } = await start({ tools, vm, runs: { store }, approvals: { require: "writes", ask, waitMs: 0 } });
    const { runId: resume } = await execute(mailAll("a"));
    expect([(await execute(undefined, { resume })).status, answers.length]).toEqual(["paused", 1]);
    answers[0]("allow");
    await vi.waitFor(async () => expect((await execute(undefined, { resume })).result).toBe("sent"), 10_000);
    expect(effects).toEqual(["a"]);
  });
});

describe.each(["legacy", "modern"])("beside the form of a %s client", (era) => {
  async function connect(approvals, onForm) {
    const desk = await open({ via: ["elicitation", "console"], ...approvals });
    const options = {
      capabilities: { elicitation: {} },
      ...(era === "modern" && { versionNegotiation: { mode: "auto" } }),
    };
    const client = new Client({ name: "test", version: "1" }, options as any);
    client.setRequestHandler("elicitation/create", ({ params }, { mcpReq }) => onForm(desk, params, mcpReq.signal));
    const [near, far] = InMemoryTransport.createLinkedPair();
    await desk.server.connect(far, ann);
    await client.connect(near);
    onTestFinished(() => client.close());
    const send = async (input): Promise<any> =>
      (await client.callTool({ name: "codecall:execute", arguments: input })).structuredContent;
    return { ...desk, send };
  }
  const allow = { action: "accept", content: { decision: "allow" } };

  test("the form's answer closes the question in the console", async () => {
    const seen: any[] = [];
    const { send, inbox } = await connect({ waitMs: 60_000 }, async ({ question }, { message }) => {
      seen.push(message.split("\n")[0], (await question()).summary);
      return allow;
    });
    expect((await send({ script: mailAll("ab") })).result).toBe("sent");
    expect([seen, effects, await inbox.list()]).toEqual([["mail, 2 times", "mail, 2 times"], ["a", "b"], []]);
  });

  test("the console's answer wins when it is first", async () => {
    const { send } = await connect({ waitMs: 60_000 }, async ({ inbox, question }) => {
      await inbox.answer((await question()).id, "decline");
      return allow;
    });
    expect([(await send({ script: mailAll("ab") })).error.code, effects]).toEqual(["APPROVAL_DECLINED", []]);
  });

  test("a form that is dismissed leaves the question to the console", async () => {
    const { send, inbox, question } = await connect({ waitMs: 50 }, () => ({ action: "cancel" }));
    const { status, runId } = await send({ script: mailAll("a") });
    await inbox.answer((await question()).id, "allow");
    expect([status, (await send({ resume: runId })).result]).toEqual(["paused", "sent"]);
  });

  test.runIf(era === "legacy")(
    "a form that is never shown blocks nothing, and is taken back after the answer",
    async () => {
      const signals: any[] = [];
      const { send, inbox, question } = await connect(
        { waitMs: 50 },
        (_desk, _form, signal) => new Promise(() => signals.push(signal)),
      );
      const { runId } = await send({ script: mailAll("a") });
      expect([(await send({ resume: runId })).status, signals.length]).toEqual(["paused", 1]);
      await inbox.answer((await question()).id, "allow");
      expect((await send({ resume: runId })).result).toBe("sent");
      await vi.waitUntil(() => signals[0].aborted);
    },
  );
});
