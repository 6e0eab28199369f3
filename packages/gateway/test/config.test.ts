import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadConfig, parseListen } from "#gateway";
import { afterAll, describe, expect, test } from "vitest";
import { makeHome } from "./harness.js";

const { home, write, remove } = makeHome();
afterAll(remove);

const sample = (name) => readFileSync(join(import.meta.dirname, "configs", name), "utf8");
const load = (content, name = "config.json", environment = {}) =>
  loadConfig(write(name, content), { home, environment: { TOKEN: "t0ken", ...environment } });
const targetsOf = ({ servers }): any =>
  Object.fromEntries(servers.map(({ name, target }) => [name, JSON.parse(JSON.stringify(target))]));
const targetOf = (entry, root = {}, environment?) =>
  targetsOf(load({ ...root, mcpServers: { a: entry } }, undefined, environment)).a;

describe("reads the file of", () => {
  test("Claude or Cursor", () => {
    const config = load(sample("claude.json"));
    expect(targetsOf(config)).toMatchObject({
      files: {
        kind: "stdio",
        command: "npx",
        args: ["-y", "@modelcontextprotocol/server-filesystem", `${home}/Bücher`, "C:\\Users\\José"],
        env: { GREETING: "olá €", PORT: "3000" },
      },
      remote: { args: expect.arrayContaining(["Authorization:${AUTH_HEADER}"]), env: { AUTH_HEADER: "Bearer t0ken" } },
      issues: { kind: "http", url: "https://example.com/mcp", headers: { "X-Key": "t0ken" } },
      codecall: { kind: "skipped" },
    });
    expect(config.codecall).toMatchObject({
      toolNames: "portable",
      vm: { preset: "full" },
      sandbox: { maxActive: 10 },
    });
    expect(config.codeExecution).toEqual({ timeoutMs: 120_000, maxToolCalls: 0, maxParallel: 8 });
    expect([config.unread, config.http().listen]).toEqual([["globalShortcut"], { host: "127.0.0.1", port: 8080 }]);
  });

  test("VS Code, and names the input that only VS Code can fill", () => {
    const project = join(home, "project");
    expect(targetsOf(load(sample("vscode.jsonc"), "project/.vscode/mcp.json"))).toMatchObject({
      local: { args: [`${project}/a.js`, "--region=eu"], env: { K: "t0ken" }, cwd: project },
      asks: {
        kind: "misconfigured",
        reason: expect.stringMatching(/mcp\.json:14:\d+: servers\.asks\.headers\.X-Key: \$\{input:key\}/),
      },
      events: { kind: "sse" },
    });
  });

  test("mcpproxy, and names the fields that have no effect", () => {
    const config = load(sample("mcpproxy.json"));
    expect(targetsOf(config)).toMatchObject({
      github: { kind: "http" },
      sqlite: { kind: "stdio", cwd: home },
      new: { kind: "quarantined" },
      old: { kind: "disabled" },
    });
    expect(config).toMatchObject({
      dataDir: join(home, ".codecall"),
      logLevel: "warn",
      codeExecution: { enabled: true, timeoutMs: 30_000 },
    });
    expect(config.servers[0]).toMatchObject({ callTimeoutMs: 120_000, concurrency: { maxActive: 2, maxQueued: 9 } });
    expect(config.unread).toEqual([
      "enable_tray",
      "logging.enable_file",
      "docker_isolation.memory_limit",
      "mcpServers[0].created",
    ]);
  });
});

const utf16 = (text) => Buffer.from(text, "utf16le");
describe.each(["claude.json", "vscode.jsonc", "mcpproxy.json"])("%s means the same", (name) => {
  test.each<[string, (text: string) => string | Buffer]>([
    ["with CRLF", (text) => text.replaceAll("\n", "\r\n")],
    ["with CR", (text) => text.replaceAll("\n", "\r")],
    ["with a byte order mark", (text) => `\uFEFF${text}`],
    ["in UTF-16 LE", (text) => utf16(`\uFEFF${text.replaceAll("\n", "\r\n")}`)],
    ["in UTF-16 BE", (text) => utf16(`\uFEFF${text}`).swap16()],
    ["in UTF-16 without a mark", utf16],
    ["in Windows-1252", (text) => Buffer.from(text.replace("€", "\x80"), "latin1")],
    ["indented as a web page is", (text) => text.replace(/^ +/gm, (spaces) => "\u00A0".repeat(spaces.length))],
    ["with comments and a trailing comma", (text) => `${text.replace(/,?\s*\}\s*$/, ",\n/* end */ }")} // done`],
  ])("%s", (_, save) => {
    expect(targetsOf(load(save(sample(name))))).toEqual(targetsOf(load(sample(name))));
  });
});

