// The server's side of one script in the sandbox. Everything that arrives from the realm is untrusted: it is parsed
// and counted here, and the first limit that it passes ends the script whatever the realm reports afterwards.
import type { JobHost } from "#sandbox";
import { schemasOf } from "../catalogue/describe.js";
import { clip } from "../data/text.js";
import type { HeldCall } from "../gate/call.js";
import { BudgetMeter } from "../gate/budget-meter.js";
import { Gate } from "../gate/gate.js";
import { Sidecar } from "../gate/sidecar.js";
import { StopError, toStopError, unreadableRequest } from "../model/errors.js";
import type { EngineRequest } from "../model/request.js";
import { cancelled, type ScriptEnd } from "../model/script-end.js";
import type { OwnOperations } from "./api.js";
import { Backlog } from "./backlog.js";
import { ClockReadings } from "./clock-readings.js";
import type { CompiledScript } from "./compiled-script.js";
import { ScriptLogs } from "./logs.js";
import type { Observations } from "./observations.js";
import { ENVELOPE_BYTES, readOutcome } from "./read-outcome.js";
import { Replies } from "./replies.js";
import type { ScriptServices } from "./services.js";
import { answersAhead, startDataOf } from "./start-data.js";
import { ScriptTimers } from "./timers.js";
import { MAX_NAME_LENGTH, ToolRequests } from "./tool-requests.js";
import type { ScriptValues } from "./kept-values.js";

export interface JobResult {
  readonly end: ScriptEnd;
  readonly logs: readonly string[];
  /** Calls attempted. */
  readonly callCount: number;
  /** Calls that had not settled when the script ended. */
  readonly abandonedCalls: number;
  /** Calls whose failure the script was given. */
  readonly failedCalls: number;
  /** The tools that had not answered when the script ended. */
  readonly awaitedTools: readonly string[];
  readonly observations: Observations;
}

/** A script that can go no further by itself. `unproven` has the journal's keys of its new writes. */
export interface WaitingScript {
  readonly held: readonly HeldCall[];
  readonly unproven: readonly string[];
}

export class SandboxJob implements JobHost {
  readonly #controller = new AbortController();
  readonly #meter: BudgetMeter;
  readonly #gate: Gate;
  readonly #replies: Replies;
  readonly #logs: ScriptLogs;
  readonly #sidecar: Sidecar | undefined;
  readonly #answers: OwnOperations["answers"];
  readonly #calls: ToolRequests;
  readonly #backlog = new Backlog();
  readonly #readings = new ClockReadings();
  readonly #timers = new ScriptTimers();
  #interrupted: ScriptEnd | "held" | undefined;

