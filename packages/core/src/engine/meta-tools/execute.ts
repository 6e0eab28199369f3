import { clip } from "../../data/text.js";
import { executeSetup } from "../../guest/setup.js";
import { messages } from "../../model/messages.js";
import type { EngineRequest } from "../../model/request.js";
import type { Settings } from "../../model/settings.js";
import type { ClientQuestion } from "../../runs/approvals.js";
import { answerInTime } from "../../runs/background.js";
import { reportPlan } from "../../runs/plan.js";
import { runScript } from "../../runs/run-script.js";
import type { RunEnd, RunTask } from "../../runs/task.js";
import type { ScriptApi } from "../../script/api.js";
import { diagnose } from "../../script/diagnosis.js";
import type { Services } from "../services.js";
import type { MetaToolDefinition } from "./definition.js";
import { executeDescription } from "./execute-description.js";
import { executeInputSchema, type ParsedExecuteInput } from "./execute-input.js";
import { executeOutputSchema } from "./execute-output.js";
import { joinHints, presentScript, stoppedResult, type ExecuteReply, type ExecuteResult } from "./execute-result.js";
import { approvalFieldOf, pausedMessage } from "./paused.js";

/** A script that is sent to the background gets this long to be done, or to show a mistake. */
const BACKGROUND_WAIT_MS = 250;
/** How long `resume` waits for a run in the background, without `runs.replyWithinMs`. */
const RESUME_WAIT_MS = 30_000;
const MAX_PLAN_CHARS = 100_000;

type ScriptTool = "execute" | "query";

export function executeApi(settings: Settings): ScriptApi {
  return { setup: executeSetup(settings), usesSidecar: true, consoleGoesTo: "result", profile: settings.profile };
}

export function defineExecute(settings: Settings): MetaToolDefinition<ParsedExecuteInput> {
  return {
    description: executeDescription(settings),
    inputSchema: executeInputSchema(settings),
    outputSchema: executeOutputSchema(settings),
  };
}

/** `firstBlockIndex` is the place that the first media block will have in whatever the caller sends on. */
export async function execute(
  services: Services,
  request: EngineRequest,
  input: ParsedExecuteInput,
  firstBlockIndex: number,
  metaTool: ScriptTool = "execute",
): Promise<ExecuteReply | ClientQuestion> {
  const { registry, settings } = services;
  const { enabled, replyWithinMs } = settings.runs;
  const since = performance.now();
  await registry.ready(request.signal);
  const waitMs = input.background ? BACKGROUND_WAIT_MS : (replyWithinMs ?? RESUME_WAIT_MS);
  const work = (onOpen?: RunTask<unknown>["onOpen"]): Promise<RunEnd<ExecuteReply>> =>
    runToEnd(services, request, input, {
      metaTool,
      firstBlockIndex,
      onOpen,
      waitMs: since + waitMs - performance.now(),
    });
  const mayOutlast = enabled && Boolean(input.background || replyWithinMs || input.resume || request.disconnected);
  const end = await (mayOutlast
    ? answerInTime(
        services,
        request,
        { since, waitMsFor: ({ head }) => (replyWithinMs || head.request.background ? waitMs : undefined) },
        work,
      )
    : work());
  if (end.kind === "ask-client") return end;
  const reply = replyOf(end, settings);
  const notes = settings.profile.features.diagnostics ? notesOn(reply.result, input) : [];
  return notes.length === 0 ? reply : { ...reply, result: withNotes(reply.result, notes) };
}

