import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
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

describe("weights", () => {
  const FILES = { q8: "model_quantized.onnx", fp32: "model.onnx" };

  /** A hub that has these weights. All give the same vector for a text, so that no fingerprint tells them apart. */
  function installHub(hub) {
    const record = join(temporaryFolder(), "embedded");
    writeFileSync(record, "");
    install(`exports.pipeline = async (task, name, { dtype, local_files_only }) => {
      if (!local_files_only && !${JSON.stringify(hub)}.includes(dtype)) throw new Error("Could not locate file");
      return async (text) => {
        if (text === "crash") process.kill(process.pid, "SIGKILL");
        if (text.startsWith("refund")) require("node:fs").appendFileSync(${JSON.stringify(record)}, dtype + " ");
        return { data: [1, 0] };
      };
    };`);
    return () => readFileSync(record, "utf8").trim();
  }

  function putOnDisk(cacheDir, dtypes) {
    mkdirSync(join(cacheDir, "test/model/onnx"), { recursive: true });
    for (const dtype of dtypes) writeFileSync(join(cacheDir, "test/model/onnx", FILES[dtype]), "");
    return cacheDir;
  }

  test.each([
    { quantized: undefined, disk: [], hub: ["q8", "fp32"], used: "q8" },
    { quantized: undefined, disk: [], hub: ["fp32"], used: "fp32" },
    { quantized: undefined, disk: ["fp32"], hub: [], used: "fp32" },
    { quantized: true, disk: ["fp32"], hub: ["q8"], used: "q8" },
  ])("are $used with quantized $quantized, $disk on disk and $hub to download", async (given) => {
    const embeddedBy = installHub(given.hub);
    const cacheDir = putOnDisk(temporaryFolder(), given.disk);
    await meaningIndex({ cacheDir, quantized: given.quantized }).index.settled();
    expect(embeddedBy()).toBe(given.used);
  });

  test("that are asked for and missing are named", async () => {
    installHub(["fp32"]);
    const { index } = meaningIndex({ quantized: true });
    await index.settled();
    expect((await index.search("money", 1)).degraded).toContain("onnx/model_quantized.onnx");
  });

  test("each have their own cached vectors, and full ones keep the folder of 0.1.0", async () => {
    const embeddedBy = installHub(["q8", "fp32"]);
    const cacheDir = temporaryFolder();
    for (const quantized of [false, true, false]) {
      const { index } = meaningIndex({ cacheDir, quantized });
      await index.settled();
      await index.close();
    }
    expect(embeddedBy()).toBe("fp32 q8");
    expect(readdirSync(join(cacheDir, "codecall-vectors-v1"))).toContain("4db4e9719802469c");
  });

  test("stay the same when the model is loaded again", async () => {
    const embeddedBy = installHub([]);
    const cacheDir = putOnDisk(temporaryFolder(), ["fp32"]);
    const { index } = meaningIndex({ cacheDir });
    await index.settled();
    putOnDisk(cacheDir, ["q8"]);
    await index.search("crash", 1);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 1_000 });
    index.add("later", { name: "refund_order" });
    await index.settled();
    expect(embeddedBy()).toBe("fp32 fp32");
  });
});
