// The server under load. It kills its own sandbox children, and keeps the books that only it can keep.
import { setTimeout as sleep } from "node:timers/promises";
import { AuditLoggerService, CodeCallPlugin, CodeCallRuntime } from "../../dist/plugin/src/index.js";
import { serve, tool, z } from "../../dist/host/src/index.js";

const { auth, killEveryMs } = JSON.parse(process.argv[2]);
const books = { started: 0, closed: 0, closedTwice: 0, repeatedWrites: 0, kills: 0, errorsLogged: [], samples: [] };
const open = new Set();
const lastWrite = new Map();
let runtime;

function keepBooks(audit, given) {
  runtime = given;
  return audit.subscribe(({ type, executionId }) => {
    if (type === "codecall:execution:start") {
      books.started++;
      open.add(executionId);
    } else if (type.startsWith("codecall:execution:")) {
      books[open.delete(executionId) ? "closed" : "closedTwice"]++;
    }
  });
}

const annotations = { readOnlyHint: true };
const tools = [
  tool({ name: "list_orders", description: "List your orders", inputSchema: { page: z.number() }, annotations })(
    async ({ page }, { authInfo }) => {
      await sleep(5);
      return { orders: Array.from({ length: 20 }, (_, at) => ({ owner: authInfo.user.sub, total: page * 20 + at })) };
    },
  ),
  tool({ name: "send_receipt", inputSchema: { serial: z.number() } })(async ({ serial }, { authInfo }) => {
    const { sub } = authInfo.user;
    if (serial <= lastWrite.get(sub)) books.repeatedWrites++;
    lastWrite.set(sub, serial);
    await sleep(5);
    return { sentTo: sub, serial };
  }),
];

const ignore = () => {};
const keep = (message, fields) =>
  books.errorsLogged.length < 10 && books.errorsLogged.push(`${message} ${fields.error}`);
const server = await serve(
  {
    info: { name: "load", version: "1.0.0" },
    auth,
    tools,
    // Runs are short-lived, so that the store reaches its steady size early in the run.
    plugins: [CodeCallPlugin.init({ vm: { preset: "full", timeoutMs: 200, memoryMb: 32 }, runs: { ttlMs: 10_000 } })],
    providers: [{ provide: "books", inject: () => [AuditLoggerService, CodeCallRuntime], useFactory: keepBooks }],
    logging: { level: "warn", logger: { debug: ignore, info: ignore, warn: keep, error: keep } },
  },
  { port: 0 },
);

const timers = [
  setInterval(() => {
    const { pids } = runtime.sandbox.stats();
    if (pids.length === 0) return;
    try {
      process.kill(pids[Math.floor(Math.random() * pids.length)], "SIGKILL");
      books.kills++;
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }, killEveryMs),
  setInterval(() => {
    globalThis.gc();
    const { heapUsed, external, rss } = process.memoryUsage();
    books.samples.push({ heap: heapUsed + external, rss, children: runtime.sandbox.stats().pids.length });
  }, 1000),
];

process.once("message", () => {
  for (const timer of timers) clearInterval(timer);
  const { pids, active, queued } = runtime.sandbox.stats();
  process.send({ ...books, neverClosed: open.size, stillInPool: active + queued, pids });
});
process.once("disconnect", () => {
  for (const timer of timers) clearInterval(timer);
  void server.close();
});
process.channel.unref();
process.send({ url: server.url, engine: runtime.sandbox.engine });
