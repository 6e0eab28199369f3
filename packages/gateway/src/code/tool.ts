import { CodeCallRuntime, type CodeRequest } from "codecall";
import { PublicMcpError, tool, z, type ToolDeclaration } from "codecall/host";
import type { CodeExecutionSettings, GatewayConfig } from "../config/config.js";
import { MAX_SCRIPT_BYTES, loadScript } from "./stored-scripts.js";

export const CODE_EXECUTION_TOOL = "code_execution";

export const DISABLED = 'Code execution is disabled. Set "enable_code_execution": true in the gateway\'s config file.';
const ONE_SOURCE =
  "Provide exactly one of 'code' (inline source) or 'script' (the name of a script stored in the 'scripts' directory " +
  "next to codecall's config file) — not both, not neither.";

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
      dry_run: z.boolean().describe("Gives the plan of writes, and sends none.").optional(),
    })
    .optional(),
};
const resumable = z.object({
  ...fields,
  resume: optionalText("The runId of a run that paused or was cut off. Send it alone."),
});
type Input = z.output<typeof resumable>;

/** While it is off the tool is hidden, not removed, so that a caller learns why it cannot be used. */
export function codeExecutionTool(settings: CodeExecutionSettings, config: GatewayConfig): ToolDeclaration {
  const { $schema: _dialect, ...listed } = z.toJSONSchema(resumable, { io: "input" });
  return tool({
    name: CODE_EXECUTION_TOOL,
    codecall: { metaTool: true },
    visibility: settings.enabled ? "public" : "hidden",
    description: describe(settings, config),
    inputSchema: resumable,
    rawInputSchema: listed,
  })(async (input, context) => {
    if (!settings.enabled) throw new PublicMcpError(DISABLED, "FEATURE_DISABLED", 403);
    const result = await context.get(CodeCallRuntime).runCode(await requestOf(input, settings, config), context);
    return { content: [{ type: "text", text: JSON.stringify(result) }], structuredContent: result };
  });
}

function describe(
  { timeoutMs, maxToolCalls, maxParallel }: CodeExecutionSettings,
  { codecall }: GatewayConfig,
): string {
  const search = codecall.toolNames === "portable" ? "codecall_search" : "codecall:search";
  return (
    "Run JavaScript or TypeScript that calls upstream tools, and get { ok, value } or { ok: false, error }. " +
    "call_tool(server, tool, args) is synchronous and gives { ok, result } or { ok: false, error }; result is the MCP " +
    "result, and its payload's fields can be read on it. call_tools([{ server, tool, args }], { max_parallel }) makes " +
    `up to 100 calls, ${maxParallel} at a time, and gives one such slot each. ${search} names ` +
    "tools as server.tool. End with `return` or an expression that is plain JSON. No modules, timers, files or network. " +
    `Defaults: ${timeoutMs} ms, ${maxToolCalls || "unlimited"} calls.`
  );
}

async function requestOf(given: Input, settings: CodeExecutionSettings, config: GatewayConfig): Promise<CodeRequest> {
  const { code, script, language, input, options = {}, resume } = given;
  if (resume !== undefined) {
    if (options.dry_run) {
      throw new PublicMcpError(
        "A run that is resumed makes its writes. Send 'dry_run' with 'code' or 'script'.",
        "INVALID_REQUEST",
      );
    }
    if (code === undefined && script === undefined) return { resume };
    throw new PublicMcpError(
      "A run goes on with its own source. Send 'resume' without 'code' or 'script'.",
      "INVALID_REQUEST",
    );
  }
  if ((code === undefined) === (script === undefined)) throw new PublicMcpError(ONE_SOURCE, "INVALID_REQUEST");
  if (code !== undefined && Buffer.byteLength(code) > MAX_SCRIPT_BYTES) {
    throw new PublicMcpError(`'code' is limited to ${MAX_SCRIPT_BYTES} bytes. Put data in 'input'.`, "INVALID_REQUEST");
  }
  const source =
    script === undefined ? { code: code ?? "", language } : await loadScript(config.scriptsDir, script, language);
  return {
    ...source,
    name: script,
    input,
    timeoutMs: options.timeout_ms ?? settings.timeoutMs,
    maxToolCalls: options.max_tool_calls ?? settings.maxToolCalls,
    maxParallel: settings.maxParallel,
    allowedServers: options.allowed_servers,
    dryRun: options.dry_run,
  };
}
