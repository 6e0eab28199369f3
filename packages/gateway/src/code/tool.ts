import {
  CODE_EXECUTION,
  META_TOOL,
  Runtime,
  consoleGlobal,
  listedName,
  replayableGlobals,
  runScript,
  setupSource,
} from "#plugin";
import type { Face, Limits, RunRequest } from "#plugin";
import { PublicMcpError, tool, z, type ToolContext, type ToolDeclaration } from "codecall/host";
import type { Activity } from "../activity.js";
import type { CodeExecutionSettings, GatewayConfig } from "../config/config.js";
import type { Upstream } from "../upstream/upstream.js";
import { ScriptCalls, type CallRules } from "./calls.js";
import { envelopeOf, failure, type Envelope } from "./envelope.js";
import { codeExecutionGlobals } from "./guest.js";
import { MAX_SCRIPT_BYTES, loadScript, type Language } from "./stored-scripts.js";

export const CODE_EXECUTION_TOOL = "code_execution";

export interface CodeExecutionParts {
  readonly config: GatewayConfig;
  readonly runtime: Runtime;
  readonly upstreams: ReadonlyMap<string, Upstream>;
  readonly activity: Activity;
}

/** What a run keeps, so that it continues as it began even if the config or the stored script has changed. */
interface RunOptions extends CallRules {
  readonly language: Language;
  readonly storedScript: string | undefined;
}

const SETUP = setupSource("javascript", [replayableGlobals, consoleGlobal, codeExecutionGlobals]);
/** The operator's `vm` options that bind this tool too. The rest are about the other tool's dialect or result. */
const SHARED_LIMITS = [
  "memoryMb",
  "maxCallInputBytes",
  "maxCallResultBytes",
  "maxOperationsPerSecond",
  "toolErrors",
] as const;
const ONE_SOURCE =
  "Provide exactly one of 'code' (inline source) or 'script' (the name of a script stored in the 'scripts' directory " +
  "next to codecall's config file) — not both, not neither.";
const PAUSED = "The client will ask the user no more in this request. Send `resume` with this runId to go on.";

/** Models fill an optional field with the empty string. */
const optionalText = (description: string): z.ZodType<string | undefined, string | undefined> =>
  z
    .string()
    .describe(description)
    .optional()
    .transform((text) => text || undefined);

const fields = {
  code: optionalText("Source to run. Give either this or `script`."),
  script: optionalText("The bare name of a stored script. An unknown name lists the known ones."),
  // The default is only shown, since a stored script's extension decides when the request is silent.
  language: z.enum(["javascript", "typescript"]).optional().meta({ default: "javascript" }),
  input: z.looseObject({}).describe("The script's global `input`.").optional().meta({ default: {} }),
  options: z
    .strictObject({
      timeout_ms: z.number().min(1).max(600_000).optional(),
      max_tool_calls: z.number().min(0).describe("0 is no limit.").optional(),
      allowed_servers: z.array(z.string()).describe("Empty allows all.").optional(),
    })
    .optional(),
};
const resumable = z.object({
  ...fields,
  resume: optionalText("The runId of a run that paused for approval. Send it alone."),
});
type Input = Omit<z.output<typeof resumable>, "resume"> & { resume?: string };

export function featureDisabled(): PublicMcpError {
  const message = 'Code execution is disabled. Set "enable_code_execution": true in the gateway\'s config file.';
  return new PublicMcpError(message, "FEATURE_DISABLED", 403);
}

/** While it is off the tool is hidden, not removed, so that a caller learns why it cannot be used. */
export function codeExecutionTool(settings: CodeExecutionSettings, parts: CodeExecutionParts): ToolDeclaration {
  const inputSchema: z.ZodType<Input> = parts.runtime.settings.approvals ? resumable : z.object(fields);
  return tool({
    ...META_TOOL,
    name: CODE_EXECUTION_TOOL,
    visibility: settings.enabled ? "public" : "hidden",
    description: describe(settings, parts.runtime),
    inputSchema,
  })(async (input, context) => {
    if (!settings.enabled) throw featureDisabled();
    return run(await requestOf(input, settings, parts.config), input.resume, context, parts);
  });
}

function describe({ timeoutMs, maxToolCalls, maxParallel }: CodeExecutionSettings, { settings }: Runtime): string {
  return (
    "Run JavaScript or TypeScript that calls upstream tools, and get { ok, value } or { ok: false, error }. " +
    "call_tool(server, tool, args) is synchronous and gives { ok, result } or { ok: false, error }; result is the MCP " +
    "result, and its payload's fields can be read on it. call_tools([{ server, tool, args }], { max_parallel }) makes " +
    `up to 100 calls, ${maxParallel} at a time, and gives one such slot each. ${listedName("search", settings)} names ` +
    "tools as server.tool. End with `return` or an expression that is plain JSON. No modules, timers, files or network. " +
    `Defaults: ${timeoutMs} ms, ${maxToolCalls || "unlimited"} calls.`
  );
}

