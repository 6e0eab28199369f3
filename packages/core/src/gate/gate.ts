// The one path from a meta-tool to a tool. Its order is fixed: budgets, policy, arguments, journal, patterns, approval,
// record ahead, send. It guarantees that no call starts once it is closed, and that no new write overtakes a finished
// one of the same script unless a rehearsal has cleared it.
import { parseJsonStrings } from "#schema";
import pLimit, { type LimitFunction } from "p-limit";
import type { JsonObject } from "../data/json.js";
import { digest } from "../data/text.js";
import type { CallResult } from "../journal/call-result.js";
import { toStopError, type StopError } from "../model/errors.js";
import { failureOf } from "../model/failure.js";
import type { Profile } from "../model/profile.js";
import type { EngineRequest } from "../model/request.js";
import { isWrite, type Tool } from "../model/tool.js";
import type { Access } from "../policy/access.js";
import { rulingOn } from "../policy/rules.js";
import { ApprovalStep, type Judgement } from "./approval.js";
import type { BudgetMeter } from "./budget-meter.js";
import type { Call, CallReply, HeldCall } from "./call.js";
import type { SendOptions } from "./calls-in-flight.js";
import { matchInJournal } from "./replay.js";
import { describeRounded } from "./rounded-numbers.js";
import type { Replay, Run } from "./run.js";
import type { GateServices } from "./services.js";
import { advanceRehearsal, planCall, rehearseCall, type LastSteps } from "./trial-calls.js";

export interface GateOptions extends Pick<SendOptions, "onQuestion"> {
  readonly run: Run;
  readonly access: Access;
  readonly profile: Profile;
  /** Set for a script. A lone call has no budgets. */
  readonly meter?: BudgetMeter;
  /** Gives a promise when no more results should be fetched until it resolves. */
  room?(): Promise<void> | undefined;
  /** Whoever made the calls must end now. */
  onStop(error: StopError): void;
  /** No call is under way, and some wait. */
  onQuiet?(): void;
}

export interface CallOptions {
  /** Bounds a group of calls more tightly than `maxParallel`. */
  readonly queue?: LimitFunction;
  /** Puts the sidecar's strings in place of their handles. */
  readonly expand?: (input: JsonObject) => JsonObject;
}

/** Holds for the JSON of an input with a string that begins as an object or an array does. */
const MAY_HOLD_JSON = /"[\s\\[{]/;

/** A call that will get no answer in this attempt. Each has its own promise, so that its listeners can be collected. */
const never = (): Promise<never> => new Promise(() => undefined);

/** Admits the calls of one attempt. */
export class Gate {
  /** The calls that wait for a person's approval. */
  readonly held: HeldCall[] = [];
  /** The new writes that wait until the finished ones have been matched. */
  readonly unproven: { readonly key: string; proceed(): void }[] = [];
  /** Calls that were admitted and have not settled. */
  underWay = 0;
  readonly #slots: LimitFunction;
  readonly #approval: ApprovalStep;
  #open = true;

  constructor(
    private readonly services: GateServices,
    private readonly request: EngineRequest,
    private readonly options: GateOptions,
  ) {
    this.#slots = pLimit(options.meter?.budgets.maxParallel ?? 1);
    this.#approval = new ApprovalStep(services, request, options.run.replay);
  }

  /** Never rejects. It stays pending for a call that waits for approval, or when the gate closes first. */
  call(
    name: string,
    input: JsonObject,
    json: string = JSON.stringify(input),
    options: CallOptions = {},
  ): Promise<CallReply> {
    if (!this.#open) return never();
    try {
      return this.#admit(name, input, json, options);
    } catch (error) {
      return this.#stop(error);
    }
  }

  /** The calls that cannot go on by themselves. */
  get waiting(): number {
    return this.held.length + this.unproven.length;
  }

  /** Starts no further call. Those that have been sent are the run's to await or abort. */
  close(): void {
    this.#open = false;
  }

  #admit(spelling: string, given: JsonObject, givenJson: string, { queue, expand }: CallOptions): Promise<CallReply> {
    const { access, meter, run } = this.options;
    meter?.countCall();
    meter?.checkInput(given, givenJson);

    const decision = access.decideCall(spelling);
    if (!("tool" in decision)) {
      meter?.checkRate();
      meter?.checkPatterns(spelling, given, givenJson, Date.now());
      this.request.emit({ type: "access:refused", name: spelling, ...decision });
      return Promise.resolve({ ok: false, failure: { code: decision.code } });
    }
    const { tool } = decision;
    const name = access.nameOf(tool);

    const { input, json } = this.#readArguments(tool, given, givenJson, expand);

    const { replay } = run;
    // A full journal only means that a read would be sent again.
    const skipsJournal =
      replay?.journal.isFull && !isWrite(tool) && rulingOn(this.services.settings, tool).action === "allow";
    const { entry, recorded } = replay && !skipsJournal ? matchInJournal(replay, { tool, name, input, json }) : {};
    const ordinal = meter?.calls;
    const idempotencyKey = isWrite(tool)
      ? digest(`${run.key} ${entry?.key} ${entry ? (entry.nth ?? 0) : ordinal}`, 32)
      : undefined;
    const call: Call = { tool, name, input, json, entry, ordinal, idempotencyKey };
    if (!recorded) meter?.checkRate();

    meter?.checkPatterns(tool.name, input, json, recorded && entry ? entry.at : Date.now());
    const inexact = recorded ? undefined : this.#refuseRounded(call);
    if (inexact) return Promise.resolve(inexact);
    if (replay?.rehearsal) return this.#try(replay, call, recorded, queue);
    const reply = recorded ? this.#countUnderWay(this.#replay(call, recorded)) : this.#sendWhenCleared(call, queue);
    if (replay?.matcher.due.size === 0) for (const { proceed } of this.unproven.splice(0)) proceed();
    return reply;
  }

