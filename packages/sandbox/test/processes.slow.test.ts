import { createSandbox } from "#sandbox";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { describeEngine, describeEngines, job, read } from "./harness.js";

const root = fileURLToPath(new URL("../../../", import.meta.url));

/** Arguments for a Node process that runs one script and never closes its sandbox. */
function server(folder, engine, code) {
  const source = `import { createSandbox } from ${JSON.stringify(pathToFileURL(join(folder, "dist/sandbox/src/index.js")))};
    const sandbox = await createSandbox({ engine: "${engine}", maxActive: 1, maxQueued: 0 });
    const host = { request() {}, notice: () => console.log(sandbox.stats().pids[0]) };
    const outcome = await sandbox.run({ ...${JSON.stringify(job(code))}, host });
    console.log(JSON.stringify({ engine: sandbox.engine, reason: sandbox.engineReason, ...outcome }));`;
  return ["--input-type=module", "--eval", source];
}

async function runServer(...args: Parameters<typeof server>) {
  const { stdout, stderr } = await promisify(execFile)(process.execPath, server(...args), { timeout: 25_000 });
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

/** A copy of the built sandbox, reached through a link. */
function install() {
  const temporary = mkdtempSync(join(tmpdir(), "codecall-"));
  onTestFinished(() => rmSync(temporary, { recursive: true }));
  const folder = join(temporary, "my apps, 100% é", "codecall");
  cpSync(join(root, "dist/sandbox"), join(folder, "dist/sandbox"), { recursive: true });
  cpSync(join(root, "package.json"), join(folder, "package.json"));
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(folder, join(temporary, "link"), "junction");
  return join(temporary, "link");
}

function linkDependency(folder, name) {
  symlinkSync(realpathSync(join(root, "node_modules", name)), join(folder, "node_modules", name), "junction");
}

function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // In a container, nothing may be there to collect an orphan that has ended.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

describeEngines("a server", ({ engine }) => {
  test("runs from a linked folder with spaces in its path, and exits once its pool is idle", async () => {
    const folder = install();
    if (engine === "isolated-vm") linkDependency(folder, engine);
    expect(await runServer(folder, engine, "return 7")).toMatchObject({ engine, text: '{"value":7}' });
  });
});

describeEngine("isolated-vm", "children", ({ run, stats }) => {
  test("auto falls back when isolated-vm is not installed", async () => {
    expect(await runServer(install(), "auto", "return 7")).toMatchObject({
      engine: "quickjs",
      reason: "isolated-vm cannot run here: the optional dependency is not installed",
      text: '{"value":7}',
    });
  });

  test("auto falls back when the binary does not load", async () => {
    const folder = install();
    const broken = join(folder, "node_modules/isolated-vm");
    mkdirSync(join(broken, "build/Release"), { recursive: true });
    writeFileSync(join(broken, "package.json"), "{}");
    writeFileSync(join(broken, "build/Release/isolated_vm.node"), "not a binary");
    linkDependency(folder, "node-gyp-build");
    expect(await runServer(folder, "auto", "return 7")).toMatchObject({
      engine: "quickjs",
      reason: expect.stringContaining("isolated_vm.node"),
      text: '{"value":7}',
    });
  });

  test.each(["for (;;);", "await call('x')"])("none outlives a server killed during %s", async (code) => {
    const parent = spawn(process.execPath, server(root, "isolated-vm", `note(""); ${code}`));
    onTestFinished(() => void parent.kill("SIGKILL"));
    const pid = Number(String((await once(parent.stdout, "data"))[0]).replace(/\D\[\d+m/g, ""));
    expect(isRunning(pid)).toBe(true);
    parent.kill("SIGKILL");
    await vi.waitFor(() => expect(isRunning(pid)).toBe(false), 10_000);
  });

  test.skipIf(process.platform !== "linux")("a child has no environment, and may read only its own code", () => {
    const [pid] = stats().pids;
    expect(readFileSync(`/proc/${pid}/environ`, "utf8")).toBe("");
    const flags = readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0");
    expect(
      flags.filter((flag) => /^--(allow|permission)/.test(flag)).map((flag) => flag.replace(/=.*\//, "=")),
    ).toEqual([
      "--permission",
      "--allow-addons",
      "--allow-worker",
      "--allow-fs-read=bundles",
      expect.stringMatching(/^--allow-fs-read=isolated.vm.*\.node$/),
    ]);
  });

  test("a killed child ends its job with a clear error, and the next script runs", async () => {
    const sandbox = await createSandbox({ engine: "isolated-vm", maxActive: 1, maxQueued: 1 });
    onTestFinished(() => sandbox.close());
    const request = () => process.kill(sandbox.stats().pids[0], "SIGKILL");
    const [killed, next] = await Promise.all([
      sandbox.run(job("await call('x')", { host: { request } })),
      sandbox.run(job("return 1")),
    ]);
    expect(killed).toEqual({ kind: "crashed", message: expect.stringMatching(/^The sandbox's process ended \(.+\)$/) });
    expect(read(next)).toEqual({ value: 1 });
  });

  test("a child is kept after a script that ends cleanly, and replaced after a breach", async () => {
    const sandbox = await createSandbox({ engine: "isolated-vm", maxActive: 1, maxQueued: 0 });
    onTestFinished(() => sandbox.close());
    const { pids } = sandbox.stats();
    for (const code of ["finish('')", "throw 1", "return (", "Promise.reject(1)", ""]) await sandbox.run(job(code));
    expect(sandbox.stats().pids).toEqual(pids);
    expect(await sandbox.run(job("new Uint8Array(1e9)"))).toEqual({ kind: "memory" });
    await vi.waitFor(() => expect(isRunning(pids[0])).toBe(false), 10_000);
  });

  test("a child is replaced when a script leaves it holding much memory", async () => {
    const sandbox = await createSandbox({ engine: "isolated-vm", maxActive: 1, maxQueued: 0 });
    onTestFinished(() => sandbox.close());
    const [pid] = sandbox.stats().pids;
    const code = "globalThis.kept = new Uint8Array(240e6).fill(1); return 1";
    expect(read(await sandbox.run(job(code, { budgets: { memoryMb: 256 } })))).toEqual({ value: 1 });
    await vi.waitFor(() => expect(isRunning(pid)).toBe(false), 10_000);
  });

  test("what one script leaves in the symbol registry costs the next no memory", async () => {
    const hoard =
      "const tag = Math.random(); for (let i = 0; i < 12; i++) Symbol.for((tag + 'x'.repeat(1e6) + i).toUpperCase())";
    for (let round = 0; round < 12; round++) expect(await run(`${hoard}; return 1`)).toEqual({ value: 1 });
  });
});

describeEngine("isolated-vm", "a child that misbehaves", () => {
  const header = (type, number, headBytes, bodyBytes) => {
    const bytes = Buffer.from([type, 0, ...Array(12).fill(0)]);
    [number, headBytes, bodyBytes].forEach((value, index) => bytes.writeUInt32LE(value, 2 + index * 4));
    return [...bytes];
  };

  test.each([
    ["a garbled frame", [...Buffer.from("this is not a frame at all")], /garbled header/],
    ["a frame that claims four gigabytes", header(6, 0, 0, 2 ** 32 - 1), /too large/],
    ["a frame meant for a child", header(1, 0, 0, 0), /not a report/],
    ["an unknown ending", header(8, 99, 0, 0), /unknown ending/],
  ])("%s ends the job with a clear error, and the next script runs", async (_, bytes, message) => {
    const folder = install();
    linkDependency(folder, "isolated-vm");
    const entry = join(folder, "dist/sandbox/bundles/child.cjs");
    const genuine = readFileSync(entry);
    writeFileSync(
      entry,
      `const { readSync, writeSync } = require("node:fs");
      writeSync(1, Buffer.from([${header(4, 0, 0, 0)}]));
      while (readSync(0, Buffer.alloc(65536))) writeSync(1, Buffer.from([${bytes}]));`,
    );
    const copy = await import(pathToFileURL(join(folder, "dist/sandbox/src/index.js")).href);
    const sandbox = await copy.createSandbox({ engine: "isolated-vm", maxActive: 1, maxQueued: 0 });
    onTestFinished(() => sandbox.close());
    writeFileSync(entry, genuine);
    expect(await sandbox.run(job("return 1"))).toEqual({ kind: "crashed", message: expect.stringMatching(message) });
    expect(read(await sandbox.run(job("return 2")))).toEqual({ value: 2 });
  });
});
