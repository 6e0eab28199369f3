// The gate's last two steps: record ahead, and send. It guarantees that a stored run's write is recorded as unknown
// before it is sent, and stays so unless its source says how it ended.
import { within } from "../data/wait.js";
import { CallResult } from "../journal/call-result.js";
import type { Journal, JournalEntry } from "../journal/journal.js";
import { failureOf } from "../model/failure.js";
import type { Budgets, Language } from "../model/profile.js";
import type { EngineRequest } from "../model/request.js";
import type { FailedOutcome } from "../model/source.js";
import type { SourceReply } from "../sources/call.js";
import { cancelledCall } from "../sources/failures.js";
import type { Call, CallReply } from "./call.js";
import { Delivery } from "./delivery.js";
import type { GateServices } from "./services.js";

/** A write that is cut off is unknown, and blocks a resume. A short wait spares that. */
const WRITE_GRACE_MS = 2000;

export interface SendOptions {
  readonly budgets: Budgets | undefined;
  readonly dialect: Language["dialect"];
  /** Sees a good result and its value as they arrive. What it throws is the call's rejection. */
  onResult(result: CallResult, value: unknown): void;
  /** Set when a tool's question can be put to the client. The call then stays due, and keeps its approval. */
  onQuestion?(question: object): void;
}

/** Where a run's calls are recorded. */
export interface Recorder {
  readonly journal: Journal;
  /** The write is not sent until this resolves, and not at all if it rejects. */
  beforeWrite?(entry: JournalEntry): Promise<void>;
  afterWrite?(): void;
}

interface Flight {
  readonly delivery: Delivery;
  readonly since: number;
  /** Whether an earlier try of this call has left it unknown. */
  readonly wasUnknown: boolean;
  /** Puts its entry back as it was before this try. */
  undo(): void;
  settled?: Promise<CallReply | undefined>;
}

/** The calls that a run has sent and that have not settled. They outlive the attempt that made them. */
export class CallsInFlight {
  /** Whether any call may have begun to take effect. */
  anySent = false;
  #sending = true;
  /** The writes that are being recorded, by the function that puts each one's entry back. */
  readonly #recording = new Map<() => void, Promise<unknown>>();
  readonly #flights = new Map<Call, Flight>();

  constructor(
    private readonly services: GateServices,
    private readonly request: EngineRequest,
    private readonly record: Recorder | undefined,
  ) {}

  /** Undefined when the call was aborted, or asked a question. Rejects if the store fails. */
  async send(call: Call, options: SendOptions): Promise<CallReply | undefined> {
    const { services, request, record } = this;
    const { entry } = call;
    const before = { state: entry?.state ?? "unsent", approval: entry?.approval };
    const undo = (): void => entry && record?.journal.update(entry, before);
    if (entry) record?.journal.update(entry, { state: entry.write ? "unknown" : "unsent", approval: undefined });
    if (entry?.write && record?.beforeWrite) {
      const recording = record.beforeWrite(entry).then(
        () => undefined,
        (error: unknown) => ({ error }),
      );
      this.#recording.set(undo, recording);
      const failure = await recording;
      // The run has been aborted meanwhile, and has put the entry back itself.
      if (!this.#recording.delete(undo)) return undefined;
      if (failure) undo();
      if (failure) throw failure.error;
    }
    if (!this.#sending) return void undo();
    const delivery = new Delivery(services, request, call, before.approval === "granted");
    const flight: Flight = { delivery, since: performance.now(), wasUnknown: before.state === "unknown", undo };
    this.#flights.set(call, flight);
    request.emit({ type: "call:start", call });
    return (flight.settled = delivery.send(options.budgets).then((reply) => this.#land(call, flight, reply, options)));
  }

  get toolNames(): string[] {
    return [...new Set([...this.#flights.keys()].map(({ name }) => name))];
  }

  /** Resolves when the writes that are being recorded have reached their tools, as they would have with no store. */
  async awaitRecording(): Promise<void> {
    if (this.#recording.size === 0) return;
    await Promise.all(this.#recording.values());
    await within(0);
  }

  /** Gives the writes among them a moment to finish. */
  async awaitWrites(signal?: AbortSignal): Promise<void> {
    const writes = [...this.#flights].filter(([{ entry }]) => entry?.write).map(([, { settled }]) => settled);
    if (writes.length > 0) await within(WRITE_GRACE_MS, Promise.allSettled(writes), signal);
  }

  /** Calls that are made from now on get no answer. */
  sendNoMore(): void {
    this.#sending = false;
  }

  /** A write among them that has begun stays unknown. */
  abort(): void {
    for (const undo of this.#recording.keys()) undo();
    this.#recording.clear();
    for (const [call, { delivery, since, undo }] of this.#flights) {
      this.#flights.delete(call);
      delivery.abort();
      this.anySent ||= delivery.sent;
      if (!delivery.sent) undo();
      const outcome = cancelledCall(call.tool.name, delivery.sent ? "unknown" : "none");
      this.request.emit({ type: "call:failure", call, code: "CANCELLED", outcome }, since);
    }
  }

  #land(call: Call, flight: Flight, reply: SourceReply, options: SendOptions): CallReply | undefined {
    const { request, record } = this;
    if (!this.#flights.delete(call)) return undefined;
    this.anySent ||= flight.delivery.sent;
    try {
      if (reply.kind === "failure") return this.#fail(call, flight, reply);
      if (reply.kind === "question") return this.#ask(call, flight, reply.question, options);
      const result = new CallResult(reply.result, reply.json);
      let value = reply.result.structuredContent;
      const json = result.json(options.dialect, (parsed) => (value = parsed));
      if (call.entry) record?.journal.complete(call.entry, result);
      request.emit({ type: "call:success", call, json }, flight.since);
      options.onResult(result, value);
      return { ok: true, tool: call.tool, result };
    } finally {
      if (call.entry?.write) record?.afterWrite?.();
    }
  }

  #ask(call: Call, flight: Flight, question: object, { onQuestion }: SendOptions): CallReply | undefined {
    const code = "INPUT_REQUIRED";
    const outcome: FailedOutcome = { kind: "failure", effect: flight.delivery.sent ? "unknown" : "none", code };
    if (!onQuestion) return { ok: false, failure: this.#fail(call, flight, outcome, { code }).failure };
    flight.undo();
    this.request.emit({ type: "call:failure", call, code, outcome }, flight.since);
    return void onQuestion(question);
  }

  #fail(call: Call, flight: Flight, outcome: FailedOutcome, failure = failureOf(outcome)): CallReply & { ok: false } {
    const { entry } = call;
    const state = entry?.write && (flight.wasUnknown || outcome.effect !== "none") ? "unknown" : "failed";
    if (entry) this.record?.journal.update(entry, { state, failure });
    this.request.emit({ type: "call:failure", call, code: failure.code, outcome }, flight.since);
    return { ok: false, failure, outcome };
  }
}
