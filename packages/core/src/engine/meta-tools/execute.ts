import { z } from "zod";
import { exceedsBytes } from "../../data/text.js";
import { executeSetup } from "../../guest/setup.js";
import { messages } from "../../model/messages.js";
import type { Budgets } from "../../model/profile.js";
import type { EngineRequest } from "../../model/request.js";
import type { Settings } from "../../model/settings.js";
import type { JsonSchema } from "../../model/tool.js";
import type { ClientQuestion } from "../../runs/approvals.js";
import type { RunEnd } from "../../runs/lifecycle.js";
import { runScript } from "../../runs/run-script.js";
import type { ScriptApi } from "../../script/api.js";
import { diagnose } from "../../script/diagnosis.js";
import type { Services } from "../services.js";
import { outline, type MetaToolDefinition } from "./definition.js";
import { executeDescription } from "./execute-description.js";
import { STATUSES, presentScript, stoppedResult, type ExecuteReply } from "./execute-result.js";

export interface ExecuteInput {
  /** The body of an async function. With `resume` it may be left out, and the stored one runs again. */
  script?: string;
  /** Limits the script to these tools. */
  allowedTools?: string[];
  /** The script's deadline. Only the `metered` preset takes one. */
  timeoutMs?: number;
  /** The `runId` of an earlier result. Its finished calls are replayed, not repeated. */
  resume?: string;
}

export function executeApi(settings: Settings): ScriptApi {
  return { setup: executeSetup(settings), hasToolGlobals: true, consoleGoesTo: "result", profile: settings.profile };
}

export function defineExecute(settings: Settings): MetaToolDefinition<ExecuteInput> {
  return {
    description: executeDescription(settings),
    inputSchema: inputSchema(settings),
    outputSchema: outputSchema(settings),
  };
}

/** `firstBlockIndex` is the place that the first media block will have in whatever the caller sends on. */
export async function execute(
  services: Services,
  request: EngineRequest,
  { script, allowedTools, timeoutMs, resume }: ExecuteInput,
  firstBlockIndex: number,
): Promise<ExecuteReply | ClientQuestion> {
  const { registry, settings, scriptApi } = services;
  const { profile } = settings;
  await registry.ready(request.signal);
  const since = performance.now();
  let status: string = "runtime_error";
  try {
    const { end } = await runScript<ExecuteReply>(services, request, {
      metaTool: "execute",
      api: scriptApi,
      input: { script, allowedTools, deadlineMs: timeoutMs },
      resume,
      keepsIncomplete: settings.runs.enabled,
      present(ended) {
        const diagnosis = profile.features.diagnostics ? diagnose(ended, services) : undefined;
        return presentScript(ended, profile, diagnosis, firstBlockIndex);
      },
    });
    const reply = end.kind === "ask-client" ? end : replyOf(end);
    status = reply.kind === "ask-client" ? "paused" : reply.result.status;
    return reply;
  } finally {
    const ok = status === "ok";
    const answer = { tool: "codecall_execute", code: script, ok, error: ok ? undefined : status } as const;
    request.emit({ type: "script:answered", answer }, since);
  }
}

function replyOf(end: Exclude<RunEnd<ExecuteReply>, ClientQuestion>): ExecuteReply {
  if (end.kind === "ended") return { ...end.result, result: { ...end.result.result, ...end.receipt } };
  const result =
    end.kind === "refused"
      ? stoppedResult(end.error, true)
      : ({ status: "paused", error: { code: "APPROVAL_PENDING", message: messages.paused } } as const);
  return { kind: "done", result: { ...result, ...end.receipt }, blocks: [] };
}

function inputSchema({ profile: { budgets }, runs, approvals }: Settings): z.ZodType<ExecuteInput> {
  const script = scriptSchema(budgets);
  const range = budgets.deadlineRangeMs;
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

function scriptSchema({ script: { min, max, unit } }: Budgets): z.ZodString {
  const schema = z.string().min(min).max(max);
  if (unit === "characters") return schema;
  return schema.refine(
    (text) => text.length > max || !exceedsBytes(text, max),
    `Too big: expected at most ${max} bytes of UTF-8`,
  );
}
