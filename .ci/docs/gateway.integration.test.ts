// Types what the gateway's two pages say, in front of the reference servers that .ci/servers/install provides.
import { execFile } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { loadConfig } from "#gateway";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { COMMAND, PREFIX, serving } from "../../packages/cli/test/command.js";
import { homeForTest } from "../../packages/gateway/test/harness.js";

const root = join(import.meta.dirname, "../..");
const blocks = (page, language) =>
  [...readFileSync(join(root, `docs/${page}.md`), "utf8").matchAll(/^```(\w+)\n([^]*?)^```/gm)]
    .filter((block) => block[1] === language)
    .map((block) => block[2]);

const server = (name) => join(root, ".ci/servers/node_modules/.bin", `mcp-server-${name}`);
const filesystem = { command: server("filesystem"), args: ["~/data"] };
const memory = { command: server("memory"), env: { MEMORY_FILE_PATH: "~/memory.jsonl" } };

/** A home folder with a data file, and a shell that has `codecall` on its PATH. */
function newUser() {
  const place = homeForTest();
  const team = place.write("data/team.csv", "Ada\nGrace\n");
  const words = [COMMAND, ...PREFIX].map((word) => `"${word}"`).join(" ");
  chmodSync(place.write("bin/codecall", `#!/bin/sh\nexec ${words} "$@"\n`), 0o755);
  const env = { HOME: place.home, PATH: join(place.home, "bin") + delimiter + process.env.PATH };
  const type = async (commands) => (await promisify(execFile)("sh", ["-ec", commands], { env })).stdout;
  return { ...place, team, env, type };
}

test("the start in a minute leads from a client's config to a script that calls two servers", async () => {
  const user = newUser();
  user.write(".cursor/mcp.json", { mcpServers: { filesystem, memory } });
  user.configure({ startup_wait: "50s" });
  // There is no terminal to answer in.
  const commands = blocks("gateway", "sh")[0].replace("init", "init --yes");
  expect(await user.type(commands)).toMatch(/filesystem +ready.*\n +memory +ready/);

  const entry = JSON.parse(readFileSync(join(user.home, ".cursor/mcp.json"), "utf8")).mcpServers.codecall;
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ ...entry, env: user.env, stderr: "ignore" }));
  const script = blocks("gateway", "js")[0].replace("/data/team.csv", user.team);
  const { structuredContent } = await client.callTool({ name: "codecall_execute", arguments: { script } });
  expect(structuredContent).toEqual({ status: "ok", result: 2 });
  expect(user.lines("memory.jsonl").map(({ name }) => name)).toEqual(["Ada", "Grace"]);
});

test("every field of the sample config is read", () => {
  const { home, configure } = homeForTest();
  configure(blocks("gateway", "jsonc")[0]);
  const { servers, unread, warnings } = loadConfig(undefined, { home, environment: { ISSUES_TOKEN: "token" } });
  expect([unread, warnings]).toEqual([[], []]);
  expect(servers).toMatchObject([
    { name: "filesystem", target: { args: expect.arrayContaining([join(home, "notes")]) } },
    { name: "issues", target: { headers: { Authorization: "Bearer token" } }, disabledTools: ["delete_*"] },
  ]);
});

test("code execution's command, batch and REST request do what the page says", async () => {
  const user = newUser();
  user.configure({ enable_code_execution: true, startup_wait: "50s", mcpServers: { filesystem } });
  const [command, request] = blocks("code-execution", "sh");
  expect(await user.type(command)).toBe(blocks("code-execution", "text")[0]);

  user.write("batch.js", blocks("code-execution", "js")[0]);
  user.write("input.json", { paths: [user.team, join(user.home, "data/none.csv")] });
  const batch = await user.type("codecall code exec --file ~/batch.js --input-file ~/input.json");
  expect(JSON.parse(batch)).toEqual({ ok: true, value: [10, "UPSTREAM_ERROR"] });

  const { origin, stop } = await serving(user);
  onTestFinished(() => stop());
  const answer = await user.type(request.replace(/http:\/\/[^/]+/, origin));
  expect(JSON.parse(answer)).toMatchObject({ ok: true, value: 42 });
});
