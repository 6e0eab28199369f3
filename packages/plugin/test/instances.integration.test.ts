import { afterAll, expect, test } from "vitest";
import { startIssuer } from "../../../examples/production/issuer.mjs";
import { startRedis } from "../../host/test/redis-server.js";
import { eventually, startInstance } from "./instances.js";

const issuer = await startIssuer("desk");
afterAll(issuer.close);
const [ann, bob] = await Promise.all(["ann", "bob"].map((sub) => issuer.token({ sub })));

/** Two processes on one Redis, each with a client that is signed in as Ann. */
async function pair({ server, ...setup } = {}) {
  const redis = await startRedis();
  const start = async () => {
    const instance = await startInstance({ ...setup, server: { auth: issuer.auth, redis: redis.url, ...server } });
    return { ...instance, ...(await instance.connect(ann)) };
  };
  const [a, b] = await Promise.all([start(), start()]);
  return { redis, a, b };
}

const send = (to, name = "send") => `await callTool("${name}", { to: "${to}" });`;
const approvals = { require: "writes" };
const allow = ({ requestState }) => ({
  requestState,
  inputResponses: { approval: { action: "accept", content: { decision: "allow" } } },
});
/** Log lines and answers travel apart, so a call that logs last shows that the earlier lines have all arrived. */
async function callsOf(instance) {
  await instance.call("invoke", { tool: "read", input: { to: "last" } });
  await instance.logged({ call: "read last" });
  return instance.calls().slice(0, -1);
}

test("two instances share one rate limit, exactly, under concurrent calls", async () => {
  const { a, b } = await pair();
  const calls = Array.from({ length: 40 }, (_, at) => [a, b][at % 2].call("invoke", { tool: "limited", input: {} }));
  const codes = (await Promise.all(calls)).map(({ _meta }) => _meta?.code ?? "ok");
  expect(codes.toSorted()).toEqual([...Array(35).fill("RATE_LIMIT_EXCEEDED"), ...Array(5).fill("ok")]);
});

test.each([true, false])("two instances share each caller's callsPerMinute (throttle enabled: %s)", async (enabled) => {
  const { a, b } = await pair({ plugin: { vm: { callsPerMinute: 5 } }, server: { throttle: { enabled } } });
  const script = `const codes = [];
    for (let i = 0; i < 3; i++) codes.push(await callTool("read", {}).then(() => "ok", (error) => error.code));
    return codes;`;
  expect((await a.execute({ script })).result).toEqual(["ok", "ok", "ok"]);
  expect((await b.execute({ script })).result).toEqual(["ok", "ok", "RATE_LIMIT_EXCEEDED"]);
  expect((await (await b.connect(bob)).execute({ script })).result).toEqual(["ok", "ok", "ok"]);
});

test("a run parked for approval in one process finishes in another, and approving twice sends once", async () => {
  const { a, b } = await pair({ plugin: { approvals } });
  const script = `const { pid } = await callTool("read", {}); return [pid, (${send("x").slice(0, -1)}).pid];`;
  const question = await a.call("execute", { script });
  expect(question.inputRequests.approval.params.message).toContain('send {"to":"x"}');
  a.child.kill("SIGKILL");
  expect((await (await b.connect(bob)).execute({ script }, allow(question))).error.code).toBe("RUN_NOT_FOUND");
  const done = { status: "ok", result: [a.child.pid, b.child.pid] };
  expect(await b.execute({ script }, allow(question))).toEqual(done);
  expect(await b.execute({ script }, allow(question))).toEqual(done);
  expect(await callsOf(b)).toEqual(["send x"]);
});

