import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sqliteStore } from "codecall/stores";
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { expect, onTestFinished, test, vi } from "vitest";
import { onBothEngines } from "../../plugin/test/harness.js";
import { shared, start } from "./harness.js";

const paid: unknown[] = [];
let broken = false;
const tools = {
  pay: { execute: (input) => void paid.push(input) },
  check: { annotations: { readOnlyHint: true }, execute: () => (broken ? Promise.reject(new Error("down")) : "up") },
};

onBothEngines("store and load", (name) => {
  const engine = shared({ engine: name, tools });
  const as = async (caller) => {
    const { execute } = await engine();
    return (script, input = {}) => execute(script, input, { caller });
  };

  test("carry JSON to the caller's next script, and to nobody else's", async () => {
    const [ann, bob] = [await as("ann"), await as("bob")];
    const first = await ann(`const rows = [new Set([1])]; store("rows", rows); rows.pop(); return load("rows")`);
    expect(first).toEqual({ status: "ok", result: [[1]] });
    expect((await ann(`return [load("rows"), await load("none") === undefined]`)).result).toEqual([[[1]], true]);
    expect((await bob(`return load("rows") ?? "nothing"`)).result).toBe("nothing");
    await ann(`store("rows", undefined); store("__proto__", null); null.x`);
    expect((await ann(`return [load("rows") === undefined, load("__proto__")]`)).result).toEqual([true, null]);
  });

  test("a resumed script loads what it first loaded, and stores nothing twice", async () => {
    const cy = await as("cy");
    const script = `const n = (load("n") ?? 0) + 1; store("n", n); await callTool("pay", { n }); await callTool("check"); return n`;
    [paid.length, broken] = [0, true];
    const { runId } = await cy(script);
    expect((await cy(`const was = load("n"); store("n", 50); return was`)).result).toBe(1);
    broken = false;
    expect(await cy(undefined, { resume: runId })).toMatchObject({
      status: "ok",
      result: 1,
      hint: expect.stringContaining("earlier in this run"),
    });
    expect([paid, (await cy(`return load("n")`)).result]).toEqual([[{ n: 1 }], 50]);
    const edited = await cy(`return load("n") ?? "none"`, { resume: runId });
    expect([edited.result, edited.hint]).toEqual([
      "none",
      expect.stringContaining('what "n" held earlier in this run'),
    ]);
  });

  test("a resumed script that had done nothing loads the latest", async () => {
    const di = await as("di");
    const { runId } = await di(`return load("list").length`);
    await di(`store("list", [1, 2])`);
    expect((await di(undefined, { resume: runId })).result).toBe(2);
  });

  test.each([
    ["store(1, 2)", { name: "TypeError", message: expect.stringContaining("a key of 1 to 200 characters") }],
    [
      "store('k', [Promise.resolve()])",
      { message: "store() takes JSON: found a Promise that was not awaited at value.0" },
    ],
    ["store('k', 'x'.repeat(9e6))", { name: "RangeError", message: expect.stringContaining("8388608 bytes") }],
    ["for (let i = 0; i < 101; i++) store(`k${i}`, undefined)", { code: "STORE_LIMIT" }],
    ["for (let i = 0; i < 101; i++) load(`k${i}`)", { code: "STORE_LIMIT" }],
  ])("%s is refused", async (script, error) => {
    expect((await (await as("ed"))(script)).error).toMatchObject(error);
  });

  test.each([
    ["lines", "Array.from({ length: 30000 }, (_, i) => `line ${i} of the log`)"],
    ["rows", "Array.from({ length: 5000 }, (_, id) => ({ id, price: id / 7, tags: ['a', 'b'] }))"],
    ["Chinese", "'這是一段很長的文字。'.repeat(3000)"],
  ])("%s that are cut have a small preview, and can be loaded whole", async (_, value) => {
    const fay = await as("fay");
    const cut = await fay(`return ${value}`);
    expect(cut).toMatchObject({ truncated: true, hint: expect.stringContaining(`load("${cut.storedAs}")`) });
    expect(encode(JSON.stringify(cut)).length).toBeLessThan(1200);
    const same = await fay(`return JSON.stringify(load("${cut.storedAs}")) === JSON.stringify(${value})`);
    expect(same.result).toBe(true);
  });
});

test("a value outlives its process in a durable store, but not the lifetime of a run", async () => {
  const folder = mkdtempSync(join(tmpdir(), "codecall-values-"));
  const store = sqliteStore(join(folder, "runs.db"));
  onTestFinished(async () => (vi.useRealTimers(), await store.close(), rmSync(folder, { recursive: true })));
  const [first, second] = [
    await start({ runs: { store, ttlMs: 60_000 } }),
    await start({ runs: { store, ttlMs: 60_000 } }),
  ];
  await Promise.all([1, 2, 3].map(() => first.execute(`store("k", "é")`)));
  expect((await second.execute(`return load("k")`)).result).toBe("é");
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61_000 });
  expect((await second.execute(`return load("k") ?? "gone"`)).result).toBe("gone");
});

test("an app's own store serves too, and its failure is never taken for an empty key", async () => {
  const records = new Map();
  let down = false;
  const store = {
    claim: async (key) => (down ? Promise.reject(new Error("down")) : { ...records.get(key) }),
    write: async (key, _lease, fields) => Boolean(records.set(key, { ...records.get(key), ...fields })),
    release: async () => undefined,
  };
  const { execute } = await start({ runs: { store } });
  await execute(`store("k", 1)`);
  expect((await execute(`return load("k")`)).result).toBe(1);
  down = true;
  expect((await execute(`try { return load("k") } catch { return 0 }`)).error.code).toBe("RUN_STORE_UNAVAILABLE");
  expect((await execute(`store("k", 2); return 2`)).hint).toContain('store() kept nothing for "k"');
  expect(await execute(`return "x".repeat(30000)`)).not.toHaveProperty("storedAs");
});

test("a caller's values are bounded in size, oldest first", async () => {
  const { execute } = await start({});
  for (let n = 0; n < 9; n++) await execute(`store("k${n}", "x".repeat(8e6))`);
  expect((await execute(`return ["k0", "k8"].map((key) => load(key)?.length ?? 0)`)).result).toEqual([0, 8e6]);
});

test("a namespace of the same name wins, an operator's limit sizes the preview, and without runs nothing is kept", async () => {
  const { execute } = await start({ tools: { "store.list": { execute: () => 7 } }, vm: { maxOutputChars: 10_000 } });
  expect((await execute("return store.list()")).result).toBe(7);
  expect((await execute(`return "x".repeat(30000)`)).result.length).toBeGreaterThan(9900);
  const { error } = await (await start({ runs: false })).execute(`store("k", 1)`);
  expect(error).toMatchObject({ name: "ReferenceError", hint: "This server keeps no values between scripts." });
});
