// The one path from a meta-tool to a tool: budgets, policy, journal, patterns, approval, then the host's own flow.
// It guarantees that no call starts once it is closed, and that a write is recorded as unknown before it is sent.
import {
  AuthorityDeniedError,
  InputRequiredError,
  errorResult,
  type CallToolResult,
  type ToolEntry,
} from "codecall/host";
import pLimit, { type LimitFunction } from "p-limit";
import { parseJsonStrings } from "#schema";
import type { JsonObject } from "../json.js";
import { auditRefusal, type Access } from "../policy/access.js";
import { callToApprove, type WaitingCall } from "../runs/approvals.js";
import { canAsk, type Session } from "../runs/conduct.js";
import type { Entry } from "../runs/journal.js";
import type { Run } from "../runs/run.js";
import { Answer, valueOf } from "./answer.js";
import { toBreach, type Breach } from "./breach.js";
import { callBudget } from "./call-budget.js";
import { Dispatch, type Answers, type DispatchOptions, type DispatchOutcome } from "./dispatch.js";
import { failureOfError, failureOfResult, type Failure } from "./failure.js";
import type { Meter } from "./meter.js";
import { recall, type Recorded } from "./recall.js";

export type Settled =
  | { readonly ok: true; readonly answer: Answer }
  /** `result` is what a client would have got from the tool. */
  | { readonly ok: false; readonly failure: Failure; readonly result?: CallToolResult };

export interface GateOptions {
  readonly access: Access;
  readonly run: Run | undefined;
  /** Set for a script. A lone call has no budgets, and no audit events but its meta-tool's. */
  readonly meter?: Meter;
  readonly onProgress: DispatchOptions["onProgress"];
  /** Set when a tool's question can be put to the client. The call then stays due, and keeps its approval. */
  readonly questions?: { readonly answers: Answers; onAsked(question: InputRequiredError["request"]): void };
  /** Gives a promise when no more results should be fetched until it resolves. */
  room?(): Promise<void> | undefined;
  /** Whoever made the calls must end now. */
  onBreach(breach: Breach): void;
  /** No call is under way, and some wait for approval. */
  onQuiet?(): void;
}

export interface CallOptions {
  /** Bounds a group of calls more tightly than `maxParallel`. */
  readonly queue?: LimitFunction;
  /** Puts the sidecar's strings in place of their handles. */
  readonly expand?: (input: JsonObject) => JsonObject;
}

interface Call {
  readonly tool: ToolEntry;
  readonly name: string;
  readonly input: JsonObject;
  readonly entry: Entry | undefined;
  readonly ordinal: number;
}

/** A call that will get no answer in this attempt. Each has its own promise, so that its listeners can be collected. */
const never = (): Promise<never> => new Promise(() => undefined);

export class Gate {
  readonly waiting: WaitingCall[] = [];
  readonly #underWay = new Map<Call, Promise<unknown>>();
  /** The calls under way that the host has been given. */
  readonly #flights = new Map<Call, { dispatch: Dispatch; since: number; undo(): void }>();
  readonly #dispatchOptions: DispatchOptions;
  readonly #slots: LimitFunction;
  #admitting = true;

