import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { embedTopics, found, meaningIndex, temporaryFolder } from "./catalogue.js";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

/** Makes `source` the only optional peer that is installed. */
function install(source?) {
  const modules = temporaryFolder();
  vi.stubEnv("NODE_PATH", modules);
  if (!source) return;
  mkdirSync(join(modules, "@huggingface/transformers"), { recursive: true });
  writeFileSync(join(modules, "@huggingface/transformers/index.js"), source);
}

const WORKING_MODEL = `exports.pipeline = async (task, name, { progress_callback }) => {
  for (const progress of [1, 2, 60, 100]) progress_callback({ status: "progress", file: "onnx/model.onnx", progress });
  return async (text) => {
    if (text === "crash") process.kill(process.pid, "SIGKILL");
    return { data: /refund|money/i.test(text) ? [1, 0] : [0, 1] };
  };
};`;

test.each([
  ["is not installed", undefined, 'Run "npm install @huggingface/transformers"'],
  ["does not load", "throw new Error('wrong ELF class')", "Reinstall it"],
  [
    "cannot fetch the model",
    "exports.pipeline = async () => { throw new Error('fetch failed') }",
    "embedding.cacheDir",
  ],
])("serves words, and says what to do, when the package %s", async (_, source, advice) => {
  install(source);
  const { index, logs } = meaningIndex({});
  await index.settled();
  expect(await index.search("refund", 1)).toMatchObject({
    hits: [{ key: "refund_invoice" }],
    degraded: expect.stringContaining(advice),
  });
  expect(logs.warn).toEqual([expect.stringContaining(advice)]);
});

test("reports progress, outlives a crash of the model, and loads it again", async () => {
  install(WORKING_MODEL);
  const { index, logs } = meaningIndex({});
  expect((await index.search("money", 1)).degraded).toContain("still loading");
  await index.settled();
  expect(logs.info).toEqual([
    "Loading the embedding model test/model",
    "Downloading test/model: 0%",
    "Downloading test/model: 50%",
    "Downloading test/model: 100%",
    "Embedded 5 of 5 search entries",
  ]);

  expect((await index.search("crash", 1)).degraded).toContain("stopped");
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 1_000 });
  await index.search("money", 1);
  await index.settled();
  expect(await found(index, "money")).toEqual(["refund_invoice"]);
});

test("indexes share one model, which lasts until the last closes", async () => {
  install(WORKING_MODEL);
  const cacheDir = temporaryFolder();
  const [first, second] = [meaningIndex({ cacheDir }), meaningIndex({ cacheDir })];
  await Promise.all([first.index.settled(), second.index.settled()]);
  await first.index.close();
  expect(second.logs.info).toEqual(["Embedded 5 of 5 search entries"]);
  expect(await found(second.index, "money")).toEqual(["refund_invoice"]);
});

test("an idle model does not keep Node alive", () => {
  install(WORKING_MODEL);
  const input = `
    import { createIndex } from "#search";
    const meaning = { modelName: "m", cacheDir: ${JSON.stringify(temporaryFolder())}, useHNSW: false, log() {} };
    const index = createIndex({ language: "en", synonyms: false, meaning });
    index.add("found", { name: "refund" });
    await index.settled();
    console.log((await index.search("money", 1)).hits[0].key);`;
  const options = { input, cwd: import.meta.dirname, encoding: "utf8", timeout: 30_000 };
  expect(execFileSync(process.execPath, ["--input-type=module"], options)).toBe("found\n");
});

test("useHNSW without usearch compares every vector, and says so in the log", async () => {
  install();
  const { index, logs } = meaningIndex({ embed: embedTopics, useHNSW: true });
  await index.settled();
  expect(await index.search("money", 1)).toEqual({ hits: [{ key: "refund_invoice", score: 0.97 }] });
  expect(logs.warn).toEqual([expect.stringContaining('Run "npm install usearch"')]);
});
