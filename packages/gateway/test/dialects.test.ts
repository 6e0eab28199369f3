import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "#gateway";
import { describe, expect, test } from "vitest";
import { homeForTest } from "./harness.js";

const sample = (name) => readFileSync(join(import.meta.dirname, "fixtures/configs", name), "utf8");

/** Loads the first of `files`, in a home that holds them all, from its folder `project`. */
function load(files, { environment = {}, platform = "linux" as NodeJS.Platform } = {}) {
  const { home, write } = homeForTest();
  const project = join(home, "project");
  mkdirSync(project);
  write("key.txt", "from a file\n");
  const [file] = Object.entries<any>(files).map(([name, content]) => {
    const text = typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content);
    return write(name, typeof text === "string" ? text.replaceAll("/PROJECT", project) : text);
  });
  const config = loadConfig(file, { home, cwd: project, platform, environment: { TOKEN: "t0ken", ...environment } });
  const servers: any = Object.fromEntries(
    config.servers.map(({ name, target, ...rest }) => [name, { ...rest, ...JSON.parse(JSON.stringify(target)) }]),
  );
  const kinds = Object.fromEntries(config.servers.map(({ name, target }) => [name, target.kind]));
  return { config, servers, kinds, rules: config.codecall.approvals.rules, home, project };
}

const URL = "https://web.example.com/mcp";
const TWO = { mcpServers: { a: { command: "x" }, b: { url: URL } } };

describe("Claude Code", () => {
  test("has the user's servers and those of the project that the gateway runs in", () => {
    const { servers, kinds, config, project } = load({ ".claude.json": sample("claude-code.json") });
    expect(kinds).toEqual({ notes: "stdio", noisy: "disabled", live: "misconfigured", web: "http" });
    expect(servers.notes).toMatchObject({ args: ["t0ken", "${UNSET}"], callTimeoutMs: 90_000 });
    expect(servers.web.oauth).toEqual({ clientId: "abc", callbackPort: 8123, scopes: ["read", "write"] });
    expect(config.unread).toEqual([]);
    expect(config.warnings).toEqual([
      expect.stringContaining("mcpServers.notes.args: UNSET is not set"),
      `The servers of /elsewhere start only when the gateway runs there, and it runs in ${project}`,
    ]);
  });

  test("starts a project's servers in the project, also when they stand at the top of the file", () => {
    const { servers, home } = load({ "shop/.mcp.json": { a: { command: "./start.mjs" }, redis: { command: "x" } } });
    const shop = join(home, "shop");
    expect(servers.a).toMatchObject({ command: "./start.mjs", cwd: shop, env: { CLAUDE_PROJECT_DIR: shop } });
    expect(servers.redis.kind).toBe("stdio");
  });

  test.each([
    ["project/.claude/settings.local.json", { disabledMcpjsonServers: ["a"] }, "disabled", "http"],
    [".claude.json", { projects: { "/PROJECT": { disabledMcpjsonServers: ["b"] } } }, "stdio", "disabled"],
    [".claude.json", { projects: { "/PROJECT": { disabledMcpServers: ["a"] } } }, "disabled", "http"],
    [".claude.json", { projects: { "/other": { disabledMcpServers: ["a"] } } }, "stdio", "http"],
    [".claude/settings.json", { enabledMcpjsonServers: ["a"] }, "stdio", "disabled"],
    [".claude/settings.json", { enabledMcpjsonServers: ["a"], enableAllProjectMcpServers: true }, "stdio", "http"],
    [".claude/settings.json", { deniedMcpServers: [{ serverName: "a" }] }, "disabled", "http"],
    [".claude/settings.json", { deniedMcpServers: [{ serverUrl: "https://*.example.com/*" }] }, "stdio", "disabled"],
    [".claude/settings.json", { deniedMcpServers: [{ serverCommand: ["x"] }] }, "disabled", "http"],
    [".claude/settings.json", { allowedMcpServers: [] }, "disabled", "disabled"],
    [
      ".claude/settings.json",
      { allowedMcpServers: [{ serverName: "a" }, { serverName: "b" }, { serverCommand: ["y"] }] },
      "disabled",
      "http",
    ],
    [".claude/settings.json", "", "stdio", "http"],
    [".claude/settings.json", '{ "permissions": ', "misconfigured", "misconfigured"],
  ])("obeys %s with %j", (file, settings, a, b) => {
    expect(load({ "project/.mcp.json": TWO, [file]: settings }).kinds).toEqual({ a, b });
  });

  test("obeys its permissions, and takes none that only allows", () => {
    const { servers, rules } = load({
      "project/.mcp.json": TWO,
      ".claude/settings.json": { permissions: { allow: ["mcp__a"], deny: ["Bash(rm:*)", "mcp__b", "mcp__ab"] } },
      "project/.claude/settings.json": { permissions: { deny: ["mcp__a__wipe"], ask: ["mcp__a__save_*"] } },
    });
    expect([servers.a.disabledTools, servers.b.disabledTools]).toEqual([["wipe"], ["*"]]);
    expect(rules).toEqual([{ tools: ["a.save_*"], action: "ask" }]);
  });

  test("in a folder of a repository, has the servers and the settings of its root", () => {
    const { servers } = load({
      ".claude.json": { projects: { "/PROJECT/..": TWO } },
      ".git/HEAD": "",
      ".claude/settings.local.json": { permissions: { deny: ["mcp__a__wipe"] } },
    });
    expect(servers.a.disabledTools).toEqual(["wipe"]);
  });

  test("a copy obeys what it holds itself, and not the settings of the original", () => {
    const { servers, kinds } = load({
      ".codecall/mcp_config.json": { ...TWO, disabledMcpjsonServers: ["b"], permissions: { deny: ["mcp__a__wipe"] } },
      ".claude/settings.json": { disabledMcpjsonServers: ["a"] },
    });
    expect([kinds, servers.a.disabledTools]).toEqual([{ a: "stdio", b: "disabled" }, ["wipe"]]);
  });
});

