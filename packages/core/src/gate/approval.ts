// The gate's approval step. It guarantees that a call which needs a person goes on only by using up an answer that was
// given for that very tool and those very arguments, or because the person has allowed its tool for the run.
import { withDefaults } from "#schema";
import { canonicalJson, type JsonObject } from "../data/json.js";
import type { CallAnswer } from "../journal/journal.js";
import type { ApprovalCall } from "../model/approval.js";
import { failureOf } from "../model/failure.js";
import type { EngineRequest } from "../model/request.js";
import type { FailedOutcome } from "../model/source.js";
import { isWrite } from "../model/tool.js";
import { rulingOn } from "../policy/rules.js";
import type { Call, CallReply, HeldCall } from "./call.js";
import type { Replay } from "./run.js";
import type { GateServices } from "./services.js";

export type Judgement =
  /** `shown` is set for a write of a plan. */
  | { readonly kind: "send"; readonly shown?: HeldCall }
  | { readonly kind: "hold"; readonly shown: HeldCall }
  | { readonly kind: "refuse"; readonly reply: CallReply };

const SEND: Judgement = { kind: "send" };

/** Judges the calls of one attempt. */
export class ApprovalStep {
  /** Keeps the calls in their order, however long each one's check takes. */
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly services: GateServices,
    private readonly request: EngineRequest,
    private readonly replay: Replay | undefined,
  ) {}

  /** Gives no promise for a call that plainly needs nobody. */
  judge(call: Call): Judgement | Promise<Judgement> {
    const { replay } = this;
    const { tool, name, entry } = call;
    const { action, by } = rulingOn(this.services.settings, tool);
    const answer = entry && entry.approval !== "granted" ? this.#answerFor(entry.key) : undefined;
    if (answer && answer !== "allow") {
      if (!replay?.rehearsal) this.request.emit({ type: "call:replayed", call, code: answer });
      return this.#refuse(call, answer);
    }
    if (answer && entry) replay?.journal.update(entry, { approval: "granted" });
    const isAllowed =
      action === "allow" ||
      entry?.approval === "granted" ||
      (by !== "tool" && replay?.head.allowedTools.includes(name));
    const toolMayAsk = tool.approval === "depends" && entry?.approval !== "granted";
    if (isAllowed && !toolMayAsk && !(replay?.plan && isWrite(tool))) return SEND;
    const judging = this.#last.then(() => this.#examine(call, isAllowed ? "allow" : action, toolMayAsk));
    this.#last = judging.catch(() => undefined); // The gate gets the failure.
    return judging;
  }

  #answerFor(key: string): CallAnswer | undefined {
    const { journal, head } = this.replay ?? {};
    return journal?.takeAnswer(key) ?? (head?.struckOut?.includes(key) ? "APPROVAL_DECLINED" : undefined);
  }

  async #examine(call: Call, action: string, toolMayAsk: boolean): Promise<Judgement> {
    const { services, request } = this;
    const { tool, input: given, entry } = call;
    const checked =
      (await services.policy.permissions.judgeInput(tool, given, request)) ??
      (await services.checkInput(tool, given, request));
    if (checked && "kind" in checked) return this.#fail(call, checked);
    const input = checked?.input ?? withDefaults(tool.inputSchema, given);
    const view = (shown: JsonObject): ApprovalCall => ({
      tool: tool.name,
      appId: tool.appId,
      // A copy, since the app's functions get it.
      input: structuredClone(shown),
      annotations: tool.annotations,
    });
    const shown = entry && { entry, call: view(input ?? given) };
    // A rule that was written for the arguments as they are sent must still hold when the tool's schema changes them.
    const isRequired = (): boolean =>
      !input || this.#requires(view(input)) || (changes(given, input) && this.#requires(view(given)));
    const toolAsks = toolMayAsk && !checked?.needsNobody;
    if (!toolAsks && (action === "allow" || (action === "depends" && !isRequired()))) return { kind: "send", shown };
    if (shown && (this.replay?.plan || this.#canAsk)) return { kind: "hold", shown };
    if (!this.replay?.rehearsal) request.emit({ type: "approval", step: "unavailable", toolNames: [call.name] });
    return this.#refuse(call, "APPROVAL_UNAVAILABLE");
  }

  #requires(call: ApprovalCall): boolean {
    const require = this.services.settings.approvals?.require;
    try {
      return typeof require !== "function" || Boolean(require(call));
    } catch {
      return true; // A rule that cannot decide leaves it to the person.
    }
  }

  get #canAsk(): boolean {
    const { ask, via = [] } = this.services.settings.approvals ?? {};
    const { canAskClient, takesTickets } = this.request;
    return Boolean(ask || takesTickets || via.includes("console") || (via.includes("elicitation") && canAskClient));
  }

  #refuse({ entry }: Call, code: "APPROVAL_DECLINED" | "APPROVAL_UNAVAILABLE"): Judgement {
    const failure = { code };
    if (entry) this.replay?.journal.update(entry, { failure });
    return { kind: "refuse", reply: { ok: false, failure } };
  }

  /** The call ends as it would have if it had been sent, and nobody is asked about it. */
  #fail(call: Call, outcome: FailedOutcome): Judgement {
    const { replay, request } = this;
    const failure = failureOf(outcome);
    if (call.entry)
      replay?.journal.update(call.entry, { failure, ...(call.entry.state === "unsent" && { state: "failed" }) });
    if (!replay?.rehearsal) {
      request.emit({ type: "call:start", call });
      request.emit({ type: "call:failure", call, code: failure.code, outcome }, performance.now());
    }
    return { kind: "refuse", reply: { ok: false, failure, outcome } };
  }
}

/** Whether anything that was given has been altered or dropped. */
function changes(given: JsonObject, parsed: JsonObject): boolean {
  return Object.entries(given).some(([key, value]) => canonicalJson([value]) !== canonicalJson([parsed[key]]));
}
