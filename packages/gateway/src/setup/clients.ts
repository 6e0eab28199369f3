// Where each client keeps its servers, and how the gateway is written there.
import { join } from "node:path";
import { claudeCode, claudeStateFile } from "../config/dialects/claude-code.js";
import { claudeDesktop } from "../config/dialects/claude-desktop.js";
import { cline } from "../config/dialects/cline.js";
import { codex } from "../config/dialects/codex.js";
import { cursor } from "../config/dialects/cursor.js";
import { appFolder, xdgFolder, type Dialect, type Machine } from "../config/dialects/dialect.js";
import { gemini, geminiFolder } from "../config/dialects/gemini.js";
import { goose } from "../config/dialects/goose.js";
import { OPENCODE_NAMES, opencode } from "../config/dialects/opencode.js";
import { vscode } from "../config/dialects/vscode.js";
import { zed, zedSettingsFile } from "../config/dialects/zed.js";

export interface Launch {
  readonly name: string;
  readonly command: string;
  readonly args: readonly string[];
  /** The variables that the gateway's config refers to. Several clients pass on only those that an entry names. */
  readonly variables: readonly string[];
}

export interface Client {
  readonly id: string;
  readonly name: string;
  readonly dialect?: Dialect;
  userFiles(machine: Machine): string[];
  /** Relative to the project. */
  readonly projectFiles?: readonly string[];
  entry(launch: Launch): Record<string, unknown>;
  /** Whether it keeps switches in a database of its own. */
  readonly hidesSwitches?: boolean;
}

const plain = ({ command, args }: Launch): Record<string, unknown> => ({ command, args });

function passing(spell: (name: string) => string): Client["entry"] {
  return (launch) => ({
    ...plain(launch),
    ...(launch.variables.length > 0 && {
      env: Object.fromEntries(launch.variables.map((name) => [name, spell(name)])),
    }),
  });
}

const withEnv = passing((name) => `\${env:${name}}`);
const editors = (machine: Machine): string[] =>
  ["Code", "Code - Insiders", "VSCodium"].map((name) => join(appFolder(machine), name, "User"));

const localFolder = ({ platform, environment, home }: Machine): string[] =>
  platform === "win32" ? [environment.LOCALAPPDATA || join(home, "AppData", "Local")] : [];
/** Windows gives a packaged app a private copy of its APPDATA. */
const CLAUDE_FROM_STORE = "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming";

export const CLIENTS: readonly Client[] = [
  {
    id: "claude-code",
    name: "Claude Code",
    dialect: claudeCode,
    userFiles: (machine) => [claudeStateFile(machine)],
    projectFiles: [".mcp.json"],
    entry: (launch) => ({ type: "stdio", ...plain(launch) }),
  },
  {
    id: "claude-desktop",
    name: "Claude Desktop",
    dialect: claudeDesktop,
    userFiles: (machine) =>
      [appFolder(machine), ...localFolder(machine).map((folder) => join(folder, CLAUDE_FROM_STORE))].map((folder) =>
        join(folder, "Claude", "claude_desktop_config.json"),
      ),
    entry: plain,
    hidesSwitches: true,
  },
  {
    id: "cursor",
    name: "Cursor",
    dialect: cursor,
    userFiles: ({ home }) => [join(home, ".cursor", "mcp.json")],
    projectFiles: [".cursor/mcp.json"],
    entry: withEnv,
    hidesSwitches: true,
  },
  {
    id: "vscode",
    name: "VS Code",
    dialect: vscode,
    userFiles: (machine) =>
      editors(machine).flatMap((folder) => [join(folder, "mcp.json"), join(folder, "settings.json")]),
    projectFiles: [".vscode/mcp.json"],
    entry: (launch) => ({ type: "stdio", ...plain(launch) }),
    hidesSwitches: true,
  },
  {
    id: "codex",
    name: "Codex",
    dialect: codex,
    userFiles: ({ home, environment }) => [join(environment.CODEX_HOME || join(home, ".codex"), "config.toml")],
    projectFiles: [".codex/config.toml"],
    entry: (launch) => ({ ...plain(launch), ...(launch.variables.length > 0 && { env_vars: launch.variables }) }),
  },
  {
    id: "gemini",
    name: "Gemini CLI",
    dialect: gemini,
    userFiles: (machine) => [join(geminiFolder(machine), "settings.json")],
    projectFiles: [".gemini/settings.json"],
    entry: passing((name) => `$${name}`),
  },
  {
    id: "windsurf",
    name: "Windsurf",
    userFiles: (machine) =>
      [
        join(machine.home, ".codeium", "windsurf"),
        join(machine.platform === "win32" ? appFolder(machine) : xdgFolder(machine), "devin"),
      ].map((folder) => join(folder, "mcp_config.json")),
    entry: withEnv,
    hidesSwitches: true,
  },
  {
    id: "zed",
    name: "Zed",
    dialect: zed,
    userFiles: (machine) => [zedSettingsFile(machine)],
    projectFiles: [".zed/settings.json"],
    entry: plain,
  },
  {
    id: "opencode",
    name: "OpenCode",
    dialect: opencode,
    userFiles: (machine) =>
      [xdgFolder(machine), ...localFolder(machine)].flatMap((folder) =>
        OPENCODE_NAMES.map((name) => join(folder, "opencode", name)),
      ),
    projectFiles: [...OPENCODE_NAMES, ...OPENCODE_NAMES.map((name) => `.opencode/${name}`)],
    entry: ({ command, args }) => ({ type: "local", command: [command, ...args] }),
  },
  {
    id: "cline",
    name: "Cline",
    dialect: cline,
    userFiles: (machine) =>
      [
        join(machine.home, ".cline", "data"),
        ...editors(machine).map((folder) => join(folder, "globalStorage", "saoudrizwan.claude-dev")),
      ].map((folder) => join(folder, "settings", "cline_mcp_settings.json")),
    entry: withEnv,
  },
  {
    id: "goose",
    name: "Goose",
    dialect: goose,
    userFiles: (machine) => [
      machine.platform === "win32"
        ? join(appFolder(machine), "Block", "goose", "config", "config.yaml")
        : join(xdgFolder(machine), "goose", "config.yaml"),
    ],
    entry: ({ name, command, args, variables }) => ({
      enabled: true,
      type: "stdio",
      name,
      description: "The servers behind CodeCall",
      cmd: command,
      args,
      envs: {},
      env_keys: variables,
      timeout: 300,
    }),
  },
];
