// A person answers from a terminal, for a real client that has no elicitation.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createCodeCall } from "codecall/core";
import { sqliteStore } from "codecall/stores";
import { describe, expect, onTestFinished, test } from "vitest";
import { eventually, homeForTest, mock } from "../../gateway/test/harness.js";
import { startRedis } from "../../host/test/redis-server.js";
import { COMMAND, PREFIX, codecall, overStdio, serving } from "./command.js";

const LOOP =
  "for (const id of [1, 2, 3, 4]) await callTool('a.close_issue', { id }, { throwOnError: false }); return 7";

function configured(approvals = {}, fields = {}) {
  const place = homeForTest();
  const given = { require: "writes", plan: true, via: ["elicitation", "console"], waitMs: 0, ...approvals };
  place.configure({
    mcpServers: { a: mock() },
    enable_code_execution: true,
    codecall: { approvals: given },
    ...fields,
  });
  const closed = () => place.lines("mock.log").flatMap(({ called, args }) => (called === "close_issue" ? args.id : []));
  return { ...place, closed, approvals: (...args) => codecall(place, ["approvals", ...args]) };
}

async function connect(place) {
  const client = await overStdio(place);
  onTestFinished(() => client.close());
  const execute = async (args): Promise<any> =>
    (await client.callTool({ name: "codecall_execute", arguments: args })).structuredContent;
  return { execute, close: () => client.close() };
}

describe.each(["SQLite", "Redis"])("on %s", (store) => {
  test("a plan is approved with no gateway running, and goes on after a restart", async () => {
    const place = configured({}, store === "Redis" ? { redis: (await startRedis()).url } : {});
    const first = await connect(place);
    const { status, runId, error } = await first.execute({ script: LOOP });
    expect([status, error.message]).toEqual(["paused", expect.stringContaining(`codecall approvals approve ${runId}`)]);
    await first.close();
    const starts = place.seen("started").length;

    const { stdout } = await place.approvals("list");
    expect(stdout).toContain("Calls     a.close_issue, 4 times");
    expect(stdout).toContain('  4. a.close_issue {"id":4}');
    expect(await place.approvals("approve", runId)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/no terminal to confirm on, so nothing was changed.*"approvals show [\da-f]{32}"/),
    });
    expect(await place.approvals("approve", runId.slice(4, 10), "--only", "1,3-4", "--yes")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/\{"id":4\}\n\nApproved 3 of 4 calls, and declined 1\./),
    });
    expect((await place.approvals("decline", runId, "--yes")).code).toBe(2);
    expect([place.closed(), place.seen("started").length]).toEqual([[], starts]);

    expect(await (await connect(place)).execute({ resume: runId })).toMatchObject({ status: "ok", result: 7 });
    expect(place.closed()).toEqual([1, 3, 4]);
  });
});

test("a request that is waiting goes on at once, and --allow-tool covers its later calls", async () => {
  const place = configured({ waitMs: 60_000, plan: false });
  const result = (await connect(place)).execute({ script: LOOP });
  const [question] = await eventually(async () => {
    const open = JSON.parse((await place.approvals("list", "-o", "json")).stdout);
    expect(open).toHaveLength(1);
    return open;
  });
  expect(question.calls).toEqual([{ tool: "a.close_issue", input: '{"id":1}' }]);
  const { stdout } = await place.approvals("approve", question.id, "--allow-tool", "--yes", "-o", "json");
  expect(JSON.parse(stdout)).toMatchObject({ outcome: "recorded", runId: question.runId });
  expect(await result).toMatchObject({ status: "ok" });
  expect(place.closed()).toEqual([1, 2, 3, 4]);
});

test("shows long arguments whole, escapes what is invisible, and declines", async () => {
  const place = configured();
  const { execute } = await connect(place);
  const input = { filler: "x".repeat(50_000), to: "ann\u202E\u200B\u3164\uFE0F\u00A0\u009B\u{E0041}\n" };
  const { runId } = await execute({ script: `await a.close_issue(${JSON.stringify(input)})` });
  const escaped = String.raw`ann\u202e\u200b\u3164\ufe0f\u00a0\u009b\udb40\udc41\n`;
  expect((await place.approvals("show", runId)).stdout).toContain(`{"filler":"${input.filler}","to":"${escaped}"}`);
  for (const args of [[""], [runId, "--only", "2"], [runId, "--only", "0"], [runId, "--only", "1", "--allow-tool"]]) {
    expect((await place.approvals("approve", ...args, "--yes")).code).toBe(2);
  }
  expect((await place.approvals("decline", runId, "--yes")).stdout).toContain("Declined 1 call.");
  expect((await execute({ resume: runId })).error.code).toBe("APPROVAL_DECLINED");
  expect(place.seen("called")).toEqual([]);
});

