import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import {
  CodeCallPlugin,
  codeCallPluginOptionsSchema,
  type CodeCallPluginOptions,
  type CodeCallPluginOptionsInput,
} from "codecall";
import { z, type LogLevel, type ServerConfig } from "codecall/host";
import { withGatewayDefaults } from "../defaults.js";
import { approvalOptions, asksInConsole, refuseStrayApprovals } from "./approvals.js";
import { SideFiles, type Machine } from "./dialects/dialect.js";
import { dialectAt, dialectOf, projectOf } from "./dialects/read.js";
import { lostProtections } from "./dialects/mcpproxy.js";
import type { ApprovalRule } from "./dialects/tool-rules.js";
import { ConfigError, spell, type ConfigDocument, type Locator, type Path } from "./document.js";
import { entriesOf, readContents } from "./contents.js";
import { RELOADED_FIELDS, withoutNulls, type RootFields } from "./fields.js";
import { openDocument } from "./formats/open.js";
import { parseListen, type Listen } from "./listen.js";
import { hostField } from "./host-fields.js";
import { ITSELF, expandAt, type Concurrency, type EntryContext, type ServerEntry } from "./entry.js";
import { concurrencyOf } from "./servers.js";
import type { Environment } from "./variables.js";
import { isRecord } from "../values.js";

export interface CodeExecutionSettings {
  /** Unset leaves `code_execution` off. False also takes `codecall_execute` and `codecall_query` away. */
  readonly enabled: boolean | undefined;
  readonly timeoutMs: number;
  /** Zero is no limit. */
  readonly maxToolCalls: number;
  readonly poolSize: number | undefined;
  /** Set with `poolSize`, which then also bounds the scripts that wait, unless the plugin's options say otherwise. */
  readonly maxWaiting: number | undefined;
  readonly maxParallel: number;
}

export interface GatewayConfig {
  readonly file: string;
  readonly scriptsDir: string;
  /** Where the generated key, the activity record and the address of a running gateway are kept. */
  readonly dataDir: string;
  readonly servers: readonly ServerEntry[];
  readonly codecall: CodeCallPluginOptionsInput;
  readonly codeExecution: CodeExecutionSettings;
  /** Across all servers. */
  readonly concurrency: Concurrency;
  readonly startupWaitMs: number;
  readonly activityMaxBytes: number;
  readonly logLevel: LogLevel | "off" | undefined;
  readonly redis: ServerConfig["redis"];
  readonly throttle: ServerConfig["throttle"];
  readonly drainMs: number | undefined;
  /** Read on demand, so that a mistake in them stops only a command that uses HTTP. Throws a {@link ConfigError}. */
  apiKey(): string | undefined;
  auth(): ServerConfig["auth"];
  http(): { readonly listen: Listen; readonly allowedHosts: string[]; readonly allowedOrigins: string[] };
  /** Where `serve` offers the console. Undefined unless the config asks for it. */
  consoleListen(): Listen | undefined;
  /** For a field that turns out to be of no use on this machine. It names the line. */
  errorAt(path: Path, text: string): ConfigError;
  /** The fields in the file that the gateway does not read. */
  readonly unread: readonly string[];
  readonly warnings: readonly string[];
  /** What the file asks for, the gateway cannot give, and the servers run without. */
  readonly lostProtections: readonly string[];
  /** Differs between two readings when a field changed that takes a restart. */
  readonly fixedPart: string;
}

export interface Surroundings {
  readonly home?: string;
  readonly environment?: Environment;
  readonly platform?: NodeJS.Platform;
  readonly cwd?: string;
}

/** The pool when neither `code_execution_pool_size` nor the plugin's options bound it. */
const POOL = { maxActive: 10, maxWaiting: 10_000 };

export function defaultConfigFile(home: string = homedir()): string {
  return join(home, ".codecall", "mcp_config.json");
}

/** Holds a folder with a config for each project that `codecall init` has set up. */
export function projectsFolder(home: string): string {
  return join(home, ".codecall", "projects");
}

export function configFileOf(given: string | undefined, home: string): string {
  // A client starts its servers without a shell, so nothing else expands the tilde.
  return resolve(given?.replace(/^~(?=[/\\])/, () => home) ?? defaultConfigFile(home));
}

