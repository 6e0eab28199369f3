// The server's side of one script in the sandbox. Everything that arrives from the realm is untrusted: it is parsed
// and counted here, and the first breach ends the script whatever the realm reports afterwards.
import type { Program } from "#agentscript";
import type { JobHost } from "#sandbox";
import { definitionsOf, schemasOf } from "../catalogue/describe.js";
import { toBreach, unreadableRequest } from "../gate/breach.js";
import { toolErrorOf } from "../gate/failure.js";
import { Gate } from "../gate/gate.js";
import { Meter } from "../gate/meter.js";
import { Sidecar } from "../gate/sidecar.js";
import type { StartData } from "../guest/kit.js";
import type { FailureReply } from "../guest/tools.js";
import { isRecord, tryParse } from "../json.js";
import type { Limits } from "../options/presets.js";
import type { Access } from "../policy/access.js";
import type { WaitingCall } from "../runs/approvals.js";
import type { Session } from "../runs/conduct.js";
import type { Run, RunRequest } from "../runs/run.js";
import { clip } from "../text.js";
import { Backlog } from "./backlog.js";
import { ENVELOPE_BYTES, cancelled, endingOf, type Ending, type FailedCall } from "./ending.js";
import type { Face } from "./face.js";
import { ScriptLogs } from "./logs.js";
import { Observations } from "./observations.js";
import type { ProgressRelay } from "./progress.js";
import { Replies } from "./replies.js";
import { ScriptTimers } from "./timers.js";

export interface Script {
  readonly face: Face;
  readonly request: RunRequest;
  readonly limits: Limits;
  readonly program: Program;
  readonly access: Access;
  readonly namespaces: StartData["namespaces"];
  readonly run: Run | undefined;
  readonly onProgress: ProgressRelay;
}

/** What is known of a script once it has ended. */
export interface Report {
  readonly ending: Ending;
  readonly logs: readonly string[];
  /** Calls attempted. */
  readonly calls: number;
  /** Calls that had not settled when the script ended. */
  readonly abandoned: number;
  /** Calls whose failure the script was given. */
  readonly failed: number;
  readonly observations: Observations;
}

/** A write that is cut off is unknown, and blocks a resume. When the script or its child failed, a short wait spares that. */
const DRAIN_MS = 2000;
const MAX_NAME_LENGTH = 1000;

export class Execution implements JobHost {
  readonly #controller = new AbortController();
  readonly #meter: Meter;
  readonly #gate: Gate;
  readonly #replies: Replies;
  readonly #logs: ScriptLogs;
  readonly #sidecar: Sidecar | undefined;
  readonly #operations: Record<string, (payload: string) => Promise<string>>;
  readonly #backlog = new Backlog();
  readonly #timers = new ScriptTimers();
  readonly #failures: FailedCall[] = [];
  readonly #observations = new Observations();
  #interrupted: Ending | "parked" | undefined;
  /** The line of the call that is being admitted. */
  #line: number | undefined;