test("Codex", () => {
  const { servers, rules, config } = load({ ".codex/config.toml": sample("codex.toml") });
  expect(servers).toMatchObject({
    notes: {
      command: "notes-server",
      args: ["--dir", "C:\\Users\\José", "${NOT_A_VARIABLE}"],
      env: { PORT: "3000", TOKEN: "t0ken" },
      enabledTools: [["look", "save", "wipe"]],
      disabledTools: ["wipe"],
      connectTimeoutMs: 20_000,
      callTimeoutMs: 90_000,
    },
    "web.app": {
      headers: { Authorization: "Bearer t0ken", "X-Region": "eu", "X-Key": "t0ken" },
      oauth: { scopes: ["read"] },
    },
    noisy: { kind: "disabled" },
  });
  expect([rules, config.unread, config.lostProtections]).toEqual([[{ tools: ["notes.save"], action: "ask" }], [], []]);
});

test("Codex's empty list allows no tool, and a project can switch a server off", () => {
  const { servers } = load({
    ".codex/config.toml": '[mcp_servers]\na = { command = "x", enabled_tools = [] }\nb.command = "x"',
    "project/.codex/config.toml": "[mcp_servers.b]\nenabled = false",
  });
  expect(servers).toMatchObject({ a: { enabledTools: [[]] }, b: { kind: "disabled" } });
});

test("an entry in the gateway's own list keeps its variables beside Codex's", () => {
  const entry = { command: "x", args: ["${TOKEN}"] };
  const { servers } = load({ "a.json": { mcpServers: { a: entry }, mcp_servers: { b: entry } } });
  expect([servers.a.args, servers.b.args]).toEqual([["t0ken"], ["${TOKEN}"]]);
});