test.each([
  ["", " is empty"],
  [
    '{\r\n  "servers": {\r\n    "a": { "command": "x" }\r\n    "b": {}\r\n  }\r\n}',
    ":4:5: expected a comma before this",
  ],
  [
    '{ "servers": { "a": { "command": "C:\\Tools\\a.exe" } } }',
    ":1:34: a bad escape in this string. Write each backslash of a Windows path twice",
  ],
  ["{ “servers”: {} }", ":1:3: this is not a JSON value. Names and strings go in straight double quotes"],
  ['{ "servers": {', ":1:15: expected a closing }"],
  ["\n```json\n{}\n```", ":2:1: remove the Markdown fence"],
  ["[]", ":1:1: expected an object"],
  ['{ "code_execution_pool_size": 101 }', ":1:3: code_execution_pool_size: Too big"],
  ['{ "call_tool_timeout": 30 }', ":1:3: call_tool_timeout: expected a duration in quotes"],
  ['{ "codecall": { "vm": { "timeout": 5 } } }', ':1:25: codecall.vm.timeout: Unrecognized key: "timeout"'],
])("%j is refused with its place and cause", (content, message) => {
  expect(() => load(content)).toThrow(join(home, "config.json") + message);
});

test.each([
  [
    '{ "servers": { "a.b": {\n"command": "x", "args": "-y" } } }',
    ':2:17: servers["a.b"].args: Invalid input: expected array, received string',
  ],
  ['{ "servers": { "a": { "comand": "x" } } }', ':1:16: servers.a: this server needs a "command" or a "url"'],
  [
    '{ "servers": { "a": { "command": "x", "disabled": "yes" } } }',
    ":1:39: servers.a.disabled: Invalid input: expected boolean",
  ],
  ['{ "servers": { "a": { "type": "websocket" } } }', ":1:23: servers.a.type: CodeCall does not speak WebSocket"],
  ['{ "mcpServers": [{ "command": "x" }] }', ':1:18: mcpServers[0]: this server needs a "name"'],
  [
    '{ "mcpServers": [{ "name": "a", "command": "x" }], "servers": { "a": {} } }',
    ':1:65: servers.a: another server is also named "a"',
  ],
  ['{ "servers": { "a": { "type": "http", "url": "" } } }', ':1:16: servers.a: this server needs a "url"'],
  ['{ "servers": { "a": { "type": "pigeon" } } }', ':1:23: servers.a.type: expected "stdio", "http" or "sse"'],
  ['{ "servers": { "a": { "read_only_tools": "q" } } }', ":1:23: servers.a.read_only_tools: expected a list"],
  ['{ "servers": { "_note": "mine" } }', ":1:16: servers._note: expected an object"],
  ['{ "servers": { "a": { "transport": { "command": "x", "env": [] } } } }', ":1:54: servers.a.transport.env: "],
])("%j stops that server alone, with its place and cause", (content, message) => {
  const { servers } = load(content.replace(/ }$/, ', "mcp": { "servers": { "good": { "command": "x" } } } }'));
  expect(servers.map(({ target }) => target)).toMatchObject([
    { kind: "misconfigured", reason: expect.stringContaining(join(home, "config.json") + message) },
    { kind: "stdio" },
  ]);
});

test("zero stands for the default, as programs write it", () => {
  const zeros = { code_execution_timeout_ms: 0, code_execution_pool_size: 0, code_execution_max_parallel: 0 };
  const config = load({ ...zeros, call_tool_timeout: "0", servers: { a: { command: "x", init_timeout: "0s" } } });
  expect(config.codeExecution).toEqual({ timeoutMs: 120_000, maxToolCalls: 0, maxParallel: 8 });
  expect(config.servers[0]).toMatchObject({ callTimeoutMs: 600_000, connectTimeoutMs: 60_000 });
});

test("a file that is missing is named, and a repeated name or a guessed encoding is pointed out", () => {
  expect(() => loadConfig(undefined, { home })).toThrow(
    `There is no config at ${join(home, ".codecall/mcp_config.json")}`,
  );
  expect(() => loadConfig("~/none.json", { home })).toThrow(
    `Cannot read ${join(home, "none.json")}: there is no such file`,
  );
  expect(
    load(Buffer.from('{ "servers": { "é": { "url": "http://a" },\n"é": { "url": "http://b" } } }', "latin1")).warnings,
  ).toEqual([expect.stringContaining("read as Windows-1252"), expect.stringContaining(':2:1: "é" appears twice')]);
});

