// The one path from a meta-tool to a tool. Its order is fixed: budgets, policy, arguments, journal, patterns, approval,
// record ahead, send. It guarantees that no call starts once it is closed.
import { parseJsonStrings } from "#schema";
import pLimit, { type LimitFunction } from "p-limit";
import type { JsonObject } from "../data/json.js";
import type { RunRecord } from "../journal/run-record.js";
import { toStopError, type StopError } from "../model/errors.js";
import { failureOf } from "../model/failure.js";
import type { Features } from "../model/profile.js";
import type { EngineRequest } from "../model/request.js";
import type { Tool } from "../model/tool.js";
import type { Access } from "../policy/access.js";
import { callToApprove, type HeldCall } from "./approval.js";
import type { BudgetMeter } from "./budget-meter.js";
import type { Call, CallReply } from "./call.js";
import type { CallsInFlight, SendOptions } from "./calls-in-flight.js";
import { matchInJournal } from "./replay.js";
import type { GateServices } from "./services.js";

/** What lasts from one attempt to the next. */
export interface Run {
  /** Undefined when nothing could resume the run. */
  readonly record: RunRecord | undefined;
  readonly calls: CallsInFlight;
}

export interface GateOptions extends Pick<SendOptions, "onQuestion"> {
  readonly run: Run;
  readonly access: Access;
  readonly features: Features;
  /** Set for a script. A lone call has no budgets. */
  readonly meter?: BudgetMeter;
  /** Gives a promise when no more results should be fetched until it resolves. */
  room?(): Promise<void> | undefined;
  /** Whoever made the calls must end now. */
  onStop(error: StopError): void;
  /** No call is under way, and some wait for approval. */
  onQuiet?(): void;
}

export interface CallOptions {
  /** Bounds a group of calls more tightly than `maxParallel`. */
  readonly queue?: LimitFunction;
  /** Puts the sidecar's strings in place of their handles. */
  readonly expand?: (input: JsonObject) => JsonObject;
}

/** A call that will get no answer in this attempt. Each has its own promise, so that its listeners can be collected. */
const never = (): Promise<never> => new Promise(() => undefined);

/** Admits the calls of one attempt. */
export class Gate {
  /** The calls that wait for a person's approval. */
  readonly held: HeldCall[] = [];
  /** Calls that were admitted and have not settled. */
  underWay = 0;
  readonly #slots: LimitFunction;
  #open = true;

  constructor(
    private readonly services: GateServices,
    private readonly request: EngineRequest,
    private readonly options: GateOptions,
  ) {
    this.#slots = pLimit(options.meter?.budgets.maxParallel ?? 1);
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

  /** Starts no further call. Those that have been sent are the run's to await or abort. */
  close(): void {
    this.#open = false;
  }

  #admit(spelling: string, given: JsonObject, givenJson: string, { queue, expand }: CallOptions): Promise<CallReply> {
    const { access, meter, run } = this.options;
    meter?.countCall();
    meter?.checkInput(given, givenJson);

    const decision = access.decide(spelling);
    if (!("tool" in decision)) {
      meter?.checkRate();
      meter?.checkPatterns(spelling, given, givenJson, Date.now());
      this.request.emit({ type: "access:refused", name: spelling, ...decision });
      return Promise.resolve({ ok: false, failure: { code: decision.code } });
    }
    const { tool } = decision;
    const name = access.nameOf(tool);

    const { input, json } = this.#readArguments(tool, given, givenJson, expand);

    const { entry, recorded } = run.record ? matchInJournal(run.record.journal, { tool, name, input, json }) : {};
    const call: Call = { tool, name, input, entry, ordinal: meter?.calls };
    if (!recorded) meter?.checkRate();

    meter?.checkPatterns(tool.name, input, json, recorded && entry ? entry.at : Date.now());
    if (recorded) return this.#follow(this.#replay(call, recorded));

    meter?.countWaitingInput(json.length);
    return this.#holdForApproval(call, json) ?? this.#follow(this.#sendInTurn(call, json, queue));
  }

  #readArguments(
    tool: Tool,
    given: JsonObject,
    givenJson: string,
    expand: CallOptions["expand"],
  ): { input: JsonObject; json: string } {
    const { features, meter } = this.options;
    const parsed = features.lenientArguments ? parseJsonStrings(tool.inputSchema, given) : given;
    if (parsed !== given) meter?.checkInput(parsed, givenJson);
    const input = expand?.(parsed) ?? parsed;
    return { input, json: input === given ? givenJson : JSON.stringify(input) };
  }

  async #replay(call: Call, recorded: CallReply): Promise<CallReply | undefined> {
    const refusal = await this.services.policy.permissions.judgeInput(call.tool, call.input, this.request);
    if (!this.#open) return undefined;
    const reply: CallReply = refusal ? { ok: false, failure: failureOf(refusal) } : recorded;
    this.request.emit({ type: "call:replayed", call, code: reply.ok ? undefined : reply.failure.code });
    if (reply.ok) this.options.meter?.checkResult(reply.result.json);
    return reply;
  }

  /** Undefined when the call may be sent. */
  #holdForApproval({ tool, name, entry }: Call, json: string): Promise<CallReply> | undefined {
    const { meter, run } = this.options;
    const { approvals } = this.services.settings;
    if (!entry || entry.approval === "granted" || run.record?.head.allowedTools.includes(name)) return undefined;
    const call = callToApprove(approvals, tool, json);
    if (!call) return undefined;
    if (approvals?.ask || this.request.canAskClient) {
      this.held.push({ call, entry });
      // `code_execution` may make its call long after the script has gone idle.
      if (this.underWay === 0) this.options.onQuiet?.();
      return never();
    }
    meter?.countWaitingInput(-json.length);
    this.request.emit({ type: "approval", step: "unavailable", toolNames: [name] });
    const failure = { code: "APPROVAL_UNAVAILABLE" } as const;
    run.record?.journal.update(entry, { failure });
    return Promise.resolve({ ok: false, failure });
  }

  #sendInTurn(call: Call, json: string, queue: CallOptions["queue"]): Promise<CallReply | undefined> {
    const { run, meter, room, onQuestion } = this.options;
    const send = async (): Promise<CallReply | undefined> => {
      const waiting = room?.();
      if (waiting) await waiting;
      meter?.countWaitingInput(-json.length);
      if (!this.#open) return undefined;
      return run.calls.send(call, {
        budgets: meter?.budgets,
        isWanted: () => this.#open,
        onResult: (result, value) => {
          meter?.checkResult(result.json);
          this.services.shapes?.observe(this.request.caller.id, call.tool, value);
        },
        onQuestion,
      });
    };
    return queue ? queue(() => this.#slots(send)) : this.#slots(send);
  }

  /** Counts a call as under way until `work` ends. */
  async #follow(work: Promise<CallReply | undefined>): Promise<CallReply> {
    this.underWay++;
    const reply = await work.catch((error: unknown) => void this.#stop(error));
    if (--this.underWay === 0 && this.held.length > 0) this.options.onQuiet?.();
    return reply ?? never();
  }

  #stop(error: unknown): Promise<never> {
    this.close();
    this.options.onStop(toStopError(error, this.services.logger));
    return never();
  }
}