// `script` of util-linux gives the command a terminal.
test.runIf(process.platform === "linux")("asks on a terminal, and a yes counts only for what it showed", async () => {
  const place = configured();
  const { execute } = await connect(place);
  const { runId } = await execute({ script: "await a.close_issue({ id: 1 })" });
  async function approve(typed, meanwhile?) {
    const line = [COMMAND, ...PREFIX, "approvals", "approve", runId].map((word) => `'${word}'`).join(" ");
    const child = spawn("script", ["-qec", line, "/dev/null"], { env: { PATH: process.env.PATH, HOME: place.home } });
    let screen = "";
    child.stdout.on("data", (chunk) => (screen += chunk));
    await eventually(() => expect(screen).toContain("Approve 1 call? [y/N]"));
    await meanwhile?.();
    child.stdin.write(typed);
    const [code] = await once(child, "close");
    return `${code} ${screen}`;
  }
  expect(await approve("\r")).toMatch(/^1 .*\{"id":1\}.*Nothing was changed/s);
  const edit = () => execute({ resume: runId, script: "await a.close_issue({ id: 666 })" });
  expect(await approve("y\r", edit)).toMatch(/^1 .*\{"id":1\}.*was withdrawn/s);
  expect((await execute({ resume: runId })).status).toBe("paused");
  expect(await approve("y\r", () => place.approvals("decline", runId, "--yes"))).toMatch(/^1 .*answered first/s);
  expect((await execute({ resume: runId, script: "await a.close_issue({ id: 2 })" })).status).toBe("paused");
  expect(await approve("yes\r")).toMatch(/^0 .*\{"id":2\}.*Approved 1 call/s);
  await execute({ resume: runId });
  expect(place.closed()).toEqual([2]);
});

test("answers for an app's own store, and makes no file where there is none", async () => {
  const place = homeForTest();
  const run = (...args) => codecall(place, ["approvals", ...args], { NODE_DISABLE_COMPILE_CACHE: "1" });
  expect(await run("list")).toMatchObject({ code: 0, stdout: expect.stringContaining("Nothing waits") });
  expect(await run("list", "--store", "app.db")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no store"),
  });
  expect(readdirSync(place.home)).toEqual([]);

  const store = sqliteStore(join(place.home, "app.db"));
  const codeCall = await createCodeCall({
    tools: { pay: { execute: () => "paid" } },
    runs: { store },
    approvals: { require: "writes", via: ["console"], waitMs: 0 },
  });
  onTestFinished(() => codeCall.close().then(() => store.close()));
  const { runId } = await codeCall.execute({ script: "return await callTool('pay', {})" });
  expect((await run("approve", runId, "--store", "app.db", "--yes")).code).toBe(0);
  expect(await codeCall.execute({ resume: runId })).toMatchObject({ status: "ok", result: "paid" });
});

test("says so when Redis is down, and does not call the list empty", async () => {
  const redis = await startRedis();
  await redis.stop();
  expect(await configured({}, { redis: redis.url }).approvals("list")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("Redis failed"),
  });
});

describe("code exec", () => {
  const code = "for (const id of [1, 2]) call_tool('a', 'close_issue', { id }); 7";
  const exec = async (place, ...args) => {
    const ended = await codecall(place, ["code", "exec", ...args], { CODECALL_API_KEY: "key" });
    return { ...ended, ...JSON.parse(ended.stdout || "{}") };
  };
  async function serve(place) {
    const gateway = await serving(place, [], { CODECALL_API_KEY: "key" });
    onTestFinished(() => gateway.stop());
    return async (body) => {
      const headers = { "x-api-key": "key", "content-type": "application/json" };
      const init = { method: "POST", headers, body: JSON.stringify(body) };
      const response = await fetch(`${gateway.origin}/api/v1/code/exec`, init);
      return { status: response.status, ...(await response.json()) };
    };
  }

  test("gives the plan with --dry-run, by itself and through a gateway, and sends no write", async () => {
    const place = configured();
    const planned = { code: 0, ok: true, plan: { summary: "a.close_issue, 2 times" } };
    expect(await exec(place, "--code", code, "--dry-run")).toMatchObject(planned);
    await serve(place);
    expect(await exec(place, "--code", code, "--dry-run")).toMatchObject(planned);
    expect((await exec(place, "--code", code, "--dryrun")).code).toBe(2);
    expect(place.closed()).toEqual([]);
  });

  test("pauses with exit code 3, and goes on with --resume, also once a gateway has started", async () => {
    const place = configured();
    const { runId, ...paused } = await exec(place, "--code", code);
    expect(paused).toMatchObject({ code: 3, error: { code: "APPROVAL_PENDING" } });
    expect(paused.stderr).toContain(`codecall approvals approve ${runId}\n  codecall code exec --resume ${runId}`);
    await place.approvals("approve", runId, "--yes");
    expect((await exec(place, "--resume", runId, "--dry-run")).code).toBe(2);
    expect(place.closed()).toEqual([]);
    await serve(place);
    expect(await exec(place, "--resume", runId)).toMatchObject({ code: 0, value: 7 });
    expect(place.closed()).toEqual([1, 2]);
  });

  test("over REST, a paused run is a 202 until it is approved", async () => {
    const place = configured();
    const post = await serve(place);
    const { status, runId } = await post({ code });
    expect([status, (await post({ resume: runId })).status]).toEqual([202, 202]);
    await place.approvals("approve", runId, "--yes");
    expect(await post({ resume: runId })).toMatchObject({ status: 200, value: 7 });
    expect(place.closed()).toEqual([1, 2]);
  });
});
