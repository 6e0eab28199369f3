// The server's side of one script in the sandbox. Everything that arrives from the realm is untrusted: it is parsed
// and counted here, and the first limit that it passes ends the script whatever the realm reports afterwards.
import type { Program } from "#agentscript";
import type { JobHost } from "#sandbox";
import { definitionsOf, schemasOf } from "../catalogue/describe.js";
import { isRecord, tryParse } from "../data/json.js";
import { clip } from "../data/text.js";
import type { HeldCall } from "../gate/approval.js";
import { BudgetMeter } from "../gate/budget-meter.js";
import { Gate } from "../gate/gate.js";
import type { Run } from "../gate/run.js";
import { Sidecar } from "../gate/sidecar.js";
import type { StartData } from "../guest/runtime.js";
import type { FailureReply } from "../guest/tools.js";
import type { RunInput } from "../journal/run-record.js";
import { StopError, toStopError, unreadableRequest } from "../model/errors.js";
import { toolErrorOf } from "../model/failure.js";
import type { Profile } from "../model/profile.js";
import type { EngineRequest } from "../model/request.js";
import { cancelled, type ScriptEnd } from "../model/script-end.js";
import type { Access } from "../policy/access.js";
import type { ScriptApi } from "./api.js";
import { Backlog } from "./backlog.js";
import { ScriptLogs } from "./logs.js";
import { Observations } from "./observations.js";
import { ENVELOPE_BYTES, readOutcome, type FailedCall } from "./read-outcome.js";
import { Replies } from "./replies.js";
import type { ScriptServices } from "./services.js";
import { ScriptTimers } from "./timers.js";

export interface CompiledScript {
  readonly api: ScriptApi;
  readonly input: RunInput;
  readonly profile: Profile;
  readonly program: Program;
  readonly access: Access;
  readonly namespaces: StartData["namespaces"];
  readonly run: Run;
}

export interface JobResult {
  readonly end: ScriptEnd;
  readonly logs: readonly string[];
  /** Calls attempted. */
  readonly callCount: number;
  /** Calls that had not settled when the script ended. */
  readonly abandonedCalls: number;
  /** Calls whose failure the script was given. */
  readonly failedCalls: number;
  readonly observations: Observations;
}

/** A script that can go no further by itself. `unproven` has the journal's keys of its new writes. */
export interface WaitingScript {
  readonly held: readonly HeldCall[];
  readonly unproven: readonly string[];
}

const MAX_NAME_LENGTH = 1000;