  /** It follows the journal, since a call that was made must be replayed whatever has been seen since. */
  #refuseRounded({ name, json, entry }: Call): CallReply | undefined {
    const rounded = this.services.roundedNumbers.find(this.request, () => json);
    if (!rounded) return undefined;
    const text = `The input for "${name}" holds ${describeRounded(rounded)}. The call was not made. Keep a long integer as a string from where it is read, and pass that, also to a numeric field.`;
    const failure = { code: "EXECUTION", cause: "INEXACT_NUMBER", text } as const;
    if (entry) this.options.run.replay?.journal.update(entry, { failure });
    return { ok: false, failure };
  }

  #checkResult(result: CallResult): void {
    const { meter, profile } = this.options;
    const { dialect } = profile.language;
    meter?.checkResult(result.json(dialect));
    if (dialect !== "javascript") return;
    this.services.roundedNumbers.seeResult(this.request, result);
  }

  /** While finished writes of this script are unmatched, a new one might be one of them with other arguments. */
  #sendWhenCleared(call: Call, queue: CallOptions["queue"]): Promise<CallReply> {
    const { meter, run } = this.options;
    const { entry, json } = call;
    meter?.countWaitingInput(json.length);
    const send = (): Promise<CallReply> => {
      const judging = this.#approval.judge(call);
      const obey = (judgement: Judgement): Promise<CallReply | undefined> => this.#obey(judgement, call, queue);
      return this.#countUnderWay(judging instanceof Promise ? judging.then(obey) : obey(judging));
    };
    if (!entry?.write || !run.replay?.matcher.due.size || run.replay.cleared.has(entry.key)) return send();
    return new Promise((resolve) => {
      this.unproven.push({ key: entry.key, proceed: () => resolve(send()) });
      if (this.underWay === 0) this.options.onQuiet?.();
    });
  }

  /** For a rehearsal or a plan. */
  #try(replay: Replay, call: Call, recorded: CallReply | undefined, queue: CallOptions["queue"]): Promise<CallReply> {
    const { plan } = replay;
    if (!plan) advanceRehearsal(replay, call, recorded !== undefined);
    if (recorded) return this.#countUnderWay(this.#replay(call, recorded));
    const steps: LastSteps = {
      judge: () => {
        if (plan) this.options.meter?.countWaitingInput(call.json.length);
        return this.#approval.judge(call);
      },
      obey: (judgement) => this.#obey(judgement, call, queue),
      isOpen: () => this.#open,
    };
    return this.#countUnderWay(plan ? planCall(plan, call, steps) : rehearseCall(replay, call, steps));
  }

  #readArguments(
    tool: Tool,
    given: JsonObject,
    givenJson: string,
    expand: CallOptions["expand"],
  ): { input: JsonObject; json: string } {
    const { profile, meter } = this.options;
    const parsed =
      profile.features.lenientArguments && MAY_HOLD_JSON.test(givenJson)
        ? parseJsonStrings(tool.inputSchema, given)
        : given;
    if (parsed !== given) meter?.checkInput(parsed, givenJson);
    const input = expand?.(parsed) ?? parsed;
    return { input, json: input === given ? givenJson : JSON.stringify(input) };
  }

  async #replay(call: Call, recorded: CallReply): Promise<CallReply | undefined> {
    const refusal = await this.services.policy.permissions.judgeInput(call.tool, call.input, this.request);
    if (!this.#open) return undefined;
    const reply: CallReply = refusal ? { ok: false, failure: failureOf(refusal) } : recorded;
    const code = reply.ok ? undefined : reply.failure.code;
    if (!this.options.run.replay?.rehearsal) this.request.emit({ type: "call:replayed", call, code });
    if (reply.ok) this.#checkResult(reply.result);
    return reply;
  }

  /** A call that is held gets no reply. */
  #obey(judgement: Judgement, call: Call, queue: CallOptions["queue"]): Promise<CallReply | undefined> {
    if (judgement.kind === "send") return this.#sendInTurn(call, queue);
    if (judgement.kind === "hold") this.held.push(judgement.shown);
    else this.options.meter?.countWaitingInput(-call.json.length);
    return Promise.resolve(judgement.kind === "refuse" ? judgement.reply : undefined);
  }

  #sendInTurn(call: Call, queue: CallOptions["queue"]): Promise<CallReply | undefined> {
    const { run, meter, profile, room, onQuestion } = this.options;
    const send = async (): Promise<CallReply | undefined> => {
      const waiting = room?.();
      if (waiting) await waiting;
      meter?.countWaitingInput(-call.json.length);
      if (!this.#open) return undefined;
      if (call.entry?.write) run.replay?.matcher.noteNewWrite();
      return run.calls.send(call, {
        budgets: meter?.budgets,
        dialect: profile.language.dialect,
        onResult: (result, value) => {
          this.#checkResult(result);
          this.services.shapes?.observe(this.request.caller.id, call.tool, value);
        },
        onQuestion,
      });
    };
    return queue ? queue(() => this.#slots(send)) : this.#slots(send);
  }

  /** Counts a call as under way until `work` ends. */
  async #countUnderWay(work: Promise<CallReply | undefined>): Promise<CallReply> {
    this.underWay++;
    const reply = await work.catch((error: unknown) => void this.#stop(error));
    if (--this.underWay === 0 && this.waiting > 0) this.options.onQuiet?.();
    return reply ?? never();
  }

  #stop(error: unknown): Promise<never> {
    this.close();
    this.options.onStop(toStopError(error, this.services.logger));
    return never();
  }
}