describe("Gemini CLI", () => {
  test("has bare variables, and an empty list of allowed servers allows all", () => {
    expect(load({ ".gemini/settings.json": sample("gemini.json") }).servers).toMatchObject({
      notes: {
        args: ["--key=t0ken", "$UNSET"],
        env: { KEY: "t0ken", OTHER: "" },
        callTimeoutMs: 90_000,
        enabledTools: [["look", "wipe"]],
        disabledTools: ["wipe"],
      },
      web: { headers: { "X-Key": "t0ken" }, oauth: { clientId: "abc", extraParams: { audience: "api" } } },
      noisy: { kind: "disabled" },
    });
  });

  test.each([
    ["win32", "t0ken dotenv"],
    ["linux", "%TOKEN% dotenv"],
  ] as const)("on %s, with its .env", (platform, value) => {
    const settings = { mcpServers: { a: { command: "x", env: { K: "%TOKEN% $MINE" } } } };
    expect(
      load({ ".gemini/settings.json": settings, ".gemini/.env": "MINE=dotenv" }, { platform }).servers.a.env.K,
    ).toBe(value);
  });

  test("obeys its enablement file and its policies", () => {
    const rule = (fields) => `[[rule]]\n${fields.replaceAll("; ", "\n")}\n`;
    const { kinds, rules, config } = load({
      ".gemini/settings.json": { mcpServers: { Big: { command: "x" }, a: { command: "x" } } },
      ".gemini/mcp-server-enablement.json": { big: { enabled: false } },
      ".gemini/policies/mine.toml":
        rule('mcpName = "a"; toolName = "*"; decision = "deny"; priority = 1') +
        rule('toolName = "mcp_a_look"; decision = "allow"; priority = 2') +
        rule('mcpName = "a"; toolName = "look"; argsPattern = "etc"; decision = "deny"; priority = 3'),
    });
    expect(kinds).toEqual({ Big: "disabled", a: "stdio" });
    expect(rules).toEqual([
      { tools: ["a.look"], action: "allow" },
      { tools: ["a.*"], action: "deny" },
    ]);
    expect(config.lostProtections).toEqual([expect.stringContaining("a rule with argsPattern no longer guards a")]);
  });
});

test("Zed", () => {
  const { servers, rules, config } = load({ ".config/zed/settings.json": sample("zed.jsonc") });
  expect(servers).toMatchObject({
    notes: { command: "notes-server", args: ["${NOT_A_VARIABLE}"], callTimeoutMs: 90_000, disabledTools: ["wipe"] },
    web: { url: URL },
    noisy: { kind: "disabled" },
    "mcp-server-github": { kind: "skipped" },
  });
  expect([rules, config.unread]).toEqual([[{ tools: ["notes.save"], action: "ask" }], []]);
});

test("a profile of Zed's that lacks enable_all_context_servers has only what it lists", () => {
  const agent = { default_profile: "mine", profiles: { mine: { context_servers: { a: { tools: { look: true } } } } } };
  const { servers } = load({ ".config/zed/settings.json": { context_servers: TWO.mcpServers, agent } });
  expect(servers).toMatchObject({ a: { enabledTools: [["look"]] }, b: { kind: "disabled" } });
});

test("OpenCode, whose last matching pattern wins", () => {
  const { servers, rules } = load({ ".config/opencode/opencode.jsonc": sample("opencode.jsonc") });
  expect(servers).toMatchObject({
    notes: {
      command: "notes-server",
      args: ["--key", "t0ken", "${NOT_A_VARIABLE}"],
      env: { KEY: "from a file", OTHER: "" },
      connectTimeoutMs: 20_000,
    },
    web: { oauth: { clientId: "abc", clientSecret: "t0ken", scopes: ["read", "write"] } },
    noisy: { kind: "disabled" },
  });
  expect(rules).toEqual([
    { tools: ["notes.save"], action: "ask" },
    { tools: ["web.get_*"], action: "allow" },
    { tools: ["web.*"], action: "deny" },
  ]);
});

