import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { startConsole } from "#console";
import { backendOfFolder } from "#gateway";
import { createCodeCall } from "codecall/core";
import { sqliteStore } from "codecall/stores";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { fillHistory } from "../../../bench/console/made-up-history.mjs";
import { homeForTest, makeHome } from "../../gateway/test/harness.js";

/** Unlike fetch, it sends any Host. */
function clientOf({ origin, key }) {
  return (path: string, body?: unknown, headers = {}) =>
    new Promise<any>((resolve, reject) => {
      const options = { method: body ? "POST" : "GET", headers: { authorization: `Bearer ${key}`, ...headers } };
      request(origin + path, { ...options, agent: false }, async (response) => {
        const raw = await text(response);
        const json = response.headers["content-type"]?.includes("json") ? JSON.parse(raw) : undefined;
        resolve({ status: response.statusCode, headers: response.headers, raw, json });
      })
        .on("error", reject)
        .end(typeof body === "object" ? JSON.stringify(body) : body);
    });
}

const LOOPBACK = { host: "127.0.0.1", port: 0 };
const place = makeHome();
const sent: unknown[] = [];
let running, call, store, codeCall;

beforeAll(async () => {
  store = sqliteStore(join(place.home, "runs.db"));
  fillHistory(store, 120);
  codeCall = await createCodeCall({
    tools: {
      send: { execute: (input) => sent.push(input) },
      look: { annotations: { readOnlyHint: true }, execute: () => "x".repeat(998) },
    },
    runs: { store },
    approvals: { require: "writes", plan: true, via: ["console"], waitMs: 0 },
  });
  running = await startConsole(backendOfFolder(place.home), LOOPBACK, ["console.example"]);
  call = clientOf(running);
});
afterAll(async () => {
  await Promise.all([running.close(), codeCall.close()]);
  store.close();
  place.remove();
});

