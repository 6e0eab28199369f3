import { InvalidOutputError, tool, z, type CallToolResult, type JsonSchema, type ToolDeclaration } from "codecall/host";
import { scriptSetup } from "../guest/setup.js";
import type { Limits } from "../options/presets.js";
import type { Settings } from "../options/settings.js";
import { listedName, metaToolIdentity } from "../policy/meta-tools.js";
import { STATUSES, breachFields, envelopeOf, type Envelope } from "../runner/envelope.js";
import type { Face } from "../runner/face.js";
import { diagnose } from "../runner/hints.js";
import { runScript } from "../runner/run-script.js";
import { exceedsBytes } from "../text.js";
import { executeDescription } from "./execute-description.js";
import { outline } from "./listing.js";

interface Input {
  script?: string;
  allowedTools?: string[];
  timeoutMs?: number;
  resume?: string;
}

const PAUSED = "The client will ask the user no more in this request. Send `resume` with this runId to go on.";

export function executeTool(settings: Settings): ToolDeclaration {
  const face: Face = {
    name: "execute",
    setup: scriptSetup(settings),
    hasToolGlobals: true,
    consoleGoesTo: "result",
    keepsRuns: settings.runs.enabled,
    limits: ({ deadlineMs }) => (deadlineMs === undefined ? settings.limits : { ...settings.limits, deadlineMs }),
  };
  return tool({
    ...metaToolIdentity("execute"),
    description: executeDescription(settings),
    inputSchema: inputSchema(settings),
    rawOutputSchema: outputSchema(settings),
  })(async ({ script, allowedTools, timeoutMs, resume }, context) => {
    const conclusion = await runScript<Envelope>(context, {
      face,
      request: { script, allowedTools, deadlineMs: timeoutMs },
      resume,
      present: (report, limits, access) =>
        envelopeOf(
          report,
          limits,
          limits.diagnostics ? diagnose(report, access, listedName("search", settings)) : undefined,
        ),
    }).catch((error: unknown) => {
      // Thrown as it is, the host would report it as a fault of this tool, under another code.
      if (error instanceof InvalidOutputError) context.fail(error);
      throw error;
    });
    switch (conclusion.kind) {
      case "asking":
        return conclusion.result;
      case "paused":
        return toResult({
          fields: { status: "paused", error: { code: "APPROVAL_PENDING", message: PAUSED }, ...conclusion.receipt },
        });
      case "refused":
        return toResult({ fields: { ...breachFields(conclusion.error, true), ...conclusion.receipt } });
      case "ended":
        return toResult({ ...conclusion.end, fields: { ...conclusion.end.fields, ...conclusion.receipt } });
    }
  });
}

function inputSchema({ limits, runs, approvals }: Settings): z.ZodType<Input> {
  const script = scriptSchema(limits);
  const range = limits.deadlineRangeMs;
  const deadline: object = range ? { timeoutMs: z.number().min(range[0]).max(range[1]).optional() } : {};
  const common = {
    allowedTools: z.array(z.string()).optional().describe("Limits the script to these tools"),
    ...deadline,
  };
  if (!runs.enabled && !approvals) return z.object({ script, ...common });
  // Models fill an optional field with the empty string.
  const resume = z
    .string()
    .optional()
    .transform((id) => id || undefined);
  return z
    .object({ script: script.optional(), ...common, resume })
    .refine((input) => input.script !== undefined || input.resume !== undefined, {
      path: ["script"],
      error: "Invalid input: expected a script, or `resume` to run the stored one again",
    });
}

function outputSchema({ approvals }: Settings): JsonSchema {
  const text = { type: "string" };
  const fields = outline({
    status: { type: "string", enum: STATUSES.filter((status) => status !== "paused" || approvals) },
    result: {},
    error: outline({ message: text, name: text, code: text, toolName: text }),
    logs: { type: "array", items: text },
  });
  return { ...fields, required: ["status"] };
}

function scriptSchema({ script: { min, max, unit } }: Limits): z.ZodString {
  const schema = z.string().min(min).max(max);
  if (unit === "characters") return schema;
  return schema.refine(
    (text) => text.length > max || !exceedsBytes(text, max),
    `Too big: expected at most ${max} bytes of UTF-8`,
  );
}

function toResult({ fields, blocks = [] }: Envelope): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(fields) }, ...blocks], structuredContent: fields };
}