async function runToEnd(
  services: Services,
  request: EngineRequest,
  { script, allowedTools, timeoutMs, resume, background, cancel, dryRun }: ParsedExecuteInput,
  {
    firstBlockIndex,
    ...task
  }: { metaTool: ScriptTool; firstBlockIndex: number } & Pick<RunTask<unknown>, "onOpen" | "waitMs">,
): Promise<RunEnd<ExecuteReply>> {
  const { profile, runs } = services.settings;
  const since = performance.now();
  // A dry run is not stored, so it cannot outlast its request.
  const longDeadlineMs = dryRun ? runs.replyWithinMs : runs.backgroundDeadlineMs;
  const deadlineMs = timeoutMs ?? (background || runs.replyWithinMs ? longDeadlineMs : undefined);
  let status: string | undefined = "runtime_error";
  try {
    const { end, input } = await runScript<ExecuteReply>(services, request, {
      ...task,
      api: services.scriptApi,
      input: { script, allowedTools, deadlineMs, background: background || undefined },
      resume,
      cancel,
      dryRun,
      // A query has no write that a second try could repeat, and its runId would be of no use to execute.
      keepsIncomplete: runs.enabled && task.metaTool === "execute",
      present(ended) {
        const diagnosis = profile.features.diagnostics ? diagnose(ended, services) : undefined;
        return presentScript(ended, profile, diagnosis, firstBlockIndex);
      },
    });
    status = input && (end.kind === "ask-client" ? "paused" : replyOf(end, services.settings).result.status);
    return end;
  } finally {
    const ok = status === "ok" || status === "planned";
    const cancelled = (!ok && request.signal.aborted) || undefined;
    const tool = `codecall_${task.metaTool}` as const;
    const answer = { tool, code: script, ok, error: ok ? undefined : status, cancelled } as const;
    if (status !== undefined) request.emit({ type: "script:answered", answer }, since);
  }
}

function replyOf(end: Exclude<RunEnd<ExecuteReply>, ClientQuestion>, settings: Settings): ExecuteReply {
  const only = (result: ExecuteResult): ExecuteReply => ({ kind: "done", result, blocks: [] });
  switch (end.kind) {
    case "ended":
      return { ...end.result, result: { ...end.result.result, ...end.receipt } };
    case "refused":
      return only({ ...stoppedResult(end.error, true), ...end.receipt });
    case "paused":
      return only({
        status: "paused",
        error: { code: "APPROVAL_PENDING", message: pausedMessage(settings, end) },
        ...approvalFieldOf(end),
        ...end.receipt,
      });
    case "planned": {
      const { error, logs } = end.result.result;
      const maxChars = Math.min(settings.profile.budgets.maxOutputChars, MAX_PLAN_CHARS);
      return only({
        status: "planned",
        plan: reportPlan(end.plan, maxChars, end.plan.failed ? error : undefined),
        ...(logs && { logs }),
      });
    }
    case "running":
      return only({ status: "running", runId: end.runId, progress: end.progress, hint: messages.running });
  }
}

function notesOn(
  { runId, omitted, writes, unmatchedWrites, staleReads, stillApproved }: ExecuteResult,
  { ignored }: ParsedExecuteInput,
): string[] {
  const names = ignored.slice(0, 5).map((name) => JSON.stringify(clip(name, 40)));
  return [
    names.length > 0 && `This tool has no argument ${names.join(" or ")}, so it was ignored.`,
    writes?.some(({ status }) => status === "unknown") &&
      "A write that is `unknown` may have taken effect. Check before you send it again.",
    omitted && runId && writes?.length && "To get them without writing again, send the changed script with `resume`.",
    stillApproved &&
      `${stillApproved} approved call(s) have not been made. To make them without a new question, send \`resume\` with the script changed to catch this error or skip this call.`,
    unmatchedWrites && "`unmatchedWrites` were made earlier in this run, and their effects stand.",
    staleReads &&
      `${staleReads} replayed read(s) are older than a write of this run, or than a long wait for approval. To read afresh, send a script that only reads, without \`resume\`.`,
  ].filter((note) => typeof note === "string");
}

function withNotes(result: ExecuteResult, notes: readonly string[]): ExecuteResult {
  const after = (hint: string | undefined): string | undefined => joinHints([hint, ...notes]);
  return result.error
    ? { ...result, error: { ...result.error, hint: after(result.error.hint) } }
    : { ...result, hint: after(result.hint) };
}
