// One signed-in caller, who sends one request after another and judges every answer.
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const RUNAWAYS = [
  "for (;;);",
  "const kept = []; for (;;) kept.push(new Array(1e5).fill(1.5));",
  "for (;;) await null;",
  '/^(a+)+$/.test("a".repeat(64) + "b");',
];
const RETRYABLE = ["SANDBOX_BUSY", "SANDBOX_CRASHED"];

/** `left` would show what an earlier script, of any caller, put in its realm. */
const ordinary = (serial) => `
  const left = globalThis.left ?? null;
  const pages = await Promise.all([0, 1, 2].map((page) => callTool("list_orders", { page })));
  const orders = pages.flatMap(({ orders }) => orders);
  const receipt = await callTool("send_receipt", { serial: ${serial} });
  globalThis.left = receipt;
  const owners = [...new Set(orders.map(({ owner }) => owner))];
  return { left, owners, total: orders.reduce((sum, { total }) => sum + total, 0), receipt };`;

export async function connect({ url, name, token, modern }, tally) {
  const client = new Client({ name, version: "1" }, modern ? { versionNegotiation: { mode: "auto" } } : {});
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));

  async function execute(args) {
    tally.requests++;
    const result = await client.callTool({ name: "codecall:execute", arguments: args });
    const names = JSON.stringify(result).match(/caller-\d+/g) ?? [];
    if (names.some((seen) => seen !== name)) tally.leaks++;
    return result.structuredContent ?? result;
  }

  async function sendRunaway(script) {
    const answer = await execute({ script });
    if (answer.status !== "timeout" && !["MEMORY", ...RETRYABLE].includes(answer.error?.code)) {
      return tally.wrong.push(answer);
    }
    tally.runaways++;
    tally.lastRun = { owner: name, runId: answer.runId };
  }

  /** Does what a refusal tells a model to do: it resumes the run. */
  async function sendOrdinary(serial) {
    const since = performance.now();
    let answer = await execute({ script: ordinary(serial) });
    for (let tries = 1; RETRYABLE.includes(answer.error?.code); tries++) {
      tally.refusals[answer.error.code] = (tally.refusals[answer.error.code] ?? 0) + 1;
      await sleep(Math.min(20 * 2 ** tries, 2000));
      answer = await execute({ resume: answer.runId });
    }
    const result = { left: null, owners: [name], total: 1770, receipt: { sentTo: name, serial } };
    // How many calls a resume replays depends on when the child was killed.
    const { replayed: _replayed, ...judged } = answer;
    if (!isDeepStrictEqual(judged, { status: "ok", result })) return tally.wrong.push(answer);
    tally.latencies.push(performance.now() - since);
  }

  async function resumeAnothers() {
    const { owner, runId } = tally.lastRun ?? {};
    if (runId === undefined || owner === name) return;
    tally.foreignResumes++;
    if ((await execute({ resume: runId })).error?.code !== "RUN_NOT_FOUND") tally.leaks++;
  }

  return {
    async sendUntil(end) {
      while (performance.now() < end) {
        const serial = ++tally.scripts;
        try {
          await (serial % 20 === 0 ? sendRunaway(RUNAWAYS[(serial / 20) % RUNAWAYS.length]) : sendOrdinary(serial));
          if (serial % 50 === 0) await resumeAnothers();
        } catch (error) {
          tally.wrong.push(String(error.cause ?? error));
          await sleep(100);
        }
      }
    },
    close: () => client.close(),
  };
}
