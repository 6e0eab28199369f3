import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { makeHome } from "../../gateway/test/harness.js";
import { codecall } from "./command.js";

// .ci/servers/install puts it here.
const FILESYSTEM = join(import.meta.dirname, "../../../.ci/servers/node_modules/.bin/mcp-server-filesystem");
const place = makeHome();
const files = join(place.home, "files");

/** One `codex exec`, whose mock model makes these calls. `results` are the texts that Codex gave the model. */
async function codex(calls, settings: string[] = []) {
  const driver = [process.execPath, join(import.meta.dirname, "codex-driver.mjs"), JSON.stringify({ calls, settings })];
  const { stdout } = await promisify(execFile)(
    "unshare",
    ["-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...driver],
    {
      cwd: place.home,
      env: { HOME: place.home, PATH: "/usr/bin:/bin:/usr/sbin:/sbin" },
    },
  );
  const { tools, outputs, code, log } = JSON.parse(stdout);
  expect(code, log).toBe(0);
  return { tools, results: outputs.map((output) => (typeof output === "string" ? output : output.at(-1).text)) };
}
const dataOf = (text) => JSON.parse(text.slice(text.indexOf("{")));

beforeAll(async () => {
  mkdirSync(files);
  mkdirSync(join(place.home, ".codex"));
  place.write("files/team.csv", "name\nAda\nGrace\n");
  place.write(
    ".codex/config.toml",
    `[mcp_servers.files]
command = ${JSON.stringify(process.execPath)}
args = ${JSON.stringify([FILESYSTEM, files])}
disabled_tools = ["move_file"]

[mcp_servers.files.tools.write_file]
approval_mode = "approve"
`,
  );
  const { code, stderr } = await codecall(place, ["init", "--yes"]);
  expect(code, stderr).toBe(0);
});
afterAll(() => place.remove());

test("Codex searches and queries without asking, and still asks about execute", { timeout: 120_000 }, async () => {
  const read = `return CSV.parse((await files.read_text_file({ path: "${files}/team.csv" })).content).map((row) => row.name)`;
  const write = `await files.write_file({ path: "${files}/a.txt", content: "a" })`;
  const { tools, results } = await codex([
    ["codecall_search", { queries: ["read a text file", "move a file"] }],
    ["codecall_query", { script: read }],
    ["codecall_query", { script: write }],
    ["codecall_execute", { script: write }],
  ]);
  expect(tools.toSorted()).toEqual(
    ["describe", "execute", "invoke", "query", "search"].map((name) => `codecall_${name}`),
  );
  const found = dataOf(results[0]).tools.map(({ name }) => name);
  expect([found.includes("files.read_text_file"), found.includes("files.move_file")]).toEqual([true, false]);
  expect(dataOf(results[1])).toEqual({ status: "ok", result: ["Ada", "Grace"] });
  expect(dataOf(results[2]).error.code).toBe("NOT_READ_ONLY");
  expect([results[3], existsSync(join(files, "a.txt"))]).toEqual([expect.stringContaining("approval"), false]);
});

test(
  "with execute allowed, a write that Codex did not always allow waits for a person",
  { timeout: 120_000 },
  async () => {
    const script = `await files.write_file({ path: "${files}/b.txt", content: "b" });
    await files.edit_file({ path: "${files}/team.csv", edits: [{ oldText: "Ada", newText: "Eve" }] })`;
    const allowed = ['mcp_servers.codecall.tools.codecall_execute.approval_mode="approve"'];
    const execute = async (input) => dataOf((await codex([["codecall_execute", input]], allowed)).results[0]);
    const team = () => readFileSync(join(files, "team.csv"), "utf8");
    const paused = await execute({ script });
    expect(paused).toMatchObject({ status: "paused", writes: [{ tool: "files.write_file", status: "done" }] });
    expect(team()).toContain("Ada");
    expect((await codecall(place, ["approvals", "approve", paused.runId, "--yes"])).code).toBe(0);
    expect([await execute({ resume: paused.runId }), team()]).toMatchObject([{ status: "ok" }, "name\nEve\nGrace\n"]);
  },
);
