// Writes each run's story from the stream of events. It guarantees that a write is in the history, as unknown, before
// it is sent. Everything else is gathered for a moment and stored in one step.
import { clip, messageOf } from "../data/text.js";
import type { EngineEvent, ToolCall } from "../model/events.js";
import type { HistoryStep, HistoryUpdate, RunFailure } from "../model/history.js";
import type { Logger } from "../model/logger.js";
import type { EngineRequest } from "../model/request.js";
import type { Settings } from "../model/settings.js";
import { isWrite } from "../model/tool.js";
import type { EventListener } from "./listeners.js";

const GATHER_MS = 50;
const HEARTBEAT_MS = 1000;
const ALIVE_MS = 4000;
/** A write's arguments are what an operator has to check it by. */
const MAX_CHARS = { read: 300, write: 4000, sample: 300, message: 1000 };

type CallStep = Extract<HistoryStep, { kind: "call" }>;
type NewStep = HistoryStep extends infer Step ? (Step extends unknown ? Omit<Step, "id" | "at"> : never) : never;

/** One request's part of a run. */
interface Story {
  readonly head: Pick<HistoryUpdate, "id" | "metaTool" | "caller">;
  status: HistoryUpdate["status"];
  error?: RunFailure;
  /** Set when its process is about to end without it. */
  abandoned?: boolean;
  steps: HistoryStep[];
  stepCount: number;
  /** Undefined for `invoke`, whose one result goes to the model. */
  readonly chars?: { readonly script: number; results: number };
}

export class HistoryWriter {
  readonly #open = new Map<EngineRequest, Story>();
  readonly #changed = new Set<Story>();
  readonly #calls = new WeakMap<ToolCall, CallStep>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #heartbeat: ReturnType<typeof setInterval> | undefined;
  #failing = false;

  constructor(
    private readonly options: NonNullable<Settings["history"]>,
    private readonly logger: Logger,
  ) {}

  readonly listener: EventListener = (event, request, durationMs) => {
    if (event.type === "run:start") return this.#begin(event, request);
    const story = this.#open.get(request);
    if (!story) return;
    switch (event.type) {
      case "call:start":
        return this.#beginCall(story, request, event.call);
      case "call:success":
        if (story.chars) story.chars.results += event.json?.length ?? 0;
        return this.#endCall(story, event.call, { status: "done", durationMs, sample: this.#sample(event.json) });
      case "call:failure": {
        const { effect, code = event.code, message } = event.outcome;
        const status = effect === "unknown" && isWrite(event.call.tool) ? "unknown" : "failed";
        return this.#endCall(story, event.call, {
          status,
          code: clip(code, 64),
          durationMs,
          sample: this.#sample(message),
        });
      }
      case "approval": {
        const { step, asked, toolNames } = event;
        const tools = [...new Set(toolNames)];
        return this.#add(story, request, { kind: "approval", step, asked, callCount: toolNames.length, tools });
      }
      case "run:end":
        return this.#end(event, story, request);
    }
  };

  /** Stores what has been gathered. It never throws: a history that fails stops no call. */
  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#changed.size === 0) return;
    const at = Date.now();
    const updates = [...this.#changed].map((story): HistoryUpdate => {
      const { head, status, error, abandoned } = story;
      return { ...head, at, status, error, aliveUntil: abandoned ? 0 : at + ALIVE_MS, steps: story.steps.splice(0) };
    });
    this.#changed.clear();
    try {
      this.options.store.appendHistory(updates, this.options);
      this.#failing = false;
    } catch (error) {
      if (!this.#failing) this.logger.error("The history cannot be written", { error: messageOf(error) });
      this.#failing = true;
    }
  }

  close(): void {
    clearInterval(this.#heartbeat);
    this.flush();
  }

  #begin({ metaTool, how, input }: Extract<EngineEvent, { type: "run:start" }>, request: EngineRequest): void {
    const head = { id: request.run?.id ?? request.id, metaTool, caller: request.caller.name };
    const script = how === "started" || how === "edited" ? input.script : undefined;
    const chars = metaTool === "invoke" ? undefined : { script: script?.length ?? 0, results: 0 };
    const story: Story = { head, status: "running", steps: [], stepCount: 0, chars };
    this.#open.set(request, story);
    const given = how === "started" && input.input !== undefined ? JSON.stringify(input.input) : undefined;
    this.#add(story, request, { kind: "request", how, script, input: given && clip(given, MAX_CHARS.write) });
    this.#heartbeat ??= setInterval(() => this.#beat(), HEARTBEAT_MS);
  }

  #beat(): void {
    for (const story of this.#open.values()) this.#changed.add(story);
    this.flush();
  }

  #beginCall(story: Story, request: EngineRequest, call: ToolCall): void {
    const write = isWrite(call.tool);
    const input = clip(call.json ?? JSON.stringify(call.input), write ? MAX_CHARS.write : MAX_CHARS.read);
    const step: CallStep = { ...stamp(story, request), kind: "call", tool: call.name, write, input, status: "unknown" };
    this.#calls.set(call, step);
    if (!write) return;
    this.#push(story, step);
    this.flush();
  }

  #endCall(story: Story, call: ToolCall, fields: Partial<CallStep>): void {
    const step = this.#calls.get(call);
    if (step) this.#push(story, { ...step, ...fields });
  }

  #end({ outcome, replayed }: Extract<EngineEvent, { type: "run:end" }>, story: Story, request: EngineRequest): void {
    const failure = typeof outcome === "object" && "code" in outcome ? outcome : undefined;
    const value = typeof outcome === "object" && "value" in outcome ? outcome.value : undefined;
    const status =
      typeof outcome === "string" ? outcome : !failure ? "ok" : failure.code === "CANCELLED" ? "cancelled" : "failed";
    const error = failure && { code: failure.code, message: clip(failure.message, MAX_CHARS.message) };
    Object.assign(story, status === "interrupted" ? { abandoned: true } : { status, error });
    const json: string | undefined = this.options.samples || story.chars ? JSON.stringify(value) : undefined;
    const chars = story.chars && { ...story.chars, returned: (failure?.message ?? json ?? "").length };
    const sample = this.#sample(json);
    this.#add(story, request, { kind: "end", status, error, replayed: replayed || undefined, sample, chars });
    this.#open.delete(request);
    if (this.#open.size === 0) this.#heartbeat = void clearInterval(this.#heartbeat);
    // Another process may go on with the run at once, and its part must come after this one.
    if (status !== "ok") this.flush();
  }

  #sample(text: string | undefined): string | undefined {
    return this.options.samples && text ? clip(text, MAX_CHARS.sample) : undefined;
  }

  #add(story: Story, request: EngineRequest, step: NewStep): void {
    this.#push(story, { ...stamp(story, request), ...step });
  }

  #push(story: Story, step: HistoryStep): void {
    story.steps.push(step);
    this.#changed.add(story);
    this.#timer ??= setTimeout(() => this.flush(), GATHER_MS);
  }
}

function stamp(story: Story, { id }: EngineRequest): Pick<HistoryStep, "id" | "at"> {
  return { id: `${id.slice(-8)}.${++story.stepCount}`, at: Date.now() };
}
