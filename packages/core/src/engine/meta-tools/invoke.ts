import { z } from "zod";
import { tryParse, type JsonObject } from "../../data/json.js";
import type { CallReply } from "../../gate/call.js";
import { Gate } from "../../gate/gate.js";
import type { Run } from "../../gate/run.js";
import type { CallResult } from "../../journal/call-result.js";
import type { RunInput } from "../../journal/run-record.js";
import { toolErrorOf, type ToolError } from "../../model/failure.js";
import { messages } from "../../model/messages.js";
import { listedName } from "../../model/meta-tools.js";
import type { EngineRequest } from "../../model/request.js";
import type { Settings } from "../../model/settings.js";
import type { FailedOutcome } from "../../model/source.js";
import type { ClientQuestion } from "../../runs/approvals.js";
import { performRun } from "../../runs/lifecycle.js";
import type { AttemptEnd, RunEnd, RunTask } from "../../runs/task.js";
import { whyAbsent } from "../../script/diagnosis.js";
import { strayFieldNote } from "../../script/observations.js";
import type { Services } from "../services.js";
import type { MetaToolDefinition } from "./definition.js";
import { asksForDryRun } from "./dry-run.js";
import { approvalFieldOf, pausedMessage, type ApprovalField } from "./paused.js";

/** The arguments of invoke, which makes one call. */
export interface InvokeInput {
  tool: string;
  input: Record<string, unknown>;
  /** The `runId` of the same call, when that was `paused` for an approval. */
  resume?: string;
}

export type InvokeReply =
  | /** `json` is the value that a script would get. `note` names a field of the input that the tool does not have. */
    { readonly kind: "done"; readonly result: CallResult; readonly json: string; readonly note: string | undefined }
  /** Policy refused the name. */
  | { readonly kind: "refused"; readonly error: ToolError; readonly hint: string | undefined }
  /** `outcome` is set when the call reached the tool's source, and then knows better than `wasSent`. */
  | { readonly kind: "failed"; readonly error: ToolError; readonly wasSent: boolean; readonly outcome?: FailedOutcome }
  /** No answer has come in time. */
  | ({ readonly kind: "paused"; readonly error: ToolError; readonly runId: string | undefined } & ApprovalField)
  /** The tool has a question for the client's user. `runId` names the run that holds the call's approval. */
  | { readonly kind: "tool-question"; readonly question: object; readonly runId: string | undefined };

export function defineInvoke(settings: Settings, scriptsEnabled: boolean): MetaToolDefinition<InvokeInput> {
  const otherwise = ` To combine calls or filter a large result, use ${listedName("execute", settings)}.`;
  const noDryRun = `Invalid input: only ${listedName("execute", settings)} can make a dry run`;
  return {
    description: `Call one tool and get its own result or error.${scriptsEnabled ? otherwise : ""}`,
    inputSchema: z
      .looseObject({
        tool: z.string(),
        input: z.looseObject({}).meta({ description: "The tool's arguments", additionalProperties: true }),
        resume: z.string().optional(),
        // Ignored, it would let a write through that the model takes for a trial.
        dryRun: z.literal(false, noDryRun).optional(),
      })
      // Other keys are let through only so that its other spellings are seen. The listing does not invite them.
      .meta({ additionalProperties: undefined })
      .refine((given) => !asksForDryRun(given), noDryRun),
  };
}

export function invoke(
  services: Services,
  request: EngineRequest,
  { tool: name, input, resume }: InvokeInput,
): Promise<InvokeReply | ClientQuestion> {
  return performCall(services, request, name, {
    // A lone call is stored as a script that is only its tool's name.
    input: { script: name, input },
    resume: (services.settings.approvals?.waitMs !== undefined && resume) || undefined,
  });
}

/** Goes on with the call that the run has stored. `name` is only for the wording of a failure. */
export function resumeInvoke(
  services: Services,
  request: EngineRequest,
  name: string,
  runId: string,
): Promise<InvokeReply | ClientQuestion> {
  return performCall(services, request, name, { input: {}, resume: runId });
}

async function performCall(
  services: Services,
  request: EngineRequest,
  name: string,
  task: Pick<RunTask<InvokeReply>, "input" | "resume">,
): Promise<InvokeReply | ClientQuestion> {
  if (services.registry.findAll(name).length === 0) await services.registry.ready(request.signal);
  const since = performance.now();
  const end = await performRun<InvokeReply>(services, request, {
    ...task,
    metaTool: "invoke",
    isOneCall: true,
    keepsIncomplete: false,
    attempt: (stored, run) => attemptCall(services, request, stored, run),
  });
  if (end.kind === "ask-client") return end;
  const reply =
    end.kind === "ended"
      ? end.result
      : end.kind === "refused"
        ? refusalOf(name, end)
        : end.kind === "paused" && end.summary !== undefined
          ? pausedReply(services.settings, name, end)
          : replyOf(services, name, { ok: false, failure: { code: "APPROVAL_UNAVAILABLE" } });
  if (reply.kind !== "tool-question" && reply.kind !== "paused")
    request.emit({ type: "invoke", toolName: name, success: reply.kind === "done" }, since);
  return reply;
}