describe("guards", () => {
  test("nothing but the page is served without the key, in its one place", async () => {
    const reads = ["places", "questions", "questions/q", "runs", "runs/r", "totals", "servers", "servers/search", "x"];
    const writes = ["tickets", "questions/q/answer", "servers/start"];
    for (const authorization of ["", "Bearer", `Bearer ${running.key}x`, running.key]) {
      const headers = { authorization, cookie: `key=${running.key}`, "x-api-key": running.key };
      for (const path of [...reads, ...writes]) {
        const body = writes.includes(path) ? {} : undefined;
        expect((await call(`/api/${path}?key=${running.key}`, body, headers)).status, path).toBe(401);
      }
    }
    for (const path of ["/", "/console.js", "/console.css", "/logo.svg", "/NOTICES.txt"]) {
      const { status, raw, headers } = await call(path, undefined, { authorization: "" });
      expect([status, raw.includes(running.key), headers["set-cookie"]], path).toEqual([200, false, undefined]);
    }
  });

  test("Host must be one of its names, and Origin that very host", async () => {
    const { host } = new URL(running.origin);
    const cases: [headers: object, status: number][] = [
      [{ origin: running.origin }, 200],
      [{ host: "localhost:9", origin: "http://localhost:9" }, 200],
      [{ host: "console.example", origin: "https://console.example" }, 200],
      [{ host: "other.example" }, 403],
      [{ host: "localhost.other.example", origin: "http://localhost.other.example" }, 403],
      [{ origin: "http://127.0.0.1:9" }, 403],
      [{ origin: `http://${host}.other.example` }, 403],
      [{ origin: "null" }, 403],
    ];
    for (const [headers, status] of cases)
      for (const path of ["/", "/api/places"])
        expect((await call(path, undefined, headers)).status, JSON.stringify(headers)).toBe(status);
  });

  test("every answer forbids inline code, frames and caches, a refusal too", async () => {
    for (const { headers } of [
      await call("/"),
      await call("/api/runs"),
      await call("/", undefined, { origin: "null" }),
    ]) {
      expect(headers).toMatchObject({
        "content-security-policy":
          "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; font-src 'self'; img-src 'self'; " +
          "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
        "x-content-type-options": "nosniff",
        "referrer-policy": "no-referrer",
        "cache-control": "no-store",
      });
      expect(headers).not.toHaveProperty("access-control-allow-origin");
    }
  });

  test("a ticket gives the key once, within five minutes, and is no key itself", async () => {
    const [first, second] = [1, 2].map(() => running.links().once.split("#ticket=")[1]);
    const redeem = (ticket) => call("/api/key", { ticket }, { authorization: "" });
    expect((await call("/api/places", undefined, { authorization: `Bearer ${first}` })).status).toBe(401);
    expect((await redeem(first)).json).toEqual({ key: running.key });
    expect((await redeem(first)).status).toBe(401);
    vi.useFakeTimers({ now: Date.now() + 300_000, toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    expect((await redeem(second)).status).toBe(401);
  });

  test.for([
    ["/api/runs?status=ok,fine", undefined, 400, "status: Invalid option"],
    ["/api/runs?since=yesterday", undefined, 400, "since: expected milliseconds since 1970"],
    ["/api/runs?after=7", undefined, 400, "after: expected the `next` of an earlier page"],
    ["/api/runs?text=a%00", undefined, 400, "text: expected text without NUL"],
    ["/api/runs?limit=9", undefined, 400, '"limit"'],
    ["/api/runs/run_none", undefined, 404, "no such run"],
    ["/api/questions/q/answer", "{", 400, "The body is not JSON"],
    ["/api/questions/q/answer", { verdict: "yes" }, 400, 'verdict: expected "allow"'],
    ["/api/servers/search?query=a", undefined, 400, "query: expected 2 to 256 characters"],
    ["/api/servers/start", {}, 409, "no servers of its own"],
  ] as const)("%s is refused with its cause", async ([path, body, status, error]) => {
    expect(await call(path, body)).toMatchObject({ status, json: { error: expect.stringContaining(error) } });
  });

  test("a body past the limit is refused by its length", async () => {
    expect((await call("/api/key", "{", { "content-length": 2 ** 20 + 1 })).status).toBe(413);
  });
});

test("the page comes with the licences of what it holds", async () => {
  const { raw } = await call("/NOTICES.txt");
  for (const name of ["preact", "@preact/signals", "@lezer/javascript", "@fontsource-variable/inter"])
    expect(raw).toMatch(new RegExp(`^${name} \\d`, "m"));
});

test("pages of runs follow one another to the end, and filters apply", async () => {
  const ids: string[] = [];
  for (let after = ""; after !== undefined;) {
    const { json } = await call(`/api/runs${after && `?after=${after}`}`);
    ids.push(...json.runs.map(({ id }) => id));
    after = json.next;
  }
  expect(ids).toHaveLength(120);
  expect(ids).toEqual((await store.listRuns({ limit: 200 })).map(({ id }) => id));
  expect((await call('/api/runs?text="c-0"&status=ok,failed')).json.runs).toMatchObject([{ id: ids.at(-1) }]);
});

test("a script's sizes reach the totals, and an invoke's do not", async () => {
  const chars = async () => (await call("/api/totals?since=0")).json.chars;
  const before = await chars();
  const script = `return (await callTool("look", {})).length + (await callTool("look", {})).length`;
  await codeCall.invoke({ tool: "look", input: {} });
  expect(await codeCall.execute({ script })).toMatchObject({ result: 1996 });
  const grown = {
    script: before.script + script.length,
    results: before.results + 2000,
    returned: before.returned + 4,
  };
  await expect.poll(chars).toEqual(grown);
});

test("an answer counts once, for the calls that it names", async () => {
  const script = `for (const id of [0, 1, 2]) try { await callTool("send", { id }) } catch {}`;
  const { runId } = await codeCall.execute({ script });
  const [{ id }] = (await call("/api/questions")).json.questions;
  expect((await call(`/api/questions/${id}`)).json).toMatchObject({ runId, calls: [{}, { input: '{"id":1}' }, {}] });
  const answer = async (verdict, question = id) => (await call(`/api/questions/${question}/answer`, { verdict })).json;
  expect((await answer([3])).error).toContain("by index from 0 to 2");
  expect(await answer("allow", "another")).toEqual({ outcome: "gone" });
  expect(await answer([0, 2])).toEqual({ outcome: "recorded" });
  expect(await answer("allow")).toEqual({ outcome: "answered" });
  expect((await call(`/api/questions/${id}`)).status).toBe(404);
  await codeCall.execute({ resume: runId });
  expect(sent).toEqual([{ id: 0 }, { id: 2 }]);
});

test("with no file it shows nothing, and finds the file when a gateway makes it", async () => {
  const { home, write } = homeForTest();
  const early = await startConsole(backendOfFolder(home), LOOPBACK);
  onTestFinished(early.close);
  const ask = clientOf(early);
  expect((await ask("/api/runs")).json).toEqual({ runs: [] });
  expect((await ask("/api/questions")).json).toEqual({ questions: [] });
  expect((await ask("/api/totals?since=0")).json.hours).toEqual([]);

  write("runs.db", "not a database, and long enough for a header");
  expect(await ask("/api/runs")).toMatchObject({
    status: 503,
    json: { error: expect.stringContaining("not a SQLite database") },
  });
  write("runs.db", "");
  const late = sqliteStore(join(home, "runs.db"));
  fillHistory(late, 3);
  late.close();
  expect((await ask("/api/runs")).json.runs).toHaveLength(3);
});
