import type { Realm, RealmHost } from "./realm/realm.js";
import {
  BLOCKING,
  MAX_DETAIL_LENGTH,
  MAX_OP_LENGTH,
  exceedsBytes,
  messageOf,
  type Command,
  type Ending,
  type Report,
  type Run,
} from "./protocol.js";

const WORK_STEP_MS = 2;

/** How a child or worker reaches the server. */
export interface Link {
  report(report: Report): void;
  /** Blocks until the reply to a blocking request comes. Undefined means that the job was cancelled instead. */
  awaitReply(): string | undefined;
  /** The CPU time used so far, where it can be read. */
  cpuMs?(): number;
}

/** One job inside a child or worker, the same on both engines. */
export class Execution implements RealmHost {
  readonly #run: Run;
  readonly #link: Link;
  #realm: Realm | undefined;
  #outstanding = 0;
  #replies = 0;
  readonly #startedAtCpuMs: number | undefined;
  /** Time spent in the realm. On a busy machine it is more than the time spent computing. */
  readonly #busy = { ms: 0, since: 0, reportedMs: 0 };
  #end: { readonly ending: Ending; readonly text: string } | undefined;

  constructor(run: Run, link: Link) {
    this.#run = run;
    this.#link = link;
    this.#startedAtCpuMs = link.cpuMs?.();
  }

  get ended(): boolean {
    return this.#end !== undefined;
  }

  /** `realm` is an error if it could not be prepared. */
  start(realm: Realm | Error): void {
    const { code, data, maxMessageBytes } = this.#run;
    this.#task(() => {
      if (realm instanceof Error) throw realm;
      this.#realm = realm;
      realm.start(this, code, data, maxMessageBytes);
    });
  }

  obey(command: Exclude<Command, { type: "prepare" | "run" }>): void {
    if (command.type === "probe") return this.#reportIdle();
    if (command.type === "cancel") return this.#task(() => this.end("aborted", ""));
    this.#outstanding--;
    this.#replies++;
    this.#task(() => this.#realm?.deliver(command.id, command.text));
  }

  request(id: number, op: string, text: string): string | undefined {
    if (!this.#mayLeave(op, text)) return undefined;
    if (id === BLOCKING) this.#noteWork();
    this.#link.report({ type: "request", id, op, text });
    if (id !== BLOCKING) {
      this.#outstanding++;
      return "";
    }
    const reply = this.#link.awaitReply();
    this.#busy.since = performance.now();
    this.#replies++;
    if (reply === undefined) this.end("aborted", "");
    return reply;
  }

  notice(op: string, text: string): boolean {
    if (!this.#mayLeave(op, text)) return false;
    this.#link.report({ type: "notice", op, text });
    return true;
  }

  end(ending: Ending, text: string): void {
    if (ending !== "finished") this.#end ??= { ending, text: text.slice(0, MAX_DETAIL_LENGTH) };
    else if (this.#mayLeave("", text)) this.#end = { ending, text };
  }

  #mayLeave(op: string, text: string): boolean {
    if (op.length > MAX_OP_LENGTH) this.end("crashed", `An op may have at most ${MAX_OP_LENGTH} characters`);
    else if (exceedsBytes(text, this.#run.maxMessageBytes)) this.end("oversized", op);
    return !this.ended;
  }

  /** The end is reported only once the realm has gone quiet, so that the next job never inherits a running script. */
  #task(work: () => void): void {
    this.#busy.since = performance.now();
    try {
      work();
    } catch (error) {
      this.end("crashed", messageOf(error));
    }
    if (this.#outstanding === 0) this.end("stalled", "");
    if (this.#end) return this.#link.report({ type: "end", ...this.#end });
    this.#noteWork();
    if (this.#run.reportIdle) this.#reportIdle();
  }

  /** Tells the server what a replay would cost, each time that has grown by enough to matter. */
  #noteWork(): void {
    const busy = this.#busy;
    busy.ms += performance.now() - busy.since;
    if (busy.ms < busy.reportedMs + WORK_STEP_MS) return;
    busy.ms = Math.min(busy.ms, (this.#link.cpuMs?.() ?? Infinity) - (this.#startedAtCpuMs ?? 0));
    busy.reportedMs = busy.ms;
    this.#link.report({ type: "work", ms: Math.floor(busy.ms) });
  }

  #reportIdle(): void {
    this.#link.report({ type: "idle", replies: this.#replies });
  }
}