export class SandboxJob implements JobHost {
  readonly #controller = new AbortController();
  readonly #meter: BudgetMeter;
  readonly #gate: Gate;
  readonly #replies: Replies;
  readonly #logs: ScriptLogs;
  readonly #sidecar: Sidecar | undefined;
  readonly #operations: Record<string, (payload: string) => Promise<string>>;
  readonly #backlog = new Backlog();
  readonly #timers = new ScriptTimers();
  readonly #failures: FailedCall[] = [];
  readonly #observations = new Observations();
  #interrupted: ScriptEnd | "held" | undefined;
  /** The line of the call that is being admitted. */
  #line: number | undefined;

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
      features: profile.features,
      meter: this.#meter,
      room: this.#backlog.room,
      onStop: (error) => this.#stop(error),
      onQuiet: () => this.#replies.review(),
    });
    this.#replies = new Replies(run.replay, this.#gate, this.#backlog, () => this.#interrupt("held"));
    this.#logs = new ScriptLogs(logger, run.replay?.rehearsal ? "result" : api.consoleGoesTo);
    this.#sidecar = settings.sidecar.enabled && api.hasToolGlobals ? new Sidecar(settings.sidecar) : undefined;
    this.#operations = api.operations?.(input, this.#gate) ?? {};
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

    const outcome = await sandbox.run({
      setup: api.setup,
      data: JSON.stringify(this.#startData()),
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
      end: this.#interrupted ?? readOutcome(outcome, profile, this.#failures),
      logs: this.#logs.lines,
      callCount: this.#meter.calls,
      abandonedCalls: this.#gate.underWay + this.#gate.waiting,
      failedCalls: this.#failures.length,
      observations: this.#observations,
    };
  }

  request(op: string, payload: string, reply: (text: string) => void): void {
    this.#guard(() => {
      const answer = (request: string, work: (recorded: boolean) => Promise<string>): void =>
        void this.#replies.inTurn(`${op}\n${request}`, reply, work).catch((error: unknown) => this.#stop(error));
      const cut = payload.indexOf("\n");
      const [head, rest] = [payload.slice(0, cut), payload.slice(cut + 1)];
      if (Object.hasOwn(this.#operations, op)) {
        answer(payload, () => this.#operations[op]?.(payload) ?? Promise.resolve(""));
      } else if (op === "sleep") {
        answer(payload, async (recorded) =>
          recorded ? "" : this.#timers.sleep(head, Number(rest) || 0).then(() => ""),
        );
      } else if (!this.script.api.hasToolGlobals) {
        throw unreadableRequest();
      } else if (op === "call" || op === "call-raw") {
        const calling = this.#call(Number(head) || undefined, rest, op === "call-raw");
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
      if (op === "peeked")
        throw new StopError("RUN_DIVERGED", "The script read a result that a rehearsal cannot give.");
      if (op === "wake") return this.#timers.wake(payload);
      this.#count();
      if (op !== "described") this.#logs.add(op, payload);
    });
  }

  idle(): void {
    this.#replies.idle();
  }

  /** Admits the call before it returns, so that a limit ends the script ahead of its next request. */
  #call(line: number | undefined, request: string, raw: boolean): Promise<string> {
    const cut = request.indexOf("\n");
    const json = request.slice(cut + 1);
    const [spelling, input] = [tryParse(request.slice(0, cut)), tryParse(json)];
    if (typeof spelling !== "string" || !isRecord(input)) throw unreadableRequest();
    const name = clip(spelling, MAX_NAME_LENGTH);
    this.#line = line;
    const replying = this.#gate.call(name, input, json, { expand: this.#sidecar?.expand });
    this.#line = undefined;
    return replying.then((reply) => {
      const { features } = this.script.profile;
      if (!reply.ok) {
        const error = toolErrorOf(reply.failure, name, features.toolErrors);
        return `!${JSON.stringify({ failure: this.#failures.push({ error, line }) - 1, error } satisfies FailureReply)}`;
      }
      if (reply.unreadable) return "?";
      const text = raw ? reply.result.raw : reply.result.json;
      if (raw) this.#meter.checkResult(text);
      const tool = features.diagnostics ? this.script.access.find(name) : undefined;
      if (tool) this.#observations.input(name, tool, input);
      if (tool) this.#observations.result(name, text);
      return this.#sidecar?.lift(text) ?? text;
    });
  }

  #count(): void {
    this.#meter.countOperation();
    // A replay runs faster than the attempt that it repeats.
    if (!this.#replies.replaying) this.#meter.checkRate();
  }

  #startData(): StartData {
    const { access, profile, namespaces, run, input } = this.script;
    const { budgets, language, features } = profile;
    // JSON turns `Infinity` into the `null` that the realm reads as no limit.
    return {
      values: {
        rules: features.values,
        maxDepth: budgets.maxSanitizeDepth,
        maxProperties: budgets.maxSanitizeProperties,
        maxChars: budgets.maxResultBytes,
      },
      tracksLines: features.diagnostics,
      realErrors: features.toolErrors !== "generic",
      looseInput: language.dialect === "javascript",
      maxParallelItems: budgets.maxParallelItems,
      namespaces,
      replay: run.replay && { seed: run.replay.head.seed, now: run.replay.head.startedAt },
      unblocked: this.services.sandbox.canBlock ? undefined : { tools: definitionsOf(access) },
      input: input.input,
    };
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
    this.#interrupt({ kind: "stopped", error: toStopError(error, this.services.logger), line: this.#line });
  }

  #interrupt(why: ScriptEnd | "held"): void {
    this.#interrupted ??= why;
    this.#gate.close();
    // A limit or a cancellation ends the run, and not only this attempt.
    if (why !== "held") this.script.run.calls.abort();
    this.#controller.abort();
  }
}
