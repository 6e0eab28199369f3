// Each case starts the command afresh, which is too slow for the unit tests.
import { readFileSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { makeHome, mock } from "../../gateway/test/harness.js";
import { COMMAND, PREFIX, codecall, overStdio } from "./command.js";

const place = makeHome();
afterAll(place.remove);
place.configure({ enable_code_execution: true, mcpServers: { github: mock(), gitlab: mock() } });
place.write(".codecall/scripts/greet.ts", "const name: string = input.name; `Hello ${name}`");
place.write(".codecall/scripts/half.js", "");
place.write("sum.ts", "const sum: number = input.a + input.b; console.log('adding'); ({ sum })");
place.write("input.json", Buffer.from('\uFEFF{"a":5,"b":10}', "utf16le"));

describe.concurrent("the command", () => {
  test("prints its version and its help", async () => {
    const { version } = JSON.parse(readFileSync(new URL("../../../package.json", import.meta.url), "utf8"));
    expect(await codecall(place, ["--version"])).toEqual({ code: 0, stdout: `${version}\n`, stderr: "" });
    expect(await codecall(place, ["code", "exec", "--help"])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/--max-tool-calls.*--config/s),
    });
  });

  test.each([
    [
      ["--code=call_tool('github', 'get_user', { username: input.user }).result.name", '--input={"user":"ada"}'],
      0,
      { value: "ADA" },
    ],
    [["--code=input", '--input={"id":9007199254740993 /* " */,"n":7}'], 0, { value: { id: "9007199254740993", n: 7 } }],
    [["--script=greet", '--input={"name":"Ada"}'], 0, { value: "Hello Ada" }],
    [["--code=while (true) {}", "--timeout=100"], 1, { error: { code: "TIMEOUT" } }],
    [
      [
        "--code=throw Error(call_tools(['gitlab', 'b'].map((server) => ({ server, tool: 'ping' }))).map((slot) => slot.error.code))",
        "--allowed-servers=github,b",
        "--max-tool-calls=1",
      ],
      1,
      { error: { code: "RUNTIME_ERROR", message: "Error: SERVER_NOT_ALLOWED,MAX_TOOL_CALLS_EXCEEDED" } },
    ],
    [["--code=input", '--input={"id":9007199254740993 /* " */,"n":7}'], 0, { value: { id: "9007199254740993", n: 7 } }],
    [["--script=greet", "--language=javascript"], 2, { error: { code: "INVALID_LANGUAGE" } }],
  ])("code exec %j exits with %i", async (args, exit, envelope) => {
    const { stdout, code } = await codecall(place, ["code", "exec", ...args]);
    expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: exit, ok: exit === 0, ...envelope });
  });

  test("code exec reads files, and keeps the script's log off stdout", async () => {
    expect(await codecall(place, ["code", "exec", "--file=sum.ts", "--input-file=input.json"])).toEqual({
      code: 0,
      stdout: '{\n  "ok": true,\n  "value": {\n    "sum": 15\n  }\n}\n',
      stderr: "console: adding\n",
    });
  });

  test.each([
    [["code", "exec", "--code=1", "--script=a"], "Give exactly one of --code, --file and --script"],
    [["code", "exec", "--code=1", "--timeout=0"], "from 1 to 600000"],
    [["code", "exec", "--code=1", "--input=[]"], "--input:1:1: the input must be a JSON object"],
    [["stdio", "--config", "none.json"], "none.json: there is no such file"],
    [["docter"], "Did you mean doctor?"],
  ])("%j exits with 2", async (args, message) => {
    expect(await codecall(place, args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  });

  test("code scripts list prints a table, or data", async () => {
    const dir = place.scripts;
    expect((await codecall(place, ["code", "scripts", "list"])).stdout.split("\n")).toEqual([
      `Stored scripts in ${dir} (2):`,
      `  greet                            ok                   ${dir}/greet.ts`,
      `  half                             invalid (empty)      ${dir}/half.js`,
      "",
      "Run one with: codecall code exec --script <name>",
      "",
    ]);
    const other = place.write("other/config.json", "{}");
    const { stdout } = await codecall(place, ["code", "scripts", "list", "-o", "yaml", "--config", other]);
    expect(parseYaml(stdout)).toEqual({ dir: `${place.home}/other/scripts`, scripts: [] });
  });

  test("search and types show what a model would see", async () => {
    expect((await codecall(place, ["search", "user", "profile", "--top=1"])).stdout).toMatch(
      /^git\w+\.get_user {2}\(0\.\d\d\)\n {2}Get a user's profile\n.*username: string/,
    );
    const { stdout } = await codecall(place, ["types", "github"]);
    expect([stdout.includes('"github.get_user"'), stdout.includes("gitlab")]).toEqual([true, false]);
  });

  test("doctor gives each server's state and what to fix, also for an entry that would start gateways without end", async () => {
    const wrapper = place.write(
      "wrapper.sh",
      `exec ${[COMMAND, ...PREFIX].map((word) => `"${word}"`).join(" ")} stdio --config ~/ailing.json`,
    );
    const mcpServers = {
      good: mock("", { autoApprove: [] }),
      gone: { command: "/no/such/program -y thing" },
      off: mock("", { disabled: true }),
      loop: { command: "sh", args: [wrapper] },
    };
    const { stdout, code } = await codecall(place, [
      "doctor",
      "--config",
      place.write("ailing.json", { mcpServers, tls: { enabled: true } }),
    ]);
    expect(stdout).toMatch(/^Engine {2}(isolated-vm|quickjs), since .*\n(.*\n)*Tokens {2}about \d+ /m);
    expect(stdout).toMatch(
      /good +ready +14 tools over stdio\n +gone +down +its command was not found\n.*arguments go in "args".*\n +off +disabled/,
    );
    expect(stdout).toContain("has an entry that starts the gateway on this same file");
    expect(stdout).toMatch(/codecall serve will not start: .*tls.enabled/);
    expect(stdout).toContain("Fields that have no effect\n  mcpServers.good.autoApprove");
    expect(code).toBe(1);
  });

  test("doctor fails for a client's config whose servers were replaced before it was copied", async () => {
    const mcpServers = { codecall: { command: "/opt/bin/node", args: ["/opt/bin/codecall", "stdio"] } };
    const { stdout, code } = await codecall(place, ["doctor", "--config", place.write("late.json", { mcpServers })]);
    expect([stdout, code]).toEqual([expect.stringContaining("names only the gateway itself"), 1]);
  });
});

test("stdio serves a client of the new era", async () => {
  const client = await overStdio(place, [], { versionNegotiation: { mode: "auto" } });
  const result = await client.callTool({
    name: "code_execution",
    arguments: { code: "call_tool('github', 'ping', {}).ok" },
  });
  expect([client.getProtocolEra(), result.structuredContent]).toEqual(["modern", { ok: true, value: true }]);
  await client.close();
});
