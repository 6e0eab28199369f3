import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, lstatSync, readFileSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { MOCK, eventually, homeForTest, mock } from "../../gateway/test/harness.js";
import { COMMAND, PREFIX, codecall } from "./command.js";

const CURSOR = ".cursor/mcp.json";
const read = ({ home }, name) => readFileSync(join(home, name), "utf8");
const modeOf = (file) => statSync(file).mode & 0o777;

test.skipIf(process.platform === "win32")(
  "what init writes works for a client with a bare PATH, and undo gives every byte back",
  async () => {
    const place = homeForTest();
    const { home, write, file } = place;
    // As npx does, the server's command looks for its interpreter on the PATH.
    chmodSync(write("bin/tracker", `#!/usr/bin/env private-node\nimport(${JSON.stringify(MOCK)});\n`), 0o755);
    write("runtime/.keep", "");
    symlinkSync(process.execPath, join(home, "runtime/private-node"));
    const servers = {
      a: {
        command: "tracker",
        args: ["--key=s3cret"],
        env: { MOCK_LOG: "~/mock.log", KEY: "s3cret" },
        alwaysAllow: ["close_issue"],
      },
      b: mock(),
      web: { url: "http://127.0.0.1:9/s3cret?key=s3cret" },
      live: { type: "ws", url: "ws://127.0.0.1:9/s3cret" },
    };
    const before = `\uFEFF// mine\r\n${JSON.stringify({ mcpServers: servers }, null, "\t").replaceAll("\n", "\r\n")}`;
    const real = write("dotfiles/mcp.json", before);
    chmodSync(real, 0o640);
    write(".cursor/.keep", "");
    symlinkSync(real, join(home, CURSOR));
    const env = { PATH: `${home}/bin:${home}/runtime:${process.env.PATH}` };

    const shown = await codecall(place, ["init", "--dry-run"], env);
    expect([shown.code, existsSync(dirname(file)), read(place, CURSOR)]).toEqual([0, false, before]);
    const { code, stdout, stderr } = await codecall(place, ["init", "--yes"], env);
    expect([code, stderr]).toEqual([0, ""]);
    expect(stdout).toMatch(/live +stays, since .*WebSocket[^]*codecall login web[^]*Restart Cursor/);
    expect(shown.stdout + stdout + read(place, ".codecall/init.json")).not.toContain("s3cret");

    const after = read(place, CURSOR);
    const backup = /Its backup is (.*)/.exec(stdout)[1];
    expect([lstatSync(join(home, CURSOR)).isSymbolicLink(), modeOf(real), modeOf(file), modeOf(backup)]).toEqual([
      true,
      0o640,
      0o600,
      0o600,
    ]);
    expect([after.slice(0, 10), /[^\r]\n/.test(after), readdirSync(dirname(real))]).toEqual([
      "\uFEFF// mine\r\n",
      false,
      ["mcp.json"],
    ]);
    const { codecall: entry, ...left } = JSON.parse(after.slice(10)).mcpServers;
    expect(left).toEqual({ live: servers.live });

    const client = new Client({ name: "desktop", version: "1" });
    onTestFinished(() => client.close());
    await client.connect(
      new StdioClientTransport({ ...entry, cwd: "/", env: { HOME: home, PATH: "/nowhere" }, stderr: "ignore" }),
    );
    const execute = async (script, dryRun?) =>
      (await client.callTool({ name: "codecall_execute", arguments: { script, dryRun } })).structuredContent as any;
    await eventually(async () =>
      expect(await execute("await a.close_issue({ id: 1 }); return 1")).toMatchObject({ status: "ok" }),
    );
    await eventually(async () =>
      expect((await execute("await b.close_issue({ id: 1 })", true)).plan.calls).toMatchObject([
        { needsApproval: true },
      ]),
    );

    expect(await codecall(place, ["init", "--yes"], env)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Nothing was changed"),
    });
    expect(read(place, CURSOR)).toBe(after);
    expect((await codecall(place, ["init", "--undo", "--yes"])).code).toBe(0);
    expect([read(place, CURSOR), modeOf(real), existsSync(file)]).toEqual([before, 0o640, false]);
  },
);

