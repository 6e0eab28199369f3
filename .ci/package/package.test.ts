// Installs the package outside the checkout, as a user would.
import { cpSync, existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { emptyProject, engine, projectWith, root, run, tarball } from "./project.ts";

const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

describe.each([
  ["a tarball", tarball],
  ["a git URL", `git+${pathToFileURL(root)}`],
])("installed from %s", (_, source) => {
  let project;

  beforeAll(async () => {
    project = await projectWith(source, "@types/node@20", "tsx");
    cpSync(join(import.meta.dirname, "consumer"), project, { recursive: true });
    await run(project, join(root, "node_modules/.bin/tsc"));
  });

  test.each(["app.mjs", "app.cjs"])(`%s type-checks, searches, and runs a script on ${engine}`, async (file) => {
    const { stdout, stderr } = await run(project, process.execPath, file);
    expect(JSON.parse(stdout)).toMatchObject([{ tools: [{ name: "double" }] }, { status: "ok", result: 42 }]);
    expect(stderr).toContain(`Scripts run on ${engine}`);
  });

  test("the README's server answers a client that has the README's entry", async () => {
    const block = (language) =>
      readFileSync(join(root, "README.md"), "utf8").split(`\`\`\`${language}\n`)[1].split("```")[0];
    writeFileSync(join(project, "server.ts"), block("ts"));
    const entry = JSON.parse(block("json").replaceAll("/my/project", project)).mcpServers.desk;
    const client = new Client({ name: "test", version: "1" });
    onTestFinished(() => client.close());
    await client.connect(new StdioClientTransport({ ...entry, cwd: emptyProject(), stderr: "ignore" }));
    const script = `return callTool("get_ticket", { id: "T-1" })`;
    const { structuredContent } = await client.callTool({ name: "codecall_execute", arguments: { script } });
    expect(structuredContent).toEqual({ status: "ok", result: { id: "T-1", status: "open" } });
  });

  test("the command starts", async () => {
    expect((await run(project, join(project, "node_modules/.bin/codecall"), "--version")).stdout).toBe(
      `${manifest.version}\n`,
    );
  });

  test(`the command is the bundle, and runs TypeScript on ${engine}`, async () => {
    const config = join(project, "config.json");
    writeFileSync(config, JSON.stringify({ enable_code_execution: true, data_dir: join(project, "data") }));
    const command = join(project, "node_modules/.bin/codecall");
    const args = ["code", "exec", "-c", config, "--language=typescript", "--log-level=debug", "--code", "2 as number"];
    vi.stubEnv("XDG_CACHE_HOME", join(project, "cache"));
    const { stdout, stderr } = await run(project, command, ...args).finally(() => vi.unstubAllEnvs());
    expect(JSON.parse(stdout)).toMatchObject({ ok: true, value: 2 });
    expect(stderr).toContain(`Scripts run on ${engine}`);
    expect(existsSync(join(project, "data/runs.db"))).toBe(true);
    expect(readFileSync(command, "utf8")).toContain("command.cjs");
    expect(existsSync(join(project, "node_modules/codecall/dist/cli/bundle/NOTICES.txt"))).toBe(true);
  });

  test("it has no install script, and its source maps lead to its sources", () => {
    const dist = join(project, "node_modules/codecall/dist");
    // The bundle's map also names the libraries in it, as they lay where it was built.
    const isInlined = (path) => /\/codecall\/node_modules\/|\/lazy:/.test(path);
    const maps = readdirSync(dist, { recursive: true }).filter((file) => /\.c?js\.map$/.test(file));
    const sources = maps.flatMap((file) =>
      JSON.parse(readFileSync(join(dist, file), "utf8")).sources.map((path) => join(dist, file, "..", path)),
    );
    expect(maps).toContain("plugin/src/index.js.map");
    expect(maps).toContain("cli/bundle/command.cjs.map");
    expect(sources.filter((path) => !existsSync(path) && !isInlined(path))).toEqual([]);
    expect(Object.keys(manifest.scripts).filter((script) => script.endsWith("install"))).toEqual([]);
  });
});
