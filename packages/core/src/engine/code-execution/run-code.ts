// Scripts in the style of mcpproxy's code_execution, with `input`, `call_tool` and `call_tools`.
import { z } from "zod";
import type { RunInput } from "../../journal/run-record.js";
import type { EngineRequest } from "../../model/request.js";
import { stopped, type ScriptEnd } from "../../model/script-end.js";
import { describeOutage } from "../../model/source.js";
import type { ClientQuestion } from "../../runs/approvals.js";
import { reportPlan } from "../../runs/plan.js";
import { runScript } from "../../runs/run-script.js";
import type { RunEnd } from "../../runs/task.js";
import type { EndedScript } from "../../script/attempt.js";
import { outageBehind } from "../../script/diagnosis.js";
import { pausedMessage } from "../meta-tools/paused.js";
import type { Services } from "../services.js";
import { codeExecutionApi, optionsOf, type StoredOptions } from "./api.js";
import { notAllowed } from "./calls.js";
import { failure, resultOf, type CodeResult } from "./result.js";

/** What `CodeCallRuntime.runCode` is to run: a new script, or a run that has been kept. */
export type CodeRequest =
  | {
      code: string;
      /** Default `"javascript"`. */
      language?: "javascript" | "typescript";
      /** The script's global `input`. Default `{}`. */
      input?: Record<string, unknown>;
      /** A stored script's name, for the activity record. */
      name?: string;
      /** Wall clock. Default 120,000. */
      timeoutMs?: number;
      /** Default 0, which is no limit. */
      maxToolCalls?: number;
      /** How many calls of a batch are made at once, unless the script says. Default 8. */
      maxParallel?: number;
      /** Default: empty, which allows every server. */
      allowedServers?: string[];
      /** Gives the script's `plan`, and sends no write. */
      dryRun?: boolean;
    }
  /** Continues a run that paused for approval, or whose reply was lost. */
  | { resume: string };

const newRunSchema = z
  .strictObject({
    code: z.string(),
    language: z.enum(["javascript", "typescript"]).default("javascript"),
    input: z.looseObject({}).default({}),
    name: z.string().optional(),
    timeoutMs: z.number().min(1).max(600_000).default(120_000),
    maxToolCalls: z.number().min(0).default(0),
    maxParallel: z.int().min(1).max(32).default(8),
    allowedServers: z.array(z.string()).default([]),
    dryRun: z.boolean().optional(),
  })
  .transform(({ code, input, timeoutMs, language, name, dryRun: _dryRun, ...rules }): RunInput => {
    const options: StoredOptions = { language, storedScript: name, ...rules };
    return { script: code, input, deadlineMs: Math.ceil(timeoutMs), options };
  });

/** Throws a `ZodError` for a wrong request. */
export async function runCode(
  services: Services,
  request: EngineRequest,
  given: CodeRequest,
): Promise<{ kind: "done"; result: CodeResult } | ClientQuestion> {
  const since = performance.now();
  const { end, input = {} } = await runScript<CodeResult>(services, request, {
    metaTool: "code_execution",
    api: codeExecutionApi(services, request),
    ...("resume" in given
      ? { input: {}, resume: given.resume }
      : { input: newRunSchema.parse(given), dryRun: given.dryRun }),
    keepsIncomplete: false,
    listsWrites: true,
    async present(script) {
      const {
        api,
        observations: { omissions },
        cautions,
      } = script;
      const end = withAbsentServer(script);
      // A script that is written for execute may be all writes, and have no value.
      const isEmpty = end.kind === "returned" && end.value === undefined && !api.alternative;
      const result = {
        ...resultOf(isEmpty ? { ...end, value: null } : end),
        ...(omissions.size > 0 && { omitted: [...omissions.values()] }),
        ...(cautions.length > 0 && { hint: cautions.join(" ") }),
      };
      return { result, complete: result.ok };
    },
  });

  const result = resultOfRun(services, end);
  const { language, storedScript: script } = optionsOf(input) ?? {};
  const ran = { tool: "code_execution", script, language, code: input.script, input: input.input } as const;
  const answer = {
    ...ran,
    ok: result.ok,
    cancelled: request.signal.aborted || undefined,
    error: result.ok ? undefined : result.error.code,
  };
  request.emit({ type: "script:answered", answer }, since);
  return end.kind === "ask-client"
    ? end
    : { kind: "done", result: { ...result, ...("receipt" in end && end.receipt) } };
}

function resultOfRun({ settings }: Services, end: RunEnd<CodeResult>): CodeResult {
  switch (end.kind) {
    case "ended":
      return end.result;
    case "refused":
      return resultOf({ kind: "stopped", error: end.error });
    case "planned": {
      const stoppedBy = end.plan.failed && !end.result.ok ? end.result.error : undefined;
      const plan = reportPlan(end.plan, settings.codeExecutionProfile.budgets.maxResultBytes, stoppedBy);
      return { ok: true, value: null, plan };
    }
    default:
      return failure(
        "APPROVAL_PENDING",
        end.kind === "paused" ? pausedMessage(settings, end) : "The user is being asked.",
      );
  }
}

/** A server that is down, or was not started because the request does not allow it, has no namespace. */
function withAbsentServer(script: EndedScript): ScriptEnd {
  const outage = outageBehind(script);
  if (!outage) return script.end;
  const refusal = notAllowed(outage.appId, optionsOf(script.input)?.allowedServers ?? []);
  return refusal ? stopped(refusal.code, refusal.message) : stopped("UPSTREAM_UNAVAILABLE", describeOutage(outage));
}