async function requestOf(
  given: Input,
  settings: CodeExecutionSettings,
  config: GatewayConfig,
): Promise<Partial<RunRequest>> {
  const { code, script, language, input = {}, options = {}, resume } = given;
  if (resume !== undefined) {
    if (code === undefined && script === undefined) return {};
    throw new PublicMcpError(
      "A paused run goes on with its own source. Send 'resume' without 'code' or 'script'.",
      "INVALID_REQUEST",
    );
  }
  if ((code === undefined) === (script === undefined)) throw new PublicMcpError(ONE_SOURCE, "INVALID_REQUEST");
  if (code !== undefined && Buffer.byteLength(code) > MAX_SCRIPT_BYTES) {
    throw new PublicMcpError(`'code' is limited to ${MAX_SCRIPT_BYTES} bytes. Put data in 'input'.`, "INVALID_REQUEST");
  }
  const source = script === undefined ? { code, language } : await loadScript(config.scriptsDir, script, language);
  const runOptions: RunOptions = {
    language: source.language ?? "javascript",
    storedScript: script,
    maxToolCalls: options.max_tool_calls ?? settings.maxToolCalls,
    maxParallel: settings.maxParallel,
    allowedServers: options.allowed_servers ?? [],
  };
  return {
    script: source.code,
    input,
    deadlineMs: Math.ceil(options.timeout_ms ?? settings.timeoutMs),
    options: runOptions,
  };
}

async function run(
  request: Partial<RunRequest>,
  resume: string | undefined,
  context: ToolContext,
  parts: CodeExecutionParts,
): Promise<unknown> {
  const { upstreams, activity } = parts;
  const since = performance.now();
  const limits = limitsOf(parts);
  let ran = request;
  const face: Face = {
    name: CODE_EXECUTION_TOOL,
    setup: SETUP,
    hasToolGlobals: false,
    consoleGoesTo: "server",
    keepsRuns: false,
    limits(current) {
      ran = current;
      return { ...limits, deadlineMs: current.deadlineMs ?? limits.deadlineMs };
    },
    compileOptions: (current) => ({
      types: optionsOf(current)?.language === "typescript" ? "always" : "never",
      callWrapper: false,
    }),
    operations(current, gate) {
      // Only this tool starts or continues a run under its face's name, and it always stores the options.
      const calls = new ScriptCalls(gate, current.options as RunOptions, { context, upstreams, activity, limits });
      return {
        call_tool: (payload) => calls.answer(payload, true),
        call_tools: (payload) => calls.answer(payload, false),
      };
    },
  };
  const conclusion = await runScript<Envelope>(context, {
    face,
    request,
    resume,
    present({ ending }) {
      const result = envelopeOf(ending);
      return { result, whole: result.ok };
    },
  });

  const envelope =
    conclusion.kind === "ended"
      ? conclusion.end
      : conclusion.kind === "refused"
        ? envelopeOf({ kind: "stopped", breach: conclusion.error })
        : failure("APPROVAL_PENDING", PAUSED);
  const { language, storedScript } = optionsOf(ran) ?? {};
  activity.record(context, "execution", {
    tool: CODE_EXECUTION_TOOL,
    script: storedScript,
    language,
    code: ran.script,
    input: ran.input,
    ok: envelope.ok,
    error: envelope.ok ? undefined : envelope.error.code,
    durationMs: Math.round(performance.now() - since),
  });
  if (conclusion.kind === "asking") return conclusion.result;
  const structuredContent = { ...envelope, ...conclusion.receipt };
  return { content: [{ type: "text", text: JSON.stringify(structuredContent) }], structuredContent };
}

function optionsOf({ options }: Partial<RunRequest>): RunOptions | undefined {
  return options as RunOptions | undefined;
}

function limitsOf({ config, runtime }: CodeExecutionParts): Limits {
  const { limits } = runtime.settings;
  const chosen = SHARED_LIMITS.filter((key) => config.codecall.vm?.[key] !== undefined).map((key) => [
    key,
    limits[key],
  ]);
  // A caller must not escape the patterns or its budget by picking the other tool.
  return {
    ...CODE_EXECUTION,
    ...Object.fromEntries(chosen),
    patterns: limits.patterns,
    callsPerMinute: limits.callsPerMinute,
  };
}
