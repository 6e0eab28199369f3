import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { runsFileOf } from "#gateway";
import { sqliteStore } from "codecall/stores";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { homeForTest, makeHome, mock } from "../../gateway/test/harness.js";
import { codecall } from "./command.js";

const T = Date.parse("2026-03-14T09:30:00Z");
const LIMITS = { maxAgeMs: 1e13, maxBytes: 1e9 };

const run = (id, status, steps, fields = {}) => ({
  id: `run_${id.padEnd(32, "0")}`,
  metaTool: "execute",
  caller: "dana",
  at: steps.at(-1).at,
  aliveUntil: steps.at(-1).at,
  status,
  steps: steps.map((step, index) => ({ id: String(index), ...step })),
  ...fields,
});
const request = (ms, how, script?) => ({ kind: "request", at: T + ms, how, script });
const read = (ms, tool, input, sample) => ({
  kind: "call",
  at: T + ms,
  tool,
  write: false,
  input,
  status: "done",
  durationMs: 12,
  sample,
});
const write = (ms, tool, input, fields) => ({ kind: "call", at: T + ms, tool, write: true, input, ...fields });
const approval = (ms, step) => ({
  kind: "approval",
  at: T + ms,
  step,
  asked: "client",
  callCount: 1,
  tools: ["billing.refund"],
});
const end = (ms, status, fields = {}) => ({ kind: "end", at: T + ms, status, ...fields });

const error = { code: "REQUEST_TIMEOUT", message: "billing.refund gave no answer" };
const SCRIPT = "const order = await shop.get_order({ id: 7 });\nawait billing.refund({ id: 7, cents: order.cents });";
const RUNS = [
  run(
    "3f9a61c2d47b48e0a5c19e7d20b6f813",
    "failed",
    [
      request(0, "started", SCRIPT),
      read(40, "shop.get_order", '{"id":7}', '{"cents":1200}'),
      approval(60, "requested"),
      approval(9000, "allow"),
      write(9010, "billing.refund", '{"id":7,"cents":1200}', {
        status: "unknown",
        code: error.code,
        durationMs: 30_000,
      }),
      end(39_020, "failed", { error }),
    ],
    { error },
  ),
  run(
    "3fb07e55",
    "ok",
    [request(600_000, "started", "shop.get_order"), read(600_010, "shop.get_order", "{}", "1"), end(600_020, "ok")],
    { metaTool: "invoke" },
  ),
  run("c41d09aa", "running", [
    request(-86_400_000, "started", "return a;"),
    approval(-86_399_000, "decline"),
    request(0, "edited", "return b;"),
  ]),
];

function fill(dataDir, updates, limits = LIMITS) {
  const store = sqliteStore(runsFileOf(dataDir));
  store.appendHistory(updates, limits);
  return store;
}

function homeWith(updates, limits?) {
  const place = homeForTest();
  const store = fill(join(place.home, ".codecall"), updates, limits);
  onTestFinished(() => store.close());
  return place;
}