  constructor(
    private readonly session: Session,
    private readonly script: Script,
  ) {
    const { face, limits, access, run, onProgress } = script;
    const { settings, logger } = session.runtime;
    this.#meter = new Meter(limits, session.trail);
    this.#gate = new Gate(session, {
      access,
      run,
      meter: this.#meter,
      onProgress,
      room: this.#backlog.room,
      onBreach: (breach) => this.#stop(breach),
      onQuiet: () => this.#replies.review(),
    });
    this.#replies = new Replies(run, this.#gate, this.#backlog, () => this.#interrupt("parked"));
    this.#logs = new ScriptLogs(logger, face.consoleGoesTo);
    this.#sidecar = settings.sidecar.enabled && face.hasToolGlobals ? new Sidecar(settings.sidecar) : undefined;
    this.#operations = face.operations?.(script.request, this.#gate) ?? {};
  }

  async run(): Promise<Report | { readonly waiting: readonly WaitingCall[] }> {
    const { context, runtime } = this.session;
    const { face, limits, program, run } = this.script;
    const cancel = (): void => this.#interrupt(cancelled());
    context.signal.addEventListener("abort", cancel);
    if (context.signal.aborted) cancel();
    this.#guard(() => program.references.forEach(([handle, text]) => this.#sidecar?.keep(handle, text)));

    const deadlineMs = Math.max(1, limits.deadlineMs - (run?.head.spentMs ?? 0));
    const outcome = await runtime.sandbox.run({
      setup: face.setup,
      data: JSON.stringify(this.#startData()),
      code: program.code,
      budgets: {
        timeoutMs: Math.min(limits.timeoutMs, limits.deadlineMs),
        deadlineMs,
        memoryMb: limits.memoryMb,
        maxMessageBytes: Math.max(
          limits.maxCallInputBytes + 8 * MAX_NAME_LENGTH,
          limits.maxResultBytes + ENVELOPE_BYTES,
          65_536,
        ),
      },
      host: this,
      signal: this.#controller.signal,
      share: context.signedIn && context.transport === "http" && !runtime.hasOneCaller ? context.caller : undefined,
      nested: context.parents.length > 0,
    });

    // A call too large to be read was still attempted.
    if (outcome.kind === "oversized" && outcome.op?.startsWith("call")) this.#meter.calls++;
    const ending = this.#interrupted ?? endingOf(outcome, limits, this.#failures);
    const abandoned = this.#gate.underWay + this.#gate.waiting.length;
    this.#timers.clear();
    this.#replies.close();
    const failed = ending !== "parked" && (ending.kind === "tool" || ending.kind === "threw");
    if (run && (failed || outcome.kind === "crashed")) await this.#gate.drain(DRAIN_MS);
    this.#gate.close();
    context.signal.removeEventListener("abort", cancel);
    if (ending === "parked") return { waiting: this.#gate.waiting };
    return {
      ending,
      logs: this.#logs.lines,
      calls: this.#meter.calls,
      abandoned,
      failed: this.#failures.length,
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
      } else if (!this.script.face.hasToolGlobals) {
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
      if (op === "wake") return this.#timers.wake(payload);
      this.#count();
      if (op !== "described") this.#logs.add(op, payload);
    });
  }

  idle(): void {
    this.#replies.idle();
  }

  /** Admits the call before it returns, so that a breach ends the script ahead of its next request. */
  #call(line: number | undefined, request: string, raw: boolean): Promise<string> {
    const cut = request.indexOf("\n");
    const json = request.slice(cut + 1);
    const [spelling, input] = [tryParse(request.slice(0, cut)), tryParse(json)];
    if (typeof spelling !== "string" || !isRecord(input)) throw unreadableRequest();
    const name = clip(spelling, MAX_NAME_LENGTH);
    this.#line = line;
    const settling = this.#gate.call(name, input, json, { expand: this.#sidecar?.expand });
    this.#line = undefined;
    return settling.then((settled) => {
      const { limits } = this.script;
      if (!settled.ok) {
        const error = toolErrorOf(settled.failure, name, limits.toolErrors);
        return `!${JSON.stringify({ failure: this.#failures.push({ error, line }) - 1, error } satisfies FailureReply)}`;
      }
      const text = raw ? settled.answer.raw : settled.answer.json;
      if (raw) this.#meter.checkResult(text);
      const tool = limits.diagnostics ? this.script.access.find(name) : undefined;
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
    const { access, limits, namespaces, run, request } = this.script;
    // JSON turns `Infinity` into the `null` that the realm reads as no limit.
    return {
      values: {
        rules: limits.values,
        maxDepth: limits.maxSanitizeDepth,
        maxProperties: limits.maxSanitizeProperties,
        maxChars: limits.maxResultBytes,
      },
      tracksLines: limits.diagnostics,
      realErrors: limits.toolErrors !== "generic",
      looseInput: limits.dialect === "javascript",
      maxParallelItems: limits.maxParallelItems,
      namespaces,
      replay: run && { seed: run.head.seed, now: run.head.startedAt },
      unblocked: this.session.runtime.sandbox.canBlock ? undefined : { tools: definitionsOf(access) },
      input: request.input,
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
    this.#interrupt({ kind: "stopped", breach: toBreach(error, this.session.runtime.logger), line: this.#line });
  }

  #interrupt(why: Ending | "parked"): void {
    this.#interrupted ??= why;
    this.#gate.close();
    this.#controller.abort();
  }
}
