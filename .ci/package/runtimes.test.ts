// The installed package on Bun and Deno, which .ci/runtimes/install provides. Processes are watched through Linux's /proc.
import { spawn } from "node:child_process";
import { cpSync, existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { emptyProject, projectWith, root, run, tarball, toolchain } from "./project.ts";

let project;
beforeAll(async () => {
  project = await projectWith(tarball);
  cpSync(join(import.meta.dirname, "apps"), project, { recursive: true });
});

/** Undefined once the process has ended. In a container, nothing may be there to collect it. */
function stat(pid) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
    return fields[0] === "Z"
      ? undefined
      : { parent: Number(fields[1]), cpuMs: (Number(fields[11]) + Number(fields[12])) * 10 };
  } catch {
    return undefined;
  }
}

const childrenOf = (pid) => readdirSync("/proc").filter((name) => /^\d+$/.test(name) && stat(name)?.parent === pid);
const cpuMsOfTree = (pid) => [pid, ...childrenOf(pid)].reduce((sum, each) => sum + (stat(each)?.cpuMs ?? 0), 0);
const until = (check) => vi.waitFor(check, { timeout: 30_000 });

describe.each([
  ["bun", ["--no-install", "--bun"]],
  ["deno", ["run", "--allow-all"]],
])("on %s", (runtime, flags) => {
  const env = { HOME: emptyProject(), DO_NOT_TRACK: "1", DENO_NO_UPDATE_CHECK: "1", NO_COLOR: "1" };
  const command = toolchain(runtime);
  const bare = ["env", "-i", ...Object.entries(env).map((pair) => pair.join("="))];
  const output = async (...args) => (await run(project, ...bare, command, ...flags, ...args)).stdout;

  /** Resolves once the script is computing. */
  async function startRunaway(api, timeoutMs) {
    const app = spawn(command, [...flags, "runaway.mjs", api, timeoutMs], {
      cwd: project,
      env,
      stdio: ["pipe", "pipe", "inherit"],
    });
    onTestFinished(() => void app.kill("SIGKILL"));
    const lines = createInterface(app.stdout)[Symbol.asyncIterator]();
    const nextLine = async () => (await lines.next()).value;
    expect(await nextLine()).toBe("begun");
    const [child] = childrenOf(app.pid);
    const { cpuMs } = stat(child);
    await until(() => expect(stat(child).cpuMs).toBeGreaterThan(cpuMs + 200));
    return { app, child, nextLine };
  }

  test("a script runs, and an idle sandbox lets the process end", async () => {
    expect(await output("half.mjs")).toBe("21\n");
  });

  test("a runaway script's use of the CPU ends at its timeout", async () => {
    const { app, child, nextLine } = await startRunaway("createCodeCall", "2000");
    expect(await nextLine()).toBe("timeout");
    expect(stat(child)).toBeUndefined();
    await until(async () => {
      const before = cpuMsOfTree(app.pid);
      await sleep(1000);
      expect(cpuMsOfTree(app.pid) - before).toBeLessThan(30);
    });
  });

  test.each([
    ["close()", "createCodeCall", (app) => app.stdin.end(), [0, null]],
    ["dispose()", "createDirect", (app) => app.stdin.end(), [0, null]],
    ["SIGTERM to a server", "serve", (app) => app.kill("SIGTERM"), [0, null]],
    ["SIGKILL", "createCodeCall", (app) => app.kill("SIGKILL"), [null, "SIGKILL"]],
  ])("%s ends the process and a runaway script, and leaves no orphan", async (_, api, stop, ending) => {
    const { app } = await startRunaway(api, "120000");
    const children = childrenOf(app.pid);
    stop(app);
    await until(() => expect([app.exitCode, app.signalCode]).toEqual(ending));
    await until(() => expect(children.filter(stat)).toEqual([]));
  });

  test("the sandbox's process has none of the server's environment, and on Deno may only read its own code", async () => {
    const { child } = await startRunaway("createCodeCall", "120000");
    const read = (file) => readFileSync(`/proc/${child}/${file}`, "utf8").split("\0");
    expect(read("environ").filter((pair) => !/^(BUN_|DENO_|DO_NOT_TRACK=|$)/.test(pair))).toEqual([]);
    expect(read("cmdline").filter((flag) => /^(--allow|-A)/.test(flag))).toEqual(
      runtime === "deno" ? [`--allow-read=${project}/node_modules/codecall/dist/sandbox/bundles`] : [],
    );
  });

  test("the sandbox passes its own tests, those of containment among them", async () => {
    const vitest = ["node_modules/vitest/vitest.mjs", "run", "--config", ".ci/package/containment.config.mts"];
    const { stdout } = await run(
      root,
      ...bare,
      `INSTALLED_IN=${project}`,
      command,
      ...flags,
      ...vitest,
      "--reporter=verbose",
    );
    expect(stdout).toContain(
      "✓ packages/sandbox/test/runaways.slow.test.ts > runaways on quickjs > ends a search of a sparse array",
    );
  }, 900_000);

  test("another process resumes a run from SQLite", async () => {
    const failed = JSON.parse(await output("resume.mjs"));
    expect(failed).toMatchObject({ sent: 1, runId: expect.any(String) });
    expect(JSON.parse(await output("resume.mjs", failed.runId))).toMatchObject({ status: "ok", result: 1, sent: 0 });
  });

  test("the command serves a stdio server's tools over stdio, and ends both with its input", async () => {
    const data = join(env.HOME, "data");
    const maths = { command, args: [...flags, join(project, "upstream.mjs")], env };
    writeFileSync(join(env.HOME, "config.json"), JSON.stringify({ data_dir: data, mcpServers: { maths } }));
    const args = [...flags, "node_modules/codecall/dist/cli/src/main.js", "stdio", "-c", join(env.HOME, "config.json")];
    const transport = new StdioClientTransport({ command, args, env, cwd: project });
    const client = new Client({ name: "test", version: "1" });
    onTestFinished(() => client.close());
    await client.connect(transport);
    const script = `return (await callTool("maths.double", { n: 21 })).n`;
    const { structuredContent } = await client.callTool({ name: "codecall_execute", arguments: { script } });
    expect(structuredContent).toMatchObject({ status: "ok", result: 42 });
    expect(existsSync(join(data, "runs.db"))).toBe(true);
    await until(() => expect(readFileSync(join(data, "activity.jsonl"), "utf8")).toContain('"execution"'));
    const processes = [transport.pid, ...childrenOf(transport.pid)];
    expect(processes.length).toBeGreaterThanOrEqual(3);
    await client.close();
    await until(() => expect(processes.filter(stat)).toEqual([]));
  });
});
