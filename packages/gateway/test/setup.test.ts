import { chmodSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "#gateway";
import { addServer, applyPlan, keepWhatWouldSuffer, planImport, removeServers, survey, undoInit } from "#gateway/setup";
import { expect, test } from "vitest";
import { homeForTest } from "./harness.js";

const sample = (name) => readFileSync(join(import.meta.dirname, "fixtures/configs", name), "utf8");

function machineWith(files, { platform = "linux" as NodeJS.Platform, environment = {} } = {}) {
  const place = homeForTest();
  const { home, write, file } = place;
  const cwd = join(home, "project");
  mkdirSync(cwd);
  write("key.txt", "from a file");
  for (const [name, content] of Object.entries<any>(files))
    write(name, (typeof content === "string" ? content : JSON.stringify(content, null, 2)).replaceAll("/PROJECT", cwd));
  const machine = { home, cwd, platform, environment: { TOKEN: "t0ken", ...environment } };
  const text = (name) => readFileSync(join(home, name), "utf8");
  function plan() {
    const { places } = survey(machine);
    keepWhatWouldSuffer(places, () => true, file, machine);
    const servers = places.flatMap(({ servers }) => servers);
    const staying = Object.fromEntries(servers.filter(({ stays }) => stays).map(({ name, stays }) => [name, stays]));
    return { staying, ...planImport(places, new Set(servers.filter(({ stays }) => !stays)), file, machine) };
  }
  const apply = (planned) => (applyPlan(planned, home, () => {}), planned);
  return {
    ...place,
    machine,
    cwd,
    text,
    plan,
    apply,
    init: () => apply(plan()),
    json: (name = ".codecall/mcp_config.json") => JSON.parse(text(name)),
  };
}

const A = { mcpServers: { a: { command: "x" } } };
const CURSOR = ".cursor/mcp.json";
const CLINE = ".cline/data/settings/cline_mcp_settings.json";

test.each([
  [".codex/config.toml", "codex.toml"],
  [".gemini/settings.json", "gemini.json"],
  [".config/zed/settings.json", "zed.jsonc"],
  [".config/opencode/opencode.jsonc", "opencode.jsonc"],
  [".config/goose/config.yaml", "goose.yaml"],
  [".codeium/windsurf/mcp_config.json", "windsurf.json"],
  [CURSOR, "cursor.json"],
  [CLINE, "cline.json"],
])(
  "the servers of %s mean the same after the import, a second run does nothing, and undo gives every byte back",
  (name, from) => {
    const { home, machine, init, plan, text } = machineWith({ [name]: sample(from) });
    const targets = (file) =>
      loadConfig(file, machine).servers.flatMap(
        ({ name, target, callTimeoutMs, connectTimeoutMs, enabledTools }: any) =>
          target.reason
            ? []
            : [
                {
                  ...target,
                  env: { ...target.env, CODECALL_PARENT_CONFIGS: "" },
                  name,
                  callTimeoutMs,
                  connectTimeoutMs,
                  enabledTools,
                },
              ],
      );
    const before = targets(join(home, name));
    init();
    expect([before.length, targets(undefined), targets(join(home, name))]).toEqual([2, before, []]);
    expect(text(".codecall/mcp_config.json")).not.toMatch(/t0ken|from a file/);
    expect(plan()).toMatchObject({ configs: [], moves: [] });
    undoInit(home, undefined, true);
    expect(text(name)).toBe(sample(from));
  },
);

test.each([
  ["darwin", "Library/Application Support/Claude/claude_desktop_config.json", A, "claude-desktop"],
  ["win32", "AppData/Roaming/Claude/claude_desktop_config.json", A, "claude-desktop"],
  ["linux", ".config/Code/User/mcp.json", { servers: A.mcpServers }, "vscode"],
  ["darwin", "Library/Application Support/Code/User/settings.json", { mcp: { servers: A.mcpServers } }, "vscode"],
  [
    "win32",
    "AppData/Roaming/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
    A,
    "cline",
  ],
  ["win32", "AppData/Roaming/Zed/settings.json", { context_servers: A.mcpServers }, "zed"],
  ["win32", "AppData/Local/opencode/opencode.json", { mcp: { a: { type: "local", command: ["x"] } } }, "opencode"],
  ["win32", "AppData/Roaming/Block/goose/config/config.yaml", "extensions:\n  a:\n    cmd: x\n", "goose"],
  ["linux", ".config/Code/User/settings.json", { "some.linter": { command: "x" } }, undefined],
])("on %s, %s is found", (platform: any, name, content, id) => {
  const { moves } = machineWith({ [name]: content }, { platform }).plan();
  expect(moves.map(({ place }) => place.client.id)).toEqual(id ? [id] : []);
});

test("one server in several clients is imported once, under the restrictions of all", () => {
  const { init, json } = machineWith({
    ".claude.json": {
      mcpServers: { db: { command: "x", env: { K: "${TOKEN}" } }, web: { url: "https://a.example.com" } },
    },
    ".claude/settings.json": {
      permissions: { allow: ["mcp__db__look", "Bash"], ask: ["mcp__db__save"], deny: ["mcp__db__wipe"] },
    },
    [CLINE]: {
      mcpServers: {
        database: { command: "x", env: { K: "${env:TOKEN}" }, autoApprove: ["save", "count"], disabledTools: ["drop"] },
        web: { url: "https://b.example.com" },
      },
    },
  });
  init();
  expect(json()).toEqual({
    mcpServers: {
      db: { command: "x", env: { K: "${TOKEN}" }, disabled_tools: ["drop"] },
      web: { url: "https://a.example.com" },
      "web-cline": { url: "https://b.example.com" },
    },
    codecall: {
      approvals: {
        require: "destructive",
        plan: true,
        via: ["elicitation", "console"],
        rules: [
          { tools: ["db.wipe"], action: "deny" },
          { tools: ["db.save"], action: "ask" },
          { tools: ["db.look", "db.count"], action: "allow" },
        ],
      },
      runs: { replyWithinMs: 50_000 },
    },
  });
  expect(json(CLINE).mcpServers.codecall.env).toEqual({ TOKEN: "${env:TOKEN}" });
});

test("a config that is there keeps its comments and choices, and no rule of it is loosened or hides a new restriction", () => {
  const rules = [
    { tools: "*.drop", action: "deny" },
    { tools: "*", action: "allow" },
  ];
  const { init, text, machine } = machineWith({
    ".codecall/mcp_config.json": `// mine\n${JSON.stringify({ mcpServers: [{ name: "old", command: "y" }], codecall: { runs: true, approvals: { require: "writes", rules } } }, null, 2)}`,
    ".claude.json": A,
    ".claude/settings.json": { permissions: { allow: ["mcp__a__drop"], deny: ["mcp__a__wipe"] } },
  });
  init();
  const { servers, codecall } = loadConfig(undefined, machine);
  expect([text(".codecall/mcp_config.json").slice(0, 8), servers.map(({ name }) => name)]).toEqual([
    "// mine\n",
    ["old", "a"],
  ]);
  expect(codecall).toMatchObject({
    runs: { replyWithinMs: 50_000 },
    approvals: { require: "writes", rules: [rules[0], { tools: ["a.wipe"], action: "deny" }, rules[1]] },
  });
});

test("a project's servers get a config of their own, outside the project, in which its paths are whole", () => {
  const { init, json, cwd, home } = machineWith({
    [CURSOR]: A,
    "project/.cursor/mcp.json": {
      mcpServers: { b: { command: "./b", args: ["${workspaceFolder}/db"], envFile: ".env" } },
    },
    "project/.env": "",
  });
  const { configs } = init();
  const { args } = json("project/.cursor/mcp.json").mcpServers["codecall-project"];
  expect(args.slice(1)).toEqual(["stdio", "--config", configs[1].file]);
  expect(configs[1].file).toContain(join(home, ".codecall/projects/project-"));
  expect(json(configs[1].file.slice(home.length)).mcpServers).toEqual({
    b: { command: "./b", args: [`${cwd}/db`], envFile: join(cwd, ".env"), cwd },
  });
  expect(Object.keys(json().mcpServers)).toEqual(["a"]);
});

const a = (fields) => ({ mcpServers: { a: { command: "x", ...fields } } });
test.each<[string, object]>([
  ["it is switched off", { [CURSOR]: a({ disabled: true }) }],
  ["${workspaceFolder} depends on the folder", { [CURSOR]: a({ args: ["${workspaceFolder}"] }) }],
  ["its cwd depends on the folder", { ".gemini/settings.json": a({ cwd: "." }) }],
  ["only the client can ask for ${input:k}", { "project/.vscode/mcp.json": a({ env: { K: "${input:k}" } }) }],
  ["Set the environment variable UNSET", { [CURSOR]: a({ env: { K: "${env:UNSET}" } }) }],
  ["CodeCall cannot isolate", { "project/.vscode/mcp.json": a({ sandboxEnabled: true }) }],
  ["the project /other restricts", { ".claude.json": { ...A, projects: { "/other": { disabledMcpServers: ["a"] } } } }],
  [
    "project restricts",
    { ".claude.json": A, "project/.claude/settings.json": { permissions: { deny: ["mcp__a__wipe"] } } },
  ],
  [
    "this hook no longer sees",
    { ".claude.json": A, ".claude/settings.json": { hooks: { PreToolUse: [{ matcher: "mcp__a__.*" }] } } },
  ],
  ["you have not approved it in Claude Code", { "project/.mcp.json": A }],
  ["one overrides the other", { [CURSOR]: A, [`project/${CURSOR}`]: a({ args: ["2"] }) }],
  ["would not use a server called codecall", { ".gemini/settings.json": { ...A, mcp: { allowed: ["a"] } } }],
  [
    "its settings deny every other tool",
    {
      ".config/opencode/opencode.json": {
        mcp: { a: { type: "local", command: ["x"] } },
        permission: { "*": "deny", "a_*": "allow" },
      },
    },
  ],
  ["the gateway's config has it switched off", { [CURSOR]: A, ".codecall/mcp_config.json": a({ enabled: false }) }],
  [
    "a gateway already serves it",
    {
      [CURSOR]: {
        mcpServers: { ...A.mcpServers, g: { command: "codecall", args: ["stdio", "--config", "~/.cursor/mcp.json"] } },
      },
    },
  ],
])("a server stays in its client: %s", (reason, files) => {
  expect(machineWith(files).plan()).toMatchObject({ staying: { a: expect.stringContaining(reason) }, moves: [] });
});

test("a server that one client has switched off does not reach it through another's import", () => {
  const { plan } = machineWith({
    [CURSOR]: A,
    [CLINE]: { mcpServers: { off: { command: "x", disabled: true }, b: { command: "y" } } },
  });
  expect(plan().staying.a).toContain("Cline restricts it or has it switched off");
});

test.skipIf(process.platform === "win32")(
  "a read-only file stays, and a config that is a client's file is refused",
  () => {
    const { plan, home, write, file } = machineWith({ [CURSOR]: A });
    chmodSync(join(home, CURSOR), 0o444);
    expect(plan().staying.a).toBe("its file is read-only");
    chmodSync(join(home, CURSOR), 0o644);
    write(".codecall/other", "");
    symlinkSync(join(home, CURSOR), file);
    expect(plan).toThrow("is Cursor's own file");
  },
);

test("what a running client writes while the user reads the plan is kept, unless it changes the servers", () => {
  const { plan, apply, write, json } = machineWith({ ".claude.json": A });
  const planned = plan();
  write(".claude.json", a({ args: ["new"] }));
  expect(() => apply(planned)).toThrow("have changed meanwhile");
  write(".claude.json", { ...A, numStartups: 2 });
  apply(planned);
  expect(json(".claude.json")).toEqual({ mcpServers: { codecall: expect.anything() }, numStartups: 2 });
});

test("a later run imports what is new, passes its variables on, and mends paths that lead nowhere", () => {
  const { init, write, text, home, machine } = machineWith({
    ".codex/config.toml": '[mcp_servers.a]\ncommand = "x"\n',
  });
  init();
  const more = '[mcp_servers.b]\nurl = "https://example.com"\nbearer_token_env_var = "TOKEN"\n';
  write(".codex/config.toml", text(".codex/config.toml").replace(process.execPath, "/gone/node") + more);
  init();
  expect(text(".codex/config.toml")).toContain('env_vars = ["TOKEN"]');
  expect(text(".codex/config.toml")).not.toMatch(/gone|mcp_servers\.b/);
  undoInit(home, undefined, true);
  expect(
    loadConfig(join(home, ".codex/config.toml"), machine)
      .servers.map(({ name }) => name)
      .sort(),
  ).toEqual(["a", "b"]);
});

test.each([
  [".codex/config.toml", "codex.toml", "gpt-5-mini"],
  [".config/goose/config.yaml", "goose.yaml", "smart_approve"],
  [".config/zed/settings.json", "zed.jsonc", "One Dark"],
])("undo keeps what has changed since in %s, and in the gateway's config", (name, from, setting) => {
  const { init, write, text, home, file, machine } = machineWith({ [name]: sample(from) });
  init();
  write(name, text(name).replace(setting, "changed"));
  addServer(file, "mine", { command: "z" }, machine);
  undoInit(home, undefined, true);
  const lines = (saved) => saved.split("\n").filter(Boolean).sort();
  expect(lines(text(name))).toEqual(lines(sample(from).replace(setting, "changed")));
  expect(text(".codecall/mcp_config.json")).toContain("mine");
  expect(undoInit(home, undefined, true)).toEqual([]);
});

test("undo for one client leaves the config that another uses, and a record of a later version is refused", () => {
  const { init, json, home, write } = machineWith({ [CURSOR]: A, [CLINE]: A });
  init();
  expect(undoInit(home, ["cline"], true).map(({ client }) => client)).toEqual(["Cline"]);
  expect([json(CLINE), Object.keys(json(CURSOR).mcpServers), json().mcpServers]).toEqual([
    A,
    ["codecall"],
    A.mcpServers,
  ]);
  write(".codecall/init.json", { version: 2 });
  expect(() => undoInit(home, undefined, true)).toThrow("version: a later release");
});

test.each([
  ["a.json", '{\n  // mine\n  "mcpServers": {\n    "old": { "command": "y" } // old\n  }\n}\n'],
  ["a.toml", '# mine\n[mcpServers.old]\ncommand = "y" # old\n'],
  ["a.yaml", "# mine\nmcpServers:\n  old:\n    command: y # old\n"],
])("add and remove leave %s as it was, and either can start one", (name, before) => {
  const { home, machine, text } = machineWith({ [name]: before });
  const file = join(home, name);
  addServer(file, "new one", { command: "x", env: { K: "v" } }, machine);
  expect(loadConfig(file, machine).servers[1]).toMatchObject({ name: "new one", target: { env: { K: "v" } } });
  removeServers(file, ["new one"], machine);
  expect(text(name)).toBe(before);
  addServer(join(home, "new", name), "a", { command: "x" }, machine);
  expect(loadConfig(join(home, "new", name), machine).codecall).toMatchObject({
    approvals: { plan: true },
    runs: { replyWithinMs: 50_000 },
  });
});

test("remove takes a server's allowances with it, and leaves every restriction", () => {
  const rules = [
    { tools: "a.wipe", action: "deny" },
    { tools: ["a.look", "b.look"], action: "allow" },
    { tools: "a.*", action: "allow" },
  ];
  const { file, machine, json } = machineWith({
    ".codecall/mcp_config.json": { ...A, codecall: { approvals: { rules } } },
  });
  removeServers(file, ["a"], machine);
  expect(json().codecall.approvals.rules).toEqual([rules[0], { tools: ["b.look"], action: "allow" }]);
});

test("an approved server of a project is imported, and a command without --config then names that config", () => {
  const { init, machine } = machineWith({
    "project/.mcp.json": A,
    "project/.claude/settings.local.json": { enabledMcpjsonServers: ["a"] },
  });
  const [{ file }] = init().configs;
  expect(() => loadConfig(undefined, machine)).toThrow(`Name a project's with --config: ${file}`);
});

test.each([
  [["node_modules/.bin"], "node_modules/.bin"],
  [["node_modules/.bin", "bin"], "bin"],
])("with %j on the PATH, a command is taken from %s", (folders, expected) => {
  const { init, json, machine, home, write } = machineWith({ [CURSOR]: A });
  for (const folder of folders) chmodSync(write(`${folder}/x`, ""), 0o755);
  Object.assign(machine.environment, { PATH: folders.map((folder) => join(home, folder)).join(":") });
  init();
  expect(json().mcpServers.a.command).toBe(join(home, expected, "x"));
});

test("tools that Gemini's command excluded in one word stay excluded", () => {
  const { init, json } = machineWith({ ".gemini/settings.json": a({ excludeTools: ["env,wipe"] }) });
  init();
  expect(json().mcpServers.a.disabled_tools).toEqual(["env", "wipe"]);
});