test("init refuses what it cannot do, and takes only what is named", async () => {
  const place = homeForTest();
  expect(await codecall(place, ["init", "--yes"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("No client with MCP servers"),
  });
  place.write(CURSOR, { mcpServers: { a: { command: "x" }, b: { command: "y" } } });
  place.write(".codex/config.toml", "key = s3cret");
  for (const [flags, message] of [
    [[], "There is no terminal to ask on"],
    [["--undo"], "There is no terminal to ask on"],
    [["--yes", "--client", "cursr"], "No client is called cursr. There are: claude-code"],
    [["--yes", "--server", "c"], "No client has a server called c"],
  ] as const) {
    expect(await codecall(place, ["init", ...flags])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  }
  expect(existsSync(place.file)).toBe(false);
  expect((await codecall(place, ["init", "--yes", "--client", "cursor", "--server", "b"])).code).toBe(0);
  expect(Object.keys(JSON.parse(read(place, CURSOR)).mcpServers)).toEqual(["a", "codecall"]);
  const { code, stdout } = await codecall(place, ["init", "--dry-run"]);
  expect([code, stdout.includes("s3cret"), stdout]).toEqual([
    1,
    false,
    expect.stringMatching(/Codex is left out: .*config\.toml:1:/),
  ]);
});

// `script` of util-linux gives the command a terminal.
test.runIf(process.platform === "linux")(
  "on a terminal, init asks which servers, shows the change, and writes only after a yes",
  async () => {
    const place = homeForTest();
    const before = JSON.stringify({ mcpServers: { a: { command: "x" }, b: { command: "y" } } });
    place.write(CURSOR, before);
    async function converse(flags, ...turns: [string, string][]) {
      const line = [COMMAND, ...PREFIX, "init", ...flags].map((word) => `'${word}'`).join(" ");
      const env = { PATH: process.env.PATH, HOME: place.home, TERM: "xterm" };
      const child = spawn("script", ["-qec", `stty cols 200 rows 50; ${line}`, "/dev/null"], { cwd: place.home, env });
      onTestFinished(() => void child.kill());
      const closed = once(child, "close");
      let screen = "";
      child.stdout.on("data", (chunk) => (screen += chunk));
      for (const [question, typed] of turns) {
        await eventually(() => expect(screen).toContain(question));
        child.stdin.write(typed);
      }
      return { code: (await closed)[0], screen };
    }
    expect((await converse([], ["Which servers", "\x03"])).code).toBe(1);
    expect((await converse([], ["Which servers", "\r"], ["Make these changes?", "\r"])).code).toBe(1);
    expect([read(place, CURSOR), existsSync(place.file)]).toEqual([before, false]);

    // Down to the first server, and a space to leave it out.
    const { code, screen } = await converse([], ["Which servers", "\x1B[B \r"], ["Make these changes?", "y"]);
    expect([code, screen]).toEqual([0, expect.stringMatching(/- mcpServers\.b[^]*Make these changes/)]);
    expect(Object.keys(JSON.parse(read(place, CURSOR)).mcpServers)).toEqual(["a", "codecall"]);
    expect((await converse(["--undo"], ["Undo these changes?", "y"])).code).toBe(0);
    expect(read(place, CURSOR)).toBe(before);
  },
);

test("add makes a config that doctor passes, and remove takes the server out", async () => {
  const place = homeForTest();
  const added = await codecall(place, [
    "add",
    "a",
    "-e",
    "MOCK_LOG=~/mock.log",
    "--",
    process.execPath,
    MOCK,
    "-c",
    "--version",
  ]);
  expect([added.code, (await codecall(place, ["doctor"])).code]).toEqual([0, 0]);
  const web = await codecall(place, ["add", "web", "http://127.0.0.1:9/mcp", "-H", "X-Key: ${env:UNSET}"]);
  expect(web).toMatchObject({ code: 0, stderr: expect.stringContaining("Set the environment variable UNSET") });
  const saved = readFileSync(place.file, "utf8");
  expect(JSON.parse(saved).mcpServers).toEqual({
    a: { command: process.execPath, args: [MOCK, "-c", "--version"], env: { MOCK_LOG: "~/mock.log" } },
    web: { url: "http://127.0.0.1:9/mcp", headers: { "X-Key": "${env:UNSET}" } },
  });
  for (const [words, message] of [
    ["add a x", "already has a server called a"],
    ["add b:c x", "A server's name cannot"],
    ["add b npx -y pkg", "A server's own flags go after --"],
    ["add b sh -c script", "Put -- before the server's command"],
    ["add b ws://127.0.0.1:9", "expected an address that begins with http"],
    ["add b http://127.0.0.1:9 -H s3cret", "--header takes a name, a colon and a value"],
    ["add b -- codecall stdio", "it points at the gateway itself"],
    ["remove a c", "has no server called c"],
  ]) {
    expect(await codecall(place, words.split(" "))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  }
  expect(readFileSync(place.file, "utf8")).toBe(saved);
  expect((await codecall(place, ["remove", "a", "web"])).code).toBe(0);
  expect(JSON.parse(readFileSync(place.file, "utf8")).mcpServers).toEqual({});
});

test("doctor fails for a protection that is lost, and says what it is", async () => {
  const place = homeForTest();
  place.configure({ quarantine_enabled: true, mcpServers: { a: mock() } });
  expect(await codecall(place, ["doctor"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/a +ready[^]*Protections that are lost[^]*offered without a review/),
  });
});
