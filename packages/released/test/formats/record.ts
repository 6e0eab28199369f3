// Writes this checkout's stored formats to ../fixtures/<version>. It runs under Vitest, which the harnesses need:
// npx vitest run --config packages/released/test/formats/record.config.ts
import { cpSync, existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { approvalInbox } from "codecall/stores";
import { expect, test } from "vitest";
import { version } from "../../../../package.json";
import { toFragment } from "../../../../playground/src/state/fragment.ts";
import { homeForTest } from "../../../gateway/test/harness.js";
import { scene } from "../../../sources/test/oauth-harness.js";
import { pathOf } from "../releases.js";
import { recordActivity } from "./activity.js";
import { recordInit } from "./init.js";
import { GATEWAY_REQUESTS, STORED_SCRIPT, openRedis, startGateway, startLimited } from "./redis.js";
import { APPROVALS, FAILED, PARKED_CALL, PARKED_SCRIPT, answer, startDesk, storeOver } from "./runs.js";
import { DRAFT } from "./share-link.js";
import { FAILED_SCRIPT, KEPT, PAUSED_SCRIPT, historyOf, openDesk } from "./sqlite.js";
import { searchWith } from "./vectors.js";

/** Never replaces a file: what a release wrote stays as it is. */
function keep(name, content) {
  mkdirSync(pathOf(version, ""), { recursive: true });
  const isData = typeof content !== "string" && !Buffer.isBuffer(content);
  writeFileSync(pathOf(version, name), isData ? `${JSON.stringify(content, null, 2)}\n` : content, { flag: "wx" });
}

async function fail(options) {
  const { send } = await startDesk({ ...options, faulty: true });
  return (await send(FAILED)).structuredContent.runId;
}

// Each `outcome` is what the release itself gives when it continues the run.
test("runs", async () => {
  const runs = {};
  const runId = await fail({ runs: { store: storeOver(runs) } });
  const { resume } = await startDesk({ runs: { store: storeOver(structuredClone(runs)) } });
  const failed = { runId, stored: runs, outcome: await resume(runId) };

  async function park(request, ...decisions) {
    const runs = {};
    const { send } = await startDesk({ runs: { store: storeOver(runs) }, approvals: APPROVALS });
    let { requestState } = await send(request);
    for (const decision of decisions) ({ requestState } = await send(request, answer(requestState, decision)));
    const stored = structuredClone(runs);
    return { requestState, stored, outcome: (await send(request, answer(requestState))).structuredContent };
  }
  keep("runs.json", {
    failed,
    parkedScript: await park(PARKED_SCRIPT, "allow-tool"),
    parkedCall: await park(PARKED_CALL),
  });
});

test("Redis", async () => {
  const forRuns = await openRedis();
  const server = { redis: forRuns.url };
  const runId = await fail({ server });
  // A run's marks go shortly after its reply.
  await expect.poll(async () => (await forRuns.names()).join()).not.toContain(":mark");
  const dump = await forRuns.dump();
  let held;
  const onCall = async (id) => id === "locked" && (held = { runId, dump: await forRuns.dump() });
  const failed = { runId, dump, outcome: await (await startDesk({ server, onCall })).resume(runId) };

  const forLimits = await openRedis();
  await (await startLimited(forLimits.url)).useEach();
  const limits = await forLimits.dump();

  const forGateway = await openRedis();
  const { send, write } = await startGateway(forGateway.url);
  write(".codecall/scripts/close.ts", STORED_SCRIPT);
  const parked: Record<string, any> = {};
  for (const name of Object.keys(GATEWAY_REQUESTS)) {
    let { requestState } = await send(name);
    if (name !== "codecall_invoke") ({ requestState } = await send(name, answer(requestState)));
    expect(requestState).toBeDefined();
    parked[name] = { requestState };
  }
  const gateway = { dump: await forGateway.dump(), parked };
  for (const [name, run] of Object.entries(parked)) {
    const { structuredContent, content } = await send(name, answer(run.requestState));
    run.outcome = structuredContent ? { structuredContent } : { content };
  }
  keep("redis.json", { failed, held, limits, gateway });
});

test("the SQLite file", async () => {
  const path = join(homeForTest().home, "runs.db");
  const desk = await openDesk(path, { faulty: true });
  await desk.execute({ script: `await store("note", ${JSON.stringify(KEPT)}); return "kept"` });
  const failed = await desk.execute({ script: FAILED_SCRIPT });
  const paused = await desk.execute({ script: PAUSED_SCRIPT });
  expect(paused.status).toBe("paused");
  expect(await desk.best()).toBe("close_ticket");
  await desk.invoke("archive_case", { id: "taught" });
  expect(await desk.best()).toBe("archive_case");
  await desk.close();

  const copy = await openDesk(homeForTest().write("runs.db", readFileSync(path)));
  const history = await historyOf(copy.store);
  const [closed] = (await copy.execute({ resume: failed.runId })).result;
  keep("runs.db", readFileSync(path));
  keep("runs.db.json", { at: Date.now(), failedRun: failed.runId, pausedRun: paused.runId, closed, history });
});

test("runs that hold values, answers and a result", async () => {
  const path = join(homeForTest().home, "runs.db");
  const { store, execute, close } = await openDesk(path, { faulty: true });
  const counting = await execute({
    script: `const count = await load("count") ?? 0;
      await store("count", count + 1);
      await callTool("close_ticket", { id: "done" });
      await callTool("close_ticket", { id: "locked" });
      return count;`,
  });
  await execute({ script: `await store("count", 10); return "kept"` });

  const approved = await execute({
    script: `for (const id of ["first", "locked", "third"]) await callTool("refund", { id }); return "paid";`,
  });
  const inbox = approvalInbox(store);
  await inbox.answer((await inbox.list())[0].id, "allow");
  expect((await execute({ resume: approved.runId })).status).toBe("tool_error");

  const script = `return [await callTool("close_ticket", { id: "late" }), ${JSON.stringify(KEPT)}];`;
  const finished = await execute({ script, background: true });
  await expect.poll(async () => (await store.getRun(finished.runId))?.status).toBe("ok");
  await close();

  keep("fields.db", readFileSync(path));
  keep("fields.db.json", {
    at: Date.now(),
    counting: counting.runId,
    approved: approved.runId,
    finished: finished.runId,
  });
});

test("a login", async () => {
  const { login, home } = await scene();
  await login();
  const name = readdirSync(join(home, "logins")).find((each) => each.endsWith(".json"));
  keep("login.json", { name, text: readFileSync(join(home, "logins", name), "utf8") });
});

test("what init changed", () => keep("init.json", recordInit()));

test("the vector cache", async () => {
  const { home } = homeForTest();
  await searchWith(home);
  expect(existsSync(pathOf(version, "vectors"))).toBe(false);
  cpSync(home, pathOf(version, "vectors"), { recursive: true });
});

test("the activity record", async () => keep("activity.jsonl", await recordActivity()));

test("a share link", async () => keep("share-link.txt", `${await toFragment(DRAFT)}\n`));
