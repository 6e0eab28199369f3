import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { ConfigError, EXEC_PATH, JsonDocument, SCRIPTS_PATH, decodeText, defaultConfigFile } from "#gateway";
import { execute, isRecord, listScripts, loadConfig, readBytes } from "#gateway";
import type { GatewayConfig, RestReply, ScriptListing } from "#gateway";
import { EXIT } from "./exit.js";
import { withLocalGateway } from "./local.js";
import type { CommonFlags } from "./flags.js";
import { print, printAs, printable, type Format } from "./output.js";
import { askRunningGateway } from "./remote.js";

export interface ExecFlags extends CommonFlags {
  readonly code?: string;
  readonly file?: string;
  readonly script?: string;
  readonly language?: string;
  readonly input?: string;
  readonly inputFile?: string;
  readonly timeout?: number;
  readonly maxToolCalls?: number;
  readonly allowedServers?: string[];
  readonly l?: CommonFlags["logLevel"];
  readonly dryRun?: boolean;
  readonly resume?: string;
  readonly standalone?: boolean;
}

export async function execCommand(flags: ExecFlags): Promise<void> {
  const request = requestOf(flags);
  const config = loadConfig(flags.config);
  const remote = flags.standalone ? undefined : await execRemotely(config, request, flags);
  const { status, body } = remote ?? (await execLocally(config, request, flags));
  const { request_id: _id, result: _value, ...envelope } = body;
  print(JSON.stringify(envelope, undefined, 2));
  process.exitCode = status >= 400 && status < 500 ? EXIT.invalid : envelope.ok ? EXIT.ok : EXIT.failed;
  if (status !== 202) return;
  process.exitCode = EXIT.paused;
  const steps = ["approvals approve", "code exec --resume"].map(
    (step) => `  ${config.codecall.approvals?.command} ${step} ${String(body.runId)}\n`,
  );
  process.stderr.write(printable(`The run waits for approval. To answer, and then to go on:\n${steps.join("")}`));
}

function execLocally(config: GatewayConfig, request: object, flags: ExecFlags): Promise<RestReply> {
  // Nobody could answer a server's question, and one that is told that it may ask can insist on it.
  const servers = config.servers.map((entry) => ({ ...entry, elicitation: false }));
  const level = flags.l ?? flags.logLevel ?? "info";
  return withLocalGateway({ ...config, servers }, level, ({ host }) => execute(host, request));
}

/** Undefined when no gateway has run anything. */
async function execRemotely(config: GatewayConfig, request: object, flags: ExecFlags): Promise<RestReply | undefined> {
  const reply = await askRunningGateway(config, EXEC_PATH, request);
  const { code, message } = isRecord(reply?.body.error) ? reply.body.error : {};
  // Release 0.1.0 refuses an unknown field in `options`, which is why the flag travels there.
  if (flags.dryRun && code === "INVALID_REQUEST" && String(message).includes("dry_run")) {
    throw new ConfigError(
      "The running gateway is too old for --dry-run, and ran nothing. Restart it, or pass --standalone",
    );
  }
  // A run that began before that gateway did belongs to this machine's user, not to the key.
  return flags.resume !== undefined && code === "RUN_NOT_FOUND" ? undefined : reply;
}

export async function listScriptsCommand(flags: CommonFlags & { output: Format; standalone?: boolean }): Promise<void> {
  await printAs(flags.output, await findScripts(flags), ({ dir, scripts }) => {
    if (scripts.length === 0) return `No stored scripts in ${dir}\n\nCreate <name>.js or <name>.ts there.`;
    const rows = scripts.map(({ name, status, reason, paths }) => {
      return `  ${name.padEnd(32)} ${(reason ? `${status} (${reason})` : status).padEnd(20)} ${paths.join(", ")}`;
    });
    return `Stored scripts in ${dir} (${scripts.length}):\n${rows.join("\n")}\n\nRun one with: codecall code exec --script <name>`;
  });
}

async function findScripts(flags: CommonFlags & { standalone?: boolean }): Promise<ScriptListing> {
  const usual = defaultConfigFile();
  if (flags.config === undefined && !existsSync(usual)) return listScripts(join(dirname(usual), "scripts"));
  const config = loadConfig(flags.config);
  const remote = flags.standalone ? undefined : await askRunningGateway(config, SCRIPTS_PATH);
  if (!remote) return listScripts(config.scriptsDir);
  // The route's own listing.
  if (remote.status === 200) return remote.body.data as ScriptListing;
  throw new Error(isRecord(remote.body.error) ? String(remote.body.error.message) : `HTTP ${remote.status}`);
}

/** Sends only what was asked for, so that the config's defaults and a stored script's extension apply. */
function requestOf(flags: ExecFlags): object {
  const { code, file, script, language, timeout, maxToolCalls, allowedServers, dryRun, resume } = flags;
  if (resume !== undefined) return { resume };
  if ([code, file, script].filter((source) => source !== undefined).length !== 1) {
    throw new ConfigError("Give exactly one of --code, --file and --script");
  }
  const request = {
    code: file === undefined ? code : readSource(file),
    script,
    language: language ?? (/\.[cm]?ts$/i.test(file ?? "") ? "typescript" : undefined),
    input: inputOf(flags),
    options: { timeout_ms: timeout, max_tool_calls: maxToolCalls, allowed_servers: allowedServers, dry_run: dryRun },
  };
  return JSON.parse(JSON.stringify(request));
}

function readSource(file: string): string {
  const source = decodeText(readBytes(file));
  if (source === undefined) throw new ConfigError(`${file} is not UTF-8 or UTF-16. Save it as UTF-8`);
  if (source === "") throw new ConfigError(`${file} is empty`);
  return source;
}

function inputOf({ input, inputFile }: ExecFlags): unknown {
  if (input === undefined && inputFile === undefined) return undefined;
  const document =
    inputFile === undefined ? new JsonDocument("--input", Buffer.from(input ?? "")) : new JsonDocument(inputFile);
  if (!isRecord(document.value)) throw document.error([], "the input must be a JSON object");
  for (const warning of document.warnings) process.stderr.write(`warn: ${warning}\n`);
  return document.exactValue;
}