test.each([
  [{ command: "x", args: ["${NOT_SET}"] }, {}, "args[0]: ${NOT_SET} has no value"],
  [{ command: "x", env: { K: "${keyring:k}" } }, {}, "${keyring:k} is known only to"],
  [{ command: "x", cwd: "nowhere" }, {}, "there is no folder"],
  [{ command: "x", envFile: ".missing" }, {}, "there is no file"],
  [{ command: "x" }, { docker_isolation: { enabled: true } }, "docker_isolation: CodeCall cannot isolate"],
  [{ command: "x", sandboxEnabled: true }, {}, "sandboxEnabled: CodeCall cannot isolate"],
  [{ url: "example.com/mcp" }, {}, "expected an address that begins with http"],
  [{ url: "https://example.com", headers: { K: "se\ncret" } }, {}, "a character that an HTTP header cannot"],
])("%j withholds that server alone", (entry, root, reason) => {
  expect(targetOf(entry, root)).toEqual({ kind: "misconfigured", reason: expect.stringContaining(reason) });
});

test.each([
  [["codecall", "stdio"], "skipped"],
  [["/usr/local/bin/codecall", "--config", "a.json", "stdio"], "skipped"],
  [["cmd", "/c", "npx codecall stdio"], "skipped"],
  [["node", "/opt/lib/dist/cli/src/main.js", "stdio"], "skipped"],
  [["github-mcp-server", "--repo", "codecall", "stdio"], "stdio"],
  [["npx", "server-filesystem", "/home/codecall"], "stdio"],
])("%j is %s", ([command, ...args], kind) => {
  expect(targetOf({ command, args }).kind).toBe(kind);
});

test("a server's environment is what the config allows, its env file, then its own", () => {
  write(".env", "\uFEFFA=file\r\nB='file'\r\n");
  const environment = { allowed_system_vars: ["LC_*", "CODECALL_*"], custom_vars: { A: "custom", C: "custom" } };
  const { env } = targetOf(
    { command: "x", envFile: ".env", env: { B: "own" } },
    { environment },
    { LC_ALL: "C", PATH: "/bin", CODECALL_API_KEY: "k" },
  );
  expect(env).toEqual({
    LC_ALL: "C",
    A: "file",
    B: "own",
    C: "custom",
    CODECALL_PARENT_CONFIGS: join(home, "config.json"),
  });
});

test("a password in an address becomes a header, where no error can quote it", () => {
  expect(targetOf({ url: "https://me:p%40ss@example.com/" })).toMatchObject({
    url: "https://example.com/",
    headers: { Authorization: `Basic ${btoa("me:p@ss")}` },
  });
});

test("the key comes from the environment first, and TLS that cannot be given stops HTTP", () => {
  const keyWith = (environment) => load({ api_key: "${TOKEN}" }, undefined, environment).apiKey();
  expect([{ CODECALL_API_KEY: "a", MCPPROXY_API_KEY: "b" }, { MCPPROXY_API_KEY: "b" }, {}].map(keyWith)).toEqual([
    "a",
    "b",
    "t0ken",
  ]);
  expect(load({ tls: { enabled: true } }).http).toThrow("tls.enabled: CodeCall serves plain HTTP only");
});

test.each([
  ["localhost:80", { host: "localhost", port: 80 }],
  ["[::1]:0", { host: "[::1]", port: 0 }],
  [":8080", { host: "0.0.0.0", port: 8080 }],
  ["8080", { host: "127.0.0.1", port: 8080 }],
  ["localhost", undefined],
  ["a:65536", undefined],
])("the address %s", (text, listen) => {
  expect(parseListen(text)).toEqual(listen);
});

test.each([
  [{ command: "npx -y pkg@latest", args: ["--x"] }, ["npx", "-y", "pkg@latest", "--x"]],
  [{ command: `uvx pkg --dir="My Notes" '' \${SPACED}` }, ["uvx", "pkg", "--dir=My Notes", "", "a b"]],
  [{ command: '"C:\\Program Files\\node.exe" a.js' }, ["C:\\Program Files\\node.exe", "a.js"]],
  [{ command: "~/bin/run --fast" }, [`${home}/bin/run`, "--fast"]],
  [{ command: "C:\\Program Files\\nodejs\\npx" }, ["C:\\Program Files\\nodejs\\npx"]],
  [{ command: "My Server/run", cwd: "~" }, ["My Server/run"]],
])("a command may hold its arguments, as Cursor allows, and a path its spaces: %j", (entry, words) => {
  for (const file of ["bin/run", "My Server/run"]) write(file, "");
  const { command, args } = targetOf(entry, {}, { SPACED: "a b" });
  expect([command, ...args]).toEqual(words);
});

test("an entry that starts the gateway in one line is skipped", () => {
  expect(targetOf({ command: "npx -y codecall stdio" }).kind).toBe("skipped");
});