/** Reads a config file, and never writes to it. Throws a {@link ConfigError}. */
export function loadConfig(given: string | undefined, surroundings: Surroundings = {}): GatewayConfig {
  const home = surroundings.home ?? homedir();
  const file = configFileOf(given, home);
  if (given === undefined && !existsSync(file)) {
    const folder = projectsFolder(home);
    const projects = (existsSync(folder) ? readdirSync(folder) : []).map((name) => join(folder, name, basename(file)));
    const others = projects.filter((each) => existsSync(each)).join(", ");
    const advice = others
      ? `Name a project's with --config: ${others}`
      : `Run "codecall init", or name your MCP client's file with --config`;
    throw new ConfigError(`There is no config at ${file}. ${advice}`);
  }
  return configOf(openDocument(file), surroundings);
}

export function machineOf(surroundings: Surroundings): Machine {
  const { home = homedir(), environment = process.env, platform = process.platform } = surroundings;
  return { home, environment, platform, cwd: surroundings.cwd ?? workingFolder(home) };
}

function workingFolder(fallback: string): string {
  try {
    return process.cwd();
  } catch {
    return fallback; // A client may start the gateway in a folder that has since been deleted.
  }
}

export function configOf(document: ConfigDocument, surroundings: Surroundings): GatewayConfig {
  const machine = machineOf(surroundings);
  const { home, environment } = machine;
  const { file } = document;
  const dialect = dialectOf(document);
  const owner = projectOf(file, home);
  const sideFiles = new SideFiles(dialectAt(file) !== undefined);
  const contents = readContents(dialect, { ...machine, document, sideFiles, project: owner ?? machine.cwd }, owner);
  const { context } = contents;
  const { root } = context;
  const { servers, rules } = entriesOf(contents);
  const unread = [...contents.unread, ...contents.servers.flatMap((server) => server.unread)];
  refuseStrayApprovals(document, unread);
  // A file with options of ours has been written for the gateway, so a stray field in it is worth naming.
  const holdsSettings = dialect?.holdsSettings && !root.codecall && basename(file) !== ".mcp.json";
  const lost = lostProtections(document, dialect ? [] : unread);
  const running = contents.servers.filter(({ entry }) => !("reason" in entry.target)).map(({ draft }) => draft);
  const dataDir = root.data_dir
    ? resolve(dirname(file), expandAt(context, ["data_dir"], root.data_dir))
    : dirname(defaultConfigFile(home));
  const level = root.logging?.level || undefined;
  const fixed = Object.entries(document.value ?? {}).filter(
    ([key]) =>
      !Object.hasOwn(RELOADED_FIELDS, key) &&
      !(holdsSettings && (key === "projects" || contents.unread.some(([first]) => first === key))),
  );

  return {
    file,
    scriptsDir: join(dirname(file), "scripts"),
    dataDir,
    servers,
    codecall: pluginOptions(context, dataDir, rules),
    codeExecution: {
      enabled: root.enable_code_execution,
      timeoutMs: root.code_execution_timeout_ms ?? 120_000,
      maxToolCalls: root.code_execution_max_tool_calls ?? 0,
      poolSize: root.code_execution_pool_size,
      maxWaiting: root.code_execution_pool_size && (givenOptions(root).sandbox?.maxWaiting ?? 0),
      maxParallel: root.code_execution_max_parallel ?? 8,
    },
    concurrency: concurrencyOf(root),
    startupWaitMs: root.startup_wait ?? 5000,
    activityMaxBytes: Math.ceil((root.activity_max_size_mb ?? 20) * 1024 * 1024),
    logLevel: level === "trace" ? "debug" : level,
    redis: hostField(context, "redis"),
    throttle: hostField(context, "throttle"),
    drainMs: root.drain_timeout,
    auth: () => hostField(context, "auth"),
    apiKey: () =>
      environment.CODECALL_API_KEY?.trim() ||
      environment.MCPPROXY_API_KEY?.trim() ||
      (root.api_key && expandAt(context, ["api_key"], root.api_key).trim()) ||
      undefined,
    http: () => httpOf(context),
    consoleListen: () => (root.console_listen ? listenAt(context, "console_listen", root.console_listen) : undefined),
    errorAt: (path, text) => document.error(path, text),
    unread: unread.filter((path) => !lost.has(path) && !(holdsSettings && contents.unread.includes(path))).map(spell),
    warnings: [
      ...document.warnings,
      ...running.flatMap(({ warnings }) => warnings),
      ...warningsOf(root, servers),
      ...contents.warnings,
    ],
    lostProtections: [...new Set([...lost.values(), ...running.flatMap((draft) => draft.lost)])],
    fixedPart: JSON.stringify(fixed, (_, value: unknown) => (typeof value === "bigint" ? String(value) : value)),
  };
}