  constructor(
    private readonly services: ScriptServices,
    private readonly origin: EngineRequest,
    private readonly script: CompiledScript,
  ) {
    const { api, input, profile, access, run } = script;
    const { settings, logger } = services;
    this.#meter = new BudgetMeter(profile, origin);
    this.#gate = new Gate(services, origin, {
      run,
      access,
      profile,
      meter: this.#meter,
      room: this.#backlog.room,
      onStop: (error) => this.#stop(error),
      onQuiet: () => this.#replies.review(),
    });
    const plan = run.replay?.plan;
    const onPause = plan && (() => void (plan.maySkipPause && this.#timers.skip()));
    this.#replies = new Replies(run.replay, this.#gate, this.#backlog, () => this.#interrupt("held"), onPause);
    this.#logs = new ScriptLogs(logger, run.replay?.rehearsal ? "result" : api.consoleGoesTo);
    this.#sidecar = settings.sidecar.enabled && api.usesSidecar ? new Sidecar(settings.sidecar) : undefined;
    const { answers = {}, beforeCall } = api.operations?.(input, this.#gate, access) ?? {};
    this.#answers = answers;
    this.#calls = new ToolRequests({
      gate: this.#gate,
      meter: this.#meter,
      access,
      profile,
      sidecar: this.#sidecar,
      beforeCall,
    });
  }

  async run(): Promise<JobResult | WaitingScript> {
    const { signal, caller, nested } = this.origin;
    const { sandbox, settings } = this.services;
    const { api, profile, program, run } = this.script;
    const { budgets } = profile;
    const cancel = (): void => this.#interrupt(cancelled());
    signal.addEventListener("abort", cancel);
    if (signal.aborted) cancel();
    this.#guard(() => program.references.forEach(([handle, text]) => this.#sidecar?.keep(handle, text)));
    const unblocked = sandbox.canBlock
      ? undefined
      : await answersAhead(this.script).catch((error: unknown) => void this.#stop(error));
    const data = this.#readings.addTo({ ...startDataOf(this.script), unblocked });

    const outcome = await sandbox.run({
      setup: api.setup,
      get data() {
        return data();
      },
      code: program.code,
      budgets: {
        timeoutMs: Math.min(budgets.timeoutMs, budgets.deadlineMs),
        deadlineMs: Math.max(1, budgets.deadlineMs - (run.replay?.head.spentMs ?? 0)),
        memoryMb: budgets.memoryMb,
        maxMessageBytes: Math.max(
          budgets.maxCallInputBytes + 8 * MAX_NAME_LENGTH,
          budgets.maxResultBytes + ENVELOPE_BYTES,
          65_536,
        ),
      },
      host: this,
      signal: this.#controller.signal,
      share: caller.competes && settings.sandbox.fairShare ? caller.id : undefined,
      nested,
    });
    this.#gate.close();
    this.#timers.clear();
    this.#replies.close();
    signal.removeEventListener("abort", cancel);

    if (this.#interrupted === "held")
      return { held: this.#gate.held, unproven: this.#gate.unproven.map(({ key }) => key) };
    // A call too large to be read was still attempted.
    if (outcome.kind === "oversized" && outcome.op?.startsWith("call")) this.#meter.calls++;
    return {
      end: this.#interrupted ?? readOutcome(outcome, profile, this.#calls.failures),
      logs: this.#logs.lines,
      callCount: this.#meter.calls,
      abandonedCalls: this.#gate.underWay + this.#gate.waiting,
      failedCalls: this.#calls.failures.length,
      awaitedTools: run.calls.toolNames,
      observations: this.#calls.observations,
    };
  }

  request(op: string, payload: string, reply: (text: string) => void): void {
    this.#guard(() => {
      const answer = (request: string, work: Parameters<Replies["inTurn"]>[2]): void =>
        void this.#replies.inTurn(`${op}\n${request}`, reply, work).catch((error: unknown) => this.#stop(error));
      const cut = payload.indexOf("\n");
      const [head, rest] = [payload.slice(0, cut), payload.slice(cut + 1)];
      if (Object.hasOwn(this.#answers, op)) {
        answer(payload, () => this.#answers[op]?.(payload) ?? Promise.resolve(""));
      } else if (op === "sleep") {
        answer(payload, async (recorded) => (recorded ? "" : { sleptMs: await this.#sleep(head, Number(rest) || 0) }));
      } else if (op === "load") {
        this.#count();
        this.#replies.aside(reply, this.#load(payload)).catch((error: unknown) => this.#stop(error));
      } else if (op === "call" || op === "call-raw") {
        const calling = this.#calls.call(Number(head) || undefined, rest, op === "call-raw");
        answer(rest, () => calling);
      } else if (op === "describe") {
        this.#count();
        const { access } = this.script;
        const tool = access.find(payload);
        this.#replies.atOnce(reply, tool ? JSON.stringify(schemasOf(tool, access)) : "");
      } else {
        throw unreadableRequest();
      }
    });
  }

  notice(op: string, payload: string): void {
    this.#guard(() => {
      if (op === "read") return this.#backlog.read(Number(payload) || 0);
      if (op === "peeked") return this.#stopAtPeek(Math.trunc(Number(payload)) || undefined);
      if (op === "clock") return this.#readings.add(payload);
      if (op === "wake") return this.#timers.wake(payload);
      if (op === "nulled") return void (this.#calls.observations.nulled ??= clip(payload, 300));
      this.#count();
      if (op === "store") this.#values.store(payload);
      else if (op !== "described") this.#logs.add(op, payload);
    });
  }

  idle(): void {
    this.#replies.idle();
  }

  /** When a weak reference is cleared is the engine's choice. */
  isRepeatable(): boolean {
    return this.#readings.isComplete && !this.script.input.script.includes("WeakRef");
  }

  async #sleep(id: string, ms: number): Promise<number> {
    const sleptMs = await this.#timers.sleep(id, ms);
    if (sleptMs > 0) this.script.run.replay?.plan?.notePauseEnd();
    return sleptMs;
  }

  #stopAtPeek(line: number | undefined): never {
    const plan = this.script.run.replay?.plan;
    if (plan) plan.cut = { by: "result", line };
    throw new StopError("RUN_DIVERGED", "The script read a result that a rehearsal cannot give.");
  }

  async #load(key: string): Promise<string> {
    const json = await this.#values.load(key);
    this.services.roundedNumbers.see(this.origin, json, "kept");
    return json;
  }

  get #values(): ScriptValues {
    if (!this.script.values) throw unreadableRequest();
    return this.script.values;
  }

  #count(): void {
    this.#meter.countOperation();
    // A replay runs faster than the attempt that it repeats.
    if (!this.#replies.replaying) this.#meter.checkRate();
  }

  #guard(work: () => void): void {
    if (this.#interrupted) return;
    try {
      work();
    } catch (error) {
      this.#stop(error);
    }
  }

  #stop(error: unknown): void {
    this.#interrupt({ kind: "stopped", error: toStopError(error, this.services.logger), line: this.#calls.line });
  }

  #interrupt(why: ScriptEnd | "held"): void {
    this.#interrupted ??= why;
    this.#gate.close();
    // A limit or a cancellation ends the run, and not only this attempt.
    if (why !== "held") this.script.run.calls.abort();
    this.#controller.abort();
  }
}
