// The real command, through the faults that a client or a machine causes.
import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { eventually, homeForTest, mock } from "../../gateway/test/harness.js";
import { codecall, overStdio, serving } from "./command.js";

const execute = async (client, input, options?) =>
  (await client.callTool({ name: "codecall_execute", arguments: input }, options)).structuredContent;
const history = async (place, ...args) => JSON.parse((await codecall(place, ["runs", ...args, "-o", "json"])).stdout);
const calls = (place) => place.lines("mock.log").filter((line) => "called" in line);
const TEN = `for (let id = 1; id <= 10; id++) await s.work({ id, ms: 60 }); return "all"`;

function placeWith(config = {}) {
  const place = homeForTest();
  place.configure({ mcpServers: { s: mock() }, api_key: "key", enable_code_execution: true, ...config });
  return place;
}

async function connected(place, options?) {
  const client = await overStdio(place, [], options);
  onTestFinished(() => client.close());
  return client;
}

test("a gateway that is killed with 16 writes in flight has them on record, and the next one repeats none", async () => {
  const place = placeWith();
  const script = `await Promise.all([...Array(16).keys()].map((id) => s.hang({ id })))`;
  const first = await connected(place);
  execute(first, { script }).catch(() => {});
  await eventually(() => expect(calls(place)).toHaveLength(16));
  process.kill(first.transport.pid, "SIGKILL");

  const second = await connected(place);
  const told = await execute(second, { script });
  expect([told.error.code, told.writes.map(({ status }) => status)]).toEqual([
    "RUN_INTERRUPTED",
    Array(16).fill("unknown"),
  ]);
  expect((await execute(second, { runId: told.runId })).error.code).toBe("WRITE_UNKNOWN");
  expect(new Set(calls(place).map(({ key }) => key.length === 32 && key)).size).toBe(16);
  expect(calls(place)).toHaveLength(16);
  await second.close();
  const story = await history(place, "show", told.runId);
  expect([story.unknownWrites, story.steps[0].script]).toEqual([16, script]);
  expect(statSync(join(place.home, ".codecall/runs.db")).mode & 0o077).toBe(0);
});

test.each(["legacy", "auto"])(
  "a %s HTTP client that goes away at write 5 of 10 and asks again gets 10",
  async (mode) => {
    const place = placeWith();
    const gateway = await serving(place);
    onTestFinished(() => gateway.stop());
    const connect = async (fetcher?) => {
      const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
      await client.connect(
        new StreamableHTTPClientTransport(new URL(`${gateway.origin}/mcp?apikey=key`), { fetch: fetcher }),
      );
      onTestFinished(() => client.close());
      return client;
    };
    const network = new AbortController();
    execute(await connect((url, init) => fetch(url, { ...init, signal: network.signal })), { script: TEN }).catch(
      () => {},
    );
    await eventually(() => expect(calls(place).length).toBeGreaterThanOrEqual(5));
    network.abort();

    const client = await connect();
    const { error, runId } = await execute(client, { script: TEN });
    expect(error.code).toBe("RUN_INTERRUPTED");
    // In the older era the script goes on without its client. In the newer one, going away cancels it.
    const script = mode === "legacy" ? undefined : TEN.replace("60 })", "60 }).catch(() => {})");
    expect((await execute(client, { resume: runId, script })).result).toBe("all");
    expect(calls(place).map(({ args }) => args.id)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
  },
);

test("a script whose reply has left may be sent again, by any way in", async () => {
  const place = placeWith();
  const gateway = await serving(place);
  onTestFinished(() => gateway.stop());
  const [script, code] = [`return (await s.close_issue({ id: 1 }), 1)`, `call_tool("s", "close_issue", { id: 1 }).ok`];
  for (const mode of ["legacy", "auto", "legacy", "auto"]) {
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    await client.connect(new StreamableHTTPClientTransport(new URL(`${gateway.origin}/mcp?apikey=key`)));
    for (let turn = 0; turn < 5; turn++) expect(await execute(client, { script })).toEqual({ status: "ok", result: 1 });
    await client.close();
    const headers = { "content-type": "application/json", "x-api-key": "key", connection: "close" };
    const reply = await fetch(`${gateway.origin}/api/v1/code/exec`, {
      method: "POST",
      headers,
      body: JSON.stringify({ code }),
    });
    expect(await reply.json()).toMatchObject({ ok: true, value: true });
    const { stdout } = await codecall(place, ["code", "exec", "--standalone", "--code", code]);
    expect(JSON.parse(stdout)).toEqual({ ok: true, value: true });
  }
});

test("code_execution stops a script whose reply was lost, unless its input differs, and resumes it", async () => {
  const place = placeWith();
  const client = await connected(place);
  const run = async (input, options?) =>
    (await client.callTool({ name: "code_execution", arguments: input }, options)).structuredContent;
  const code = `[call_tool("s", "close_issue", input).ok, input.id === 1 && call_tool("s", "hang", {}).error.code]`;
  const controller = new AbortController();
  await run({ code, input: { id: 1 } }, { signal: controller.signal, onprogress: () => controller.abort() }).catch(
    () => {},
  );
  expect(await run({ code, input: { id: 2 } })).toEqual({ ok: true, value: [true, false] });
  const told = await run({ code, input: { id: 1 } });
  expect(told.error.code).toBe("RUN_INTERRUPTED");
  expect(await run({ resume: told.runId })).toMatchObject({
    value: [true, "WRITE_UNKNOWN"],
    replayed: 1,
    writes: [{ status: "done" }, { status: "unknown" }],
  });
  expect(calls(place).map(({ called, args }) => args.id ?? called)).toEqual([1, "hang", 2]);
});

test("a run in the background that needs approval asks when it is resumed, and stays one run", async () => {
  const place = placeWith({ codecall: { approvals: { require: "writes" } } });
  const client = await connected(place, { capabilities: { elicitation: { form: {} } } });
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { decision: "decline" } }));
  const script = `await new Promise((wake) => setTimeout(wake, 1500)); await s.close_issue({ id: 1 })`;
  const { status, runId } = await execute(client, { script, background: true });
  expect([status, (await execute(client, { resume: runId })).error.code]).toEqual(["running", "APPROVAL_DECLINED"]);
  await client.close();
  expect(await history(place, "list")).toMatchObject([{ id: runId, status: "failed", writes: 0 }]);
  const { steps } = await history(place, "show", runId);
  expect(steps.filter(({ kind }) => kind === "approval")).toMatchObject([
    { step: "requested", asked: "client" },
    { step: "decline" },
  ]);
  expect(new Set(place.lines(".codecall/activity.jsonl").map((line) => line.runId))).toEqual(new Set([runId]));
});

test("where the file cannot be opened, the start and doctor say so, and scripts run from memory", async () => {
  const place = placeWith();
  mkdirSync(join(place.home, ".codecall/runs.db"));
  const { storage, warnings } = JSON.parse((await codecall(place, ["doctor", "-o", "json"])).stdout);
  expect([storage, warnings]).toEqual([
    { runs: "memory", history: "not kept" },
    [expect.stringMatching(/runs\.db.*kept in memory/)],
  ]);
  const { stdout, stderr } = await codecall(place, [
    "code",
    "exec",
    "--code",
    `call_tool("s", "close_issue", { id: 1 }).ok`,
  ]);
  expect([JSON.parse(stdout), stderr]).toEqual([{ ok: true, value: true }, expect.stringContaining("kept in memory")]);
});