async function attemptCall(
  services: Services,
  request: EngineRequest,
  { script: name, input }: RunInput,
  run: Run,
): Promise<AttemptEnd<InvokeReply>> {
  const { policy, settings } = services;
  const { signal, canAskClient } = request;
  const access = policy.forDirectCalls(await policy.accessFor(request));
  return new Promise((resolve) => {
    const settle = (end: AttemptEnd<InvokeReply>): void => {
      signal.removeEventListener("abort", cancel);
      gate.close();
      resolve(end);
    };
    const end = (result: InvokeReply): void =>
      settle({ kind: "ended", result, complete: true, stopped: true, outcome: outcomeOf(result) });
    const cancelled = { message: messages.callCancelled(name), toolName: name, code: "CANCELLED" };
    const cancel = (): void => end({ kind: "failed", error: cancelled, wasSent: run.calls.anySent });
    const wasApproved = (): boolean | undefined =>
      run.replay?.journal.entries.some(({ approval }) => approval === "granted");
    const onQuestion = (question: object): void =>
      end({ kind: "tool-question", question, runId: wasApproved() ? request.run?.id : undefined });
    const gate = new Gate(services, request, {
      run,
      access,
      profile: settings.profile,
      onQuestion: canAskClient ? onQuestion : undefined,
      onQuiet: () => settle({ kind: "waiting", held: gate.held, unproven: [] }),
      onStop: (error) => end(failedWith(name, error, run.calls.anySent)),
    });
    if (signal.aborted) return end({ kind: "failed", error: cancelled, wasSent: false });
    signal.addEventListener("abort", cancel);
    // Only this meta-tool starts or continues a run under its name, and it always stores an object.
    const given = input as JsonObject;
    const tool = access.find(name);
    const note = tool && strayFieldNote(name, tool, given);
    const json = JSON.stringify(given);
    if (settings.profile.language.dialect === "javascript") services.roundedNumbers.see(request, json, "request");
    void gate.call(name, given, json).then((reply) => end(replyOf(services, name, reply, note)));
  });
}

function outcomeOf(reply: InvokeReply): Extract<AttemptEnd<InvokeReply>, { kind: "ended" }>["outcome"] {
  if (reply.kind === "done")
    return {
      get value() {
        return tryParse(reply.json);
      },
    };
  return reply.kind === "tool-question" ? { code: "INPUT_REQUIRED", message: "The tool asked the user." } : reply.error;
}

function pausedReply(settings: Settings, toolName: string, end: RunEnd<unknown> & { kind: "paused" }): InvokeReply {
  const { runId } = end.receipt;
  const message = pausedMessage(settings, end, `send the same call again with \`resume\`: "${runId}"`);
  return { kind: "paused", error: { message, toolName, code: "APPROVAL_PENDING" }, runId, ...approvalFieldOf(end) };
}

/** A client gets only the message, so that names the writes of a run whose reply was lost. */
function refusalOf(toolName: string, { error, receipt }: Extract<RunEnd<unknown>, { kind: "refused" }>): InvokeReply {
  const writes = error.code === "RUN_INTERRUPTED" ? ` Its writes: ${JSON.stringify(receipt?.writes)}` : "";
  return failedWith(toolName, { code: error.code, message: error.message + writes }, false);
}

function failedWith(
  toolName: string,
  { code, message }: { code: string; message: string },
  wasSent: boolean,
): InvokeReply {
  return { kind: "failed", error: { message, toolName, code }, wasSent };
}

function replyOf(services: Services, toolName: string, reply: CallReply, note?: string): InvokeReply {
  const { settings } = services;
  if (reply.ok)
    return { kind: "done", result: reply.result, json: reply.result.json(settings.profile.language.dialect), note };
  const { code } = reply.failure;
  if (code !== "ACCESS_DENIED" && code !== "SELF_REFERENCE")
    return {
      kind: "failed",
      error: toolErrorOf(reply.failure, toolName, "public"),
      wasSent: code === "INPUT_REQUIRED",
      outcome: reply.outcome,
    };
  const message =
    code === "ACCESS_DENIED"
      ? messages.notAvailable(toolName, listedName("search", settings))
      : messages.notInvokable(toolName, listedName("invoke", settings));
  return { kind: "refused", error: { message, toolName, code }, hint: whyAbsent(toolName, services) };
}