/** The plugin checks them, in {@link pluginOptions}. */
function givenOptions(root: EntryContext["root"]): CodeCallPluginOptionsInput {
  // Deeper down, as in `vm`, null lifts a limit.
  const approvals = withoutNulls(root.codecall?.approvals) ?? null;
  return withoutNulls({ ...root.codecall, approvals }) as CodeCallPluginOptionsInput;
}

function pluginOptions(
  { document, root, variables }: EntryContext,
  dataDir: string,
  rules: readonly ApprovalRule[],
): CodeCallPluginOptionsInput {
  const given = givenOptions(root);
  const { vm, sandbox, embedding } = checkedByPlugin(given, document);
  const written = given.embedding?.cacheDir && embedding.cacheDir.replace(/^~(?=[/\\])/, () => variables.home);
  const isSized = sandbox.maxActive !== undefined || vm.preset === "metered";
  const hasShortQueue = sandbox.maxQueued < codeCallPluginOptionsSchema.shape.sandbox.parse({}).maxQueued;
  const pool = isSized ? {} : hasShortQueue ? { maxActive: POOL.maxActive } : POOL;
  return withGatewayDefaults({
    ...given,
    ...approvalOptions(given, document.file === defaultConfigFile(variables.home) ? undefined : document.file, rules),
    query: given.query ?? true,
    sandbox: { ...pool, ...given.sandbox },
    // A client starts the gateway in any folder, which may be a project or may not be writable.
    embedding: {
      ...given.embedding,
      cacheDir: written ? resolve(dirname(document.file), written) : join(dataDir, "models"),
    },
  });
}

function checkedByPlugin(given: CodeCallPluginOptionsInput, document: Locator): CodeCallPluginOptions {
  try {
    return new CodeCallPlugin(given).options;
  } catch (error) {
    throw error instanceof z.ZodError ? document.errorOf(error, ["codecall"]) : error;
  }
}

function httpOf(context: EntryContext): ReturnType<GatewayConfig["http"]> {
  const { document, root } = context;
  if (root.tls?.enabled) {
    throw document.error(
      ["tls", "enabled"],
      "CodeCall serves plain HTTP only. Put a TLS proxy in front, and set this to false",
    );
  }
  const listen = listenAt(context, "listen", root.listen ?? "127.0.0.1:8080");
  for (const field of ["trusted_hosts", "trusted_origins"] as const) {
    const wild = root[field]?.findIndex((name) => name.includes("*")) ?? -1;
    if (wild >= 0) throw document.error([field, wild], "a wildcard is not accepted. Name each host");
  }
  return { listen, allowedHosts: root.trusted_hosts ?? [], allowedOrigins: root.trusted_origins ?? [] };
}

function listenAt(context: EntryContext, field: string, text: string): Listen {
  const listen = parseListen(expandAt(context, [field], text));
  if (!listen) throw context.document.error([field], 'expected a host and a port, such as "127.0.0.1:8080"');
  return listen;
}

function warningsOf(root: RootFields, servers: readonly ServerEntry[]): string[] {
  const given = givenOptions(root);
  const twoSizes = root.code_execution_pool_size && isRecord(root.codecall?.sandbox) && root.codecall.sandbox.maxActive;
  return [
    servers.length === 0 && 'The config names no server. They go under "mcpServers" or "servers"',
    servers.length > 0 &&
      servers.every(({ target }) => target === ITSELF) &&
      "The config names only the gateway itself. Add the servers that your client had before",
    root.auth !== undefined && root.api_key && "auth takes the place of api_key, which is not accepted",
    root.read_only_mode && "read_only_mode is on, so only the tools that declare readOnlyHint are offered",
    given.runs === false &&
      asksInConsole(given) &&
      "codecall.runs is false, but runs are kept, since approvals.via has the console",
    twoSizes && "code_execution_pool_size takes the place of codecall.sandbox.maxActive",
  ].filter((warning) => typeof warning === "string");
}
