// The calls of an attempt that is not kept: a rehearsal, or a plan. It guarantees that such an attempt sends only reads
// that need nobody. For any other call the script gets a stand-in.
import { CallResult } from "../journal/call-result.js";
import { StopError } from "../model/errors.js";
import { isWrite } from "../model/tool.js";
import type { Judgement } from "./approval.js";
import type { Call, CallReply } from "./call.js";
import type { PlanDraft } from "./plan-draft.js";
import type { Replay } from "./run.js";

/** The gate's last steps for one call. */
export interface LastSteps {
  judge(): Judgement | Promise<Judgement>;
  /** Sends the call, or refuses it. */
  obey(judgement: Judgement): Promise<CallReply | undefined>;
  isOpen(): boolean;
}

/** Notes a new write that comes ahead of finished ones. Throws a {@link StopError} once those have all been reached. */
export function advanceRehearsal({ matcher, cleared }: Replay, { entry }: Call, isRecorded: boolean): void {
  if (matcher.due.size === 0) throw new StopError("RUN_DIVERGED", "The rehearsal is over.");
  if (!isRecorded && entry?.write) cleared.add(entry.key);
}

export async function rehearseCall(replay: Replay, call: Call, steps: LastSteps): Promise<CallReply | undefined> {
  const judgement = call.entry?.write ? undefined : await steps.judge();
  return judgement && maySend(judgement, call) ? steps.obey(judgement) : standInFor(replay, call);
}

export async function planCall(plan: PlanDraft, call: Call, steps: LastSteps): Promise<CallReply | undefined> {
  const judgement = await steps.judge();
  if (judgement.kind === "refuse") return steps.obey(judgement);
  if (maySend(judgement, call)) {
    plan.noteRead(call);
    return steps.obey(judgement);
  }
  if (judgement.shown && steps.isOpen()) plan.add(judgement.shown, judgement.kind === "hold");
  return placeholderFor(call);
}

/** An approval is for one call, and the real attempt needs it. */
function maySend({ kind }: Judgement, { tool, entry }: Call): boolean {
  return kind === "send" && !isWrite(tool) && entry?.approval !== "granted";
}

/** The same tool's recorded result, if there is one. */
function standInFor({ journal }: Replay, call: Call): CallReply {
  const result = journal.entries.find((entry) => entry.tool === call.name && entry.result)?.result;
  return result ? { ok: true, tool: call.tool, result } : placeholderFor(call);
}

function placeholderFor({ tool }: Call): CallReply {
  return { ok: true, tool, result: new CallResult({ content: [] }), unreadable: true };
}