test("a failed run resumes in another process, and meanwhile is busy in the first", async () => {
  const { a, b } = await pair();
  const { runId } = await a.execute({ script: `${send("é😀")} throw new Error("bug");` });
  const resumed = b.execute({ resume: runId, script: `${send("é😀")} ${send("y", "send_slowly")} return "done";` });
  await b.logged({ call: "send_slowly y" });
  expect((await a.execute({ resume: runId })).error.code).toBe("RUN_BUSY");
  b.child.kill("SIGUSR2");
  expect((await resumed).result).toBe("done");
  expect((await a.execute({ resume: runId })).result).toBe("done");
  expect([await callsOf(a), await callsOf(b)]).toEqual([["send é😀"], ["send_slowly y"]]);
});

test("a killed holder's claim lapses, and the write that it was making stays unknown", async () => {
  const { a, b } = await pair();
  const { runId } = await a.execute({ script: 'throw new Error("bug");' });
  a.execute({ resume: runId, script: send("x") + send("y", "send_slowly") }).catch(() => {});
  await a.logged({ call: "send_slowly y" });
  a.child.kill("SIGKILL");
  const resumed = await b.execute({ resume: runId });
  expect(resumed.error.code).toBe("WRITE_UNKNOWN");
  expect(resumed.writes.map(({ tool, status }) => `${tool} ${status}`)).toEqual(["send done", "send_slowly unknown"]);
  expect(await callsOf(b)).toEqual([]);
});

test("while Redis is down no approved write is made, and the same answer works once it is back", async () => {
  const { redis, a, b } = await pair({ plugin: { approvals } });
  const request = { script: `${send("x")} return "done";` };
  const question = await a.call("execute", request);
  await redis.stop();
  expect((await b.execute(request, allow(question))).error).toMatchObject({
    code: "RUN_STORE_UNAVAILABLE",
    message: expect.stringContaining("The run store cannot be reached"),
  });
  expect((await a.execute({ script: send("y") })).error.code).toBe("RUN_STORE_UNAVAILABLE");
  expect((await a.execute({ script: "return 1;" })).result).toBe(1);
  await redis.start();
  await eventually(async () => expect(await b.ready()).toBe(200));
  expect(b.calls()).toEqual([]);
  expect((await b.execute(request, allow(question))).result).toBe("done");
  expect([await callsOf(a), await callsOf(b)]).toEqual([[], ["send x"]]);
});

test.each(["stop", "freeze"])("a resumed script makes no write once Redis has gone (%s)", async (down) => {
  const { redis, a, b } = await pair();
  const { runId } = await a.execute({ script: 'throw new Error("bug");' });
  const resumed = b.execute({ resume: runId, script: `await callTool("hold", {}); try { ${send("x")} } catch {}` });
  await b.logged({ call: "hold" });
  await redis[down]();
  b.child.kill("SIGUSR2");
  expect((await resumed).error.code).toBe("RUN_STORE_UNAVAILABLE");
  expect(await callsOf(b)).toEqual(["hold"]);
  const first = await a.execute({ script: `${send("z")} throw new Error("bug");` });
  expect(first).toMatchObject({
    error: { code: "RUN_STORE_UNAVAILABLE" },
    writes: [{ status: "failed", code: "NOT_SENT" }],
  });
  expect(first.runId).toBeUndefined();
});

test("a script that outlasts a drain is stored, and goes on in another process", async () => {
  const { a, b } = await pair({ options: { drainMs: 50 } });
  const cut = a.execute({ script: `${send("x")} await callTool("hold", {}); ${send("y")} return "done";` });
  await a.logged({ call: "hold" });
  a.child.kill("SIGTERM");
  const { runId, error } = await cut;
  expect(error.code).toBe("CANCELLED");
  b.child.kill("SIGUSR2");
  expect((await b.execute({ resume: runId })).result).toBe("done");
  expect(await callsOf(b)).toEqual(["hold", "send y"]);
  expect(await a.exited).toEqual([0, null]);
});

test("a run expires after ttlMs", async () => {
  const { a, b } = await pair({ plugin: { runs: { ttlMs: 1 } } });
  const { runId } = await a.execute({ script: 'throw new Error("bug");' });
  await eventually(async () => expect((await b.execute({ resume: runId })).error.code).toBe("RUN_NOT_FOUND"));
});