test("Goose", () => {
  const { servers, rules, config } = load({
    ".config/goose/config.yaml": sample("goose.yaml"),
    ".config/goose/permission.yaml":
      "user:\n  always_allow: [notes__look]\n  ask_before:\n  - notes__save\n  never_allow:\n  - notes__wipe\n",
  });
  expect(servers).toMatchObject({
    developer: { kind: "skipped" },
    notes: {
      args: ["--version", "1.10"],
      env: { PORT: "3000", TOKEN: "t0ken" },
      callTimeoutMs: 90_000,
      enabledTools: [],
      disabledTools: ["wipe"],
    },
    web: { url: URL, headers: { Authorization: "Bearer t0ken", "X-Region": "eu" } },
    noisy: { kind: "disabled" },
  });
  expect([rules, config.unread]).toEqual([[{ tools: ["notes.save"], action: "ask" }], []]);
});

test("Cline, Windsurf and Cursor", () => {
  expect(load({ "cline_mcp_settings.json": sample("cline.json") }).servers).toMatchObject({
    notes: { command: "notes-server", args: ["--key", "t0ken"], callTimeoutMs: 90_000 },
    web: { kind: "http" },
    noisy: { kind: "disabled" },
  });
  expect(load({ ".codeium/windsurf/mcp_config.json": sample("windsurf.json") }).servers).toMatchObject({
    notes: { env: { KEY: "from a file" }, disabledTools: ["wipe"] },
    web: { url: URL, headers: { "X-Key": "t0ken" } },
    noisy: { kind: "disabled" },
  });
  expect(load({ ".cursor/mcp.json": sample("cursor.json") }).servers).toMatchObject({
    notes: { args: ["--fast"], enabledTools: [["look"]] },
    web: { oauth: { clientId: "abc", clientSecret: "t0ken", scopes: ["read"] } },
  });
});

test("VS Code's settings can switch every server off", () => {
  const files = {
    "project/.vscode/mcp.json": TWO,
    "Library/Application Support/Code/User/settings.json": { "chat.mcp.access": "none" },
  };
  expect(load(files, { platform: "darwin" }).kinds).toEqual({ a: "disabled", b: "disabled" });
  expect(load(files).kinds).toEqual({ a: "stdio", b: "http" });
});