  constructor(
    private readonly session: Session,
    private readonly options: GateOptions,
  ) {
    const limits = options.meter?.limits;
    this.#slots = pLimit(limits?.maxParallel ?? 1);
    this.#dispatchOptions = {
      answers: options.questions?.answers,
      timeoutMs: limits?.callTimeoutMs ?? Infinity,
      spend: limits && callBudget(session.context, limits.callsPerMinute),
      onProgress: options.onProgress,
    };
  }

  /** Calls that were admitted and have not settled. */
  get underWay(): number {
    return this.#underWay.size;
  }

  /** Never rejects. It stays pending for a call that waits for approval, or when the gate closes first. */
  call(
    name: string,
    input: JsonObject,
    json: string = JSON.stringify(input),
    options: CallOptions = {},
  ): Promise<Settled> {
    if (!this.#admitting) return never();
    try {
      return this.#admit(name, input, json, options);
    } catch (error) {
      return this.#abandon(error);
    }
  }

  /** Starts no further call, and gives the writes that have been sent this long to finish. */
  async drain(ms: number): Promise<void> {
    this.#admitting = false;
    const writes = [...this.#flights.keys()]
      .filter(({ entry }) => entry?.write)
      .map((call) => this.#underWay.get(call));
    if (writes.length === 0) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    await Promise.race([Promise.allSettled(writes), new Promise((resolve) => (timer = setTimeout(resolve, ms)))]);
    clearTimeout(timer);
  }

  /** Aborts the calls under way. A write among them that has begun stays unknown. */
  close(): void {
    this.#admitting = false;
    for (const [call, { dispatch, since, undo }] of this.#flights) {
      dispatch.abort();
      if (!dispatch.sent) undo();
      this.#audit("TOOL_CALL_FAILURE", call, { errorCode: "CANCELLED" }, since);
    }
    this.#flights.clear();
  }

  #admit(spelling: string, given: JsonObject, givenJson: string, { queue, expand }: CallOptions): Promise<Settled> {
    const { access, meter, run } = this.options;
    const { settings } = this.session.runtime;
    meter?.countCall();
    meter?.checkInput(given, givenJson);
    const decision = access.decide(spelling);
    if (!("tool" in decision)) {
      meter?.checkRate();
      meter?.checkPatterns(spelling, given, givenJson, Date.now());
      auditRefusal(this.session.trail, spelling, decision);
      return Promise.resolve({ ok: false, failure: { code: decision.code } });
    }

    const { tool } = decision;
    const parsed = (meter ?? settings).limits.assists
      ? (parseJsonStrings(tool.inputSchema, given) as JsonObject)
      : given;
    if (parsed !== given) meter?.checkInput(parsed, givenJson);
    const input = expand?.(parsed) ?? parsed;
    const json = input === given ? givenJson : JSON.stringify(input);
    const name = access.nameOf(tool);
    const { entry, recorded } = run ? recall(run.journal, { tool, name, input, json }) : {};
    const call = { tool, name, input, entry, ordinal: meter?.calls ?? 1 };
    if (!recorded) meter?.checkRate();
    meter?.checkPatterns(tool.name, input, json, recorded && entry ? entry.at : Date.now());
    if (recorded) return this.#follow(call, this.#replay(call, recorded));

    meter?.countWaitingInput(json.length);
    const allowed = !run || entry?.approval === "granted" || run.head.allowedTools.includes(name);
    const toApprove = allowed ? undefined : callToApprove(settings.approvals, tool, json);
    if (!toApprove || !entry) {
      const inSlot = (): Promise<Settled | undefined> =>
        this.#slots(async () => {
          const room = this.options.room?.();
          if (room) await room;
          meter?.countWaitingInput(-json.length);
          return this.#send(call);
        });
      return this.#follow(call, queue ? queue(inSlot) : inSlot());
    }
    if (canAsk(this.session)) {
      this.waiting.push({ call: toApprove, entry });
      // A face may make its call long after the script has gone idle.
      if (this.#underWay.size === 0) this.options.onQuiet?.();
      return never();
    }
    meter?.countWaitingInput(-json.length);
    this.session.trail("APPROVAL_UNAVAILABLE", { run: run?.key, callCount: 1, toolNames: [name] });
    run?.journal.update(entry, { failure: { code: "APPROVAL_UNAVAILABLE" } });
    return Promise.resolve({ ok: false, failure: { code: "APPROVAL_UNAVAILABLE" } });
  }

  /** Counts the call as under way until `work` ends. */
  async #follow(call: Call, work: Promise<Settled | undefined>): Promise<Settled> {
    this.#underWay.set(call, work);
    const settled = await work.catch((error: unknown) => void this.#abandon(error));
    this.#underWay.delete(call);
    if (this.#underWay.size === 0 && this.waiting.length > 0) this.options.onQuiet?.();
    return settled ?? never();
  }

  /** The host judges authorities with the arguments in hand, so a recorded answer must pass the same test. */
  async #replay(call: Call, recorded: Recorded): Promise<Settled | undefined> {
    const { tool, input } = call;
    const { scope, authInfo } = this.session.context;
    const denial = tool.metadata.authorities === undefined ? undefined : await scope.denial(tool, authInfo, input);
    if (!this.#admitting) return undefined;
    const settled: Settled =
      denial === undefined
        ? recorded
        : { ok: false, failure: failureOfError(new AuthorityDeniedError(tool.fullName, denial), tool, input) };
    this.#audit("TOOL_CALL_REPLAYED", call, settled.ok ? {} : { errorCode: settled.failure.code });
    if (settled.ok) this.options.meter?.checkResult(settled.answer.json);
    return settled;
  }

  /** Undefined when the gate closed first, or the tool asked a question. */
  async #send(call: Call): Promise<Settled | undefined> {
    const { run, questions } = this.options;
    const { tool, input, entry } = call;
    if (!this.#admitting) return undefined;
    const before = entry && { state: entry.state, approval: entry.approval };
    const record = (change: typeof before): void => entry && change && run?.journal.update(entry, change);
    const markSent = (): void => record({ state: entry?.write ? "unknown" : "unsent", approval: undefined });
    if (entry?.write && run?.stored) {
      markSent();
      const failure = await run.save().catch((error: unknown) => error);
      if (failure || !this.#admitting) record(before);
      if (failure) throw failure;
      if (!this.#admitting) return undefined;
    }
    const dispatch = new Dispatch(this.session.context, this.#dispatchOptions);
    const since = performance.now();
    this.#flights.set(call, { dispatch, since, undo: () => record(before) });
    this.#audit("TOOL_CALL_START", call, {});
    const outcome = await dispatch.send(tool, input, markSent);
    if (!this.#flights.delete(call)) return undefined;
    try {
      if (questions && "error" in outcome && outcome.error instanceof InputRequiredError) {
        record(before);
        return void questions.onAsked(outcome.error.request);
      }
      if ("result" in outcome && !outcome.result.isError) return this.#succeeded(call, outcome.result, since);
      return this.#failed(call, outcome, before?.state === "unknown" || dispatch.leavesDoubt(outcome), since);
    } finally {
      if (entry?.write) run?.saveLater();
    }
  }

  #succeeded(call: Call, result: CallToolResult, since: number): Settled {
    const { run, meter } = this.options;
    const value = valueOf(result);
    const answer = new Answer(result, value);
    if (call.entry) run?.journal.complete(call.entry, answer);
    this.#audit("TOOL_CALL_SUCCESS", call, {}, since);
    meter?.checkResult(answer.json);
    this.session.runtime.shapes?.observe(this.session.context.caller, call.tool, value);
    return { ok: true, answer };
  }

  #failed(call: Call, outcome: DispatchOutcome, inDoubt: boolean, since: number): Settled {
    const { entry, tool, input } = call;
    const failure = "result" in outcome ? failureOfResult(outcome.result) : failureOfError(outcome.error, tool, input);
    const state = entry?.write && inDoubt ? "unknown" : "failed";
    if (entry) this.options.run?.journal.update(entry, { state, failure, approval: undefined });
    this.#audit("TOOL_CALL_FAILURE", call, { errorCode: failure.code }, since);
    return { ok: false, failure, result: "result" in outcome ? outcome.result : errorResult(outcome.error) };
  }

  #abandon(error: unknown): Promise<never> {
    this.#admitting = false;
    this.options.onBreach(toBreach(error, this.session.runtime.logger));
    return never();
  }

  #audit(type: Parameters<Session["trail"]>[0], { name, ordinal }: Call, data: JsonObject, since?: number): void {
    if (this.options.meter) this.session.trail(type, { toolName: name, callDepth: ordinal, ...data }, since);
  }
}