test("without a file there are no runs, and nothing is made", async () => {
  const place = homeForTest();
  expect(await codecall(place, ["runs", "list"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("no runs yet"),
  });
  expect(await codecall(place, ["runs", "list", "-o", "json"])).toEqual({ code: 0, stdout: "[]\n", stderr: "" });
  expect(await codecall(place, ["runs", "show", "abc"])).toMatchObject({ code: 2 });
  expect(await codecall(place, ["runs", "list", "--config", "missing.json"])).toMatchObject({ code: 2 });
  expect(readdirSync(place.home)).toEqual([]);
});

test("a file that is no database is an error, and stays as it is", async () => {
  const place = homeForTest();
  const file = place.write(".codecall/runs.db", "notes ".repeat(200));
  expect(await codecall(place, ["runs", "list"])).toMatchObject({ code: 1, stderr: expect.stringContaining(file) });
  expect(readFileSync(file, "utf8")).toBe("notes ".repeat(200));
});

describe("a history in data_dir, which another process has open", () => {
  const place = makeHome();
  const runs = (...args) => codecall(place, ["runs", ...args]);
  let store;
  beforeAll(() => {
    place.configure({ data_dir: "~/data", mcpServers: { shop: mock() } });
    store = fill(join(place.home, "data"), RUNS);
  });
  afterAll(() => {
    store.close();
    place.remove();
  });

  test.each([[["list"]], [["show", "3f9a"]]])("%j prints what the docs show, and starts no server", async (args) => {
    const { stdout, code } = await runs(...args);
    expect(code).toBe(0);
    const docs = readFileSync(join(import.meta.dirname, "../../../docs/history.md"), "utf8");
    expect(docs.split(`$ codecall runs ${args.join(" ")}\n`)[1].split("```")[0]).toBe(stdout);
    expect(place.seen("started")).toEqual([]);
  });

  test.each([
    ["--since 2026-03-14T09:35Z", ["3fb0"]],
    ["--since 2026-03-13 --until 2026-03-13", ["c41d"]],
    ["--since 30m", []],
    ["--status failed,interrupted", ["3f9a", "c41d"]],
    ["--tool billing.*", ["3f9a"]],
  ])("list %s", async (flags, ids) => {
    const { stdout } = await runs("list", ...flags.split(" "), "-o", "json");
    expect(JSON.parse(stdout).map(({ id }) => id.slice(4, 8))).toEqual(ids);
  });

  test("list says when the limit cut it, outside the JSON", async () => {
    expect((await runs("list", "--limit", "2")).stdout).toContain("more runs than the newest 2");
    expect((await runs("list", "--limit", "3")).stdout).not.toContain("more runs");
    const { stdout, stderr } = await runs("list", "--limit", "1", "-o", "json");
    expect(JSON.parse(stdout)).toMatchObject([
      { startedAt: "2026-03-14T09:40:00.000Z", updatedAt: "2026-03-14T09:40:00.020Z" },
    ]);
    expect(stderr).toContain("more runs than the newest 1");
  });

  test("show tells of an edit, a refusal and an interruption", async () => {
    const { stdout } = await runs("show", "run_c4");
    expect(stdout).toContain("Outcome  interrupted");
    expect(stdout).toContain("Script\n  | return a;\n\nScript, as edited at 2026-03-14T09:30:00Z\n  | return b;");
    expect(stdout).toContain("the client's user declined 1 call: billing.refund\n  2026-03-14\n");
  });

  test.each([
    ["show ffff", "There is no run ffff"],
    ["show run_", "There is no run run_"],
    ["show 3f", "2 runs start with run_3f"],
    ["list --status error", 'There is no status "error"'],
    ["list --since 5", "30m, 2h, 7d"],
    ["list --since 1h --until 2h", "--since is later than --until"],
  ])("%s exits with 2", async (args, message) => {
    expect(await runs(...args.split(" "))).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  });
});

test("show counts the reads that are no longer kept", async () => {
  const reads = Array.from({ length: 100 }, (_, index) => read(index, "shop.get_order", "{}", "x".repeat(500)));
  const steps = [...reads, write(100, "billing.refund", "{}", { status: "done" })];
  const place = homeWith([run("aa", "ok", steps)], { ...LIMITS, maxBytes: 10_000 });
  expect((await codecall(place, ["runs", "show", "aa"])).stdout).toContain("billing.refund done\n");
  expect((await codecall(place, ["runs", "show", "aa"])).stdout).toContain("100 reads are no longer kept");
});

describe("untrusted text", () => {
  const TEXT =
    'a\u001b[2J\u009b1m\u007f\0\u202e\u200b\u{e0041}\ud800\rFORGED\nFORGED\u2028FORGED\u0085FORGED\t"\\ \n\n';
  const failure = { code: TEXT, message: TEXT };
  const hostile = run(
    "aa",
    "failed",
    [
      { ...request(0, "started", TEXT), input: TEXT },
      { ...approval(1, "requested"), tools: [TEXT] },
      write(2, TEXT, TEXT, { status: "unknown", code: TEXT, sample: TEXT }),
      end(3, "failed", { error: failure, sample: "ends\nin blanks \n\n" }),
    ],
    { caller: TEXT, metaTool: TEXT, error: failure },
  );

  test.each([["list"], ["show aa"]])("cannot steer the terminal or start a line of %s", async (args) => {
    const { stdout } = await codecall(homeWith([hostile]), ["runs", ...args.split(" ")]);
    expect(stdout).toContain("FORGED");
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{C}\u2028]/u);
    expect(stdout).not.toMatch(/^\s*FORGED/m);
  });

  test.each([
    ["json", JSON.parse],
    ["yaml", parse],
  ])("comes back unchanged from %s", async (format, decode) => {
    const { stdout } = await codecall(homeWith([hostile]), ["runs", "show", hostile.id, "-o", format]);
    expect(stdout).not.toMatch(/(?!\n)[\p{Cc}\u2028\u202e]/u);
    expect(decode(stdout)).toMatchObject({
      caller: TEXT,
      error: failure,
      tools: [TEXT],
      droppedReads: 0,
      steps: hostile.steps.map((step, ms) => ({ ...step, at: `2026-03-14T09:30:00.00${ms}Z` })),
    });
  });
});