describe.each(["codex.toml", "goose.yaml", "zed.jsonc", "opencode.jsonc", "gemini.json"])(
  "a copy of %s is known by its text",
  (name) => {
    test.each<[string, (text: string) => string | Buffer]>([
      ["as it is", (text) => text],
      ["with CRLF and a byte order mark", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
      ["in UTF-16", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
    ])("%s", (_, save) => {
      const { servers } = load({ ".codecall/mcp_config.json": save(sample(name)) });
      expect(servers).toMatchObject({ notes: { command: "notes-server" }, noisy: { kind: "disabled" } });
    });
  },
);

test.each([
  ["a.toml", 'a = 1\nkey = "s3cret\n', /a\.toml:2:\d+: /],
  ["a.toml", '[mcp_servers.a]\ncommand = "C:\\Tools\\s3cret"', /a\.toml:2:\d+: .*Put a Windows path in single quotes/],
  ["a.yaml", "extensions:\n  a: s3cret: x\n", /a\.yaml:2:6: /],
  ["a.yaml", "api_key: *s3cret\n", /a\.yaml: Unresolved alias/],
  ["a.yaml", "listen: &a [*a]\n", /a\.yaml: an alias stands inside its own anchor/],
  ["a.yaml", "# mine\nstartup_wait: 5\n", /a\.yaml:2:1: startup_wait: expected a duration/],
])("%s with %j is refused by its line, and not quoted", (name, text, message) => {
  expect(() => load({ [name]: text })).toThrow(message);
  expect(() => load({ [name]: text })).not.toThrow("s3cret");
});

test.each([
  [
    ".codex/config.toml",
    sample("codex.toml").replace('{ "X-Region" = "eu" }', '["eu"]'),
    "web.app",
    ':36:1: mcp_servers["web.app"]',
  ],
  [
    ".codex/config.toml",
    sample("codex.toml").replace('PORT = "3000"', "PORT = [1]"),
    "notes",
    ":21:1: mcp_servers.notes.env.PORT: ",
  ],
  ["goose.yaml", sample("goose.yaml").replace("{PORT: '3000'}", "[1]"), "notes", ":21:5: extensions.notes.envs: "],
])("a mistake in an entry of %s is named as its author wrote it", (file, text, name, place) => {
  expect(load({ [file]: text }).servers[name].reason).toContain(place);
});

test.each([
  [
    { output_sanitisation: { response_action: "redact" } },
    "output_sanitisation: CodeCall does not have this, so results",
  ],
  [{ quarantine_enabled: true }, "quarantine_enabled: "],
  [{ profiles: [{ name: "work", servers: ["a"] }] }, "every client gets every server"],
  [{ mcpServers: [{ name: "a", command: "x", trust_mode: "manual" }] }, "mcpServers[0].trust_mode: "],
  [
    {
      quarantine_enabled: false,
      profiles: [],
      output_sanitisation: { spotlight_untrusted: false, response_action: "spotlight", max_redactions: 100 },
    },
  ],
  [
    { mcp: { a: { type: "local", command: ["x"] } }, agent: { plan: { tools: { "a_*": false } } } },
    "agent.plan: the gateway cannot tell agents apart",
  ],
  [
    { ...TWO, permissions: { deny: [] }, hooks: { PreToolUse: [{ matcher: "Bash" }, { matcher: "mcp__a__.*" }] } },
    "PreToolUse[1]: this hook no longer sees the calls of a",
  ],
] as [object, string?][])("what %j protects is named if it is lost", (content, loss) => {
  expect(load({ "a.json": content }).config.lostProtections).toEqual(loss ? [expect.stringContaining(loss)] : []);
});

test("mcpproxy's spelling of oauth is read, and a faulty one stops a server only if it has no token", () => {
  const oauth = {
    client_id: "abc",
    client_secret: "",
    redirect_uri: "",
    scopes: [],
    pkce_enabled: true,
    extra_params: { a: "b" },
  };
  const faulty = { url: URL, oauth: { client_secret: "s3cret" } };
  const mcpServers = { a: { url: URL, oauth }, b: faulty, c: { ...faulty, headers: { Authorization: "Bearer t" } } };
  const { servers, config } = load({ "a.json": { mcpServers } });
  expect(servers.a.oauth).toEqual({ clientId: "abc", extraParams: { a: "b" } });
  expect(servers.b.reason).toMatch(/mcpServers\.b\.oauth: clientSecret: This needs a clientId$/);
  expect([servers.c.oauth, config.warnings.length]).toEqual([false, 1]);
});

test.skipIf(process.platform === "win32")(
  "a headersHelper runs in the project, and its failure quotes nothing",
  async () => {
    const headersOf = (headersHelper) => {
      const { config, project } = load(
        { "project/.mcp.json": { a: { url: URL, headersHelper } } },
        { environment: { CODECALL_API_KEY: "k" } },
      );
      return {
        project,
        headers: (config.servers[0].target as any).getHeaders({ signal: new AbortController().signal }),
      };
    };
    const { project, headers } = headersOf(
      `printf '{"K":"%s"}' "$TOKEN $CLAUDE_CODE_MCP_SERVER_NAME $PWD$CODECALL_API_KEY"`,
    );
    expect(await headers).toEqual({ K: `t0ken a ${project}` });
    await expect(headersOf("echo s3cret").headers).rejects.toThrow(
      /^Its headersHelper printed something other than JSON/,
    );
    await expect(headersOf("echo s3cret >&2; exit 3").headers).rejects.toThrow(
      /^Its headersHelper failed with 3\. Run it yourself to see why$/,
    );
  },
);
