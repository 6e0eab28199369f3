// Brings a server's question to the user whose call it belongs to. In the old era a question need not name its call.
// Guarantees: where it could belong to the call of another caller, it is put to nobody.
import { AsyncLocalStorage } from "node:async_hooks";
import { failed, type User } from "#core/sources";
import { isRecord } from "#schema";
import { RELATED_TASK_META_KEY, type ElicitRequestParams, type ElicitResult } from "@modelcontextprotocol/client";
import type { CallOutcome } from "codecall/core";
import { isAbandoned } from "./watchdog.js";

export const CANNOT_WAIT =
  "asks the user for input, which a script cannot wait for. Invoke it by itself, from a client that can ask its user.";
const MUST_OPEN = "needs the user to open";
const UNKNOWN_ASKER =
  "asks the user for input, but its server is busy with another caller's call and does not say whose question this is. Invoke it again later.";

export class Unanswered extends Error {}

/** One call, as far as its questions go. */
export class Asker {
  taskId: string | undefined;
  open = 0;
  /** Why a question that may be this call's was not put, as a phrase that follows the tool's name. */
  refusal: { readonly why: string; readonly isSurelyOwn: boolean } | undefined;

  constructor(
    readonly server: string,
    readonly user: User | undefined,
  ) {}

  /** Why the question cannot be put to this call's user, if so. */
  obstacleTo(question: ElicitRequestParams): string | undefined {
    if (this.user?.modes.includes(question.mode ?? "form")) return undefined;
    return question.mode === "url" ? needsVisits([question]) : CANNOT_WAIT;
  }

  async ask(question: ElicitRequestParams, signal: AbortSignal): Promise<ElicitResult> {
    const why = this.obstacleTo(question);
    if (why !== undefined || !this.user) throw refuse([this], why ?? CANNOT_WAIT);
    const { _meta, task: _, ...rest } = question;
    this.open++;
    try {
      // The client shows it as ours, and its user should know who will get the answer.
      const message = `The server "${this.server}" asks: ${question.message}`;
      return (await this.user.ask({ ...rest, message }, signal)) as ElicitResult;
    } catch (cause) {
      throw new Unanswered("The user gave no answer.", { cause });
    } finally {
      this.open--;
    }
  }
}

/** Over HTTP a question arrives on its call's own stream, which is read in the call's async context. */
const streamOf = new AsyncLocalStorage<Asker>();

/** The calls on one connection that may ask something. */
export class Questions {
  readonly #calls = new Set<Asker>();
  /** Until when a call that a user has left may still be running, by that user's id. */
  readonly #abandoned = new Map<string | undefined, number>();

  constructor(private readonly callTimeoutMs: number) {}

  /** `send` never rejects. A tool that goes on without its answer and succeeds has done its work, and that stands. */
  async during(asker: Asker, tool: string, hasStream: boolean, send: () => Promise<CallOutcome>): Promise<CallOutcome> {
    const deadline = performance.now() + this.callTimeoutMs;
    this.#calls.add(asker);
    const outcome = await (hasStream && asker.user?.modes.length ? streamOf.run(asker, send) : send());
    this.#calls.delete(asker);
    if (isAbandoned(outcome)) {
      const id = asker.user?.id;
      this.#forgetEnded();
      this.#abandoned.set(id, Math.max(deadline, this.#abandoned.get(id) ?? 0));
      return outcome;
    }
    const { refusal } = asker;
    if (outcome.kind !== "failure" || !refusal) return outcome;
    if (!refusal.isSurelyOwn && !outcome.message?.includes(refusal.why)) return outcome;
    const code = refusal.why.startsWith(MUST_OPEN) ? "URL_REQUIRED" : "INPUT_REQUIRED";
    return failed("unknown", code, `Tool "${tool}" ${refusal.why}`);
  }

  /** For a question that comes as a request of the server's. */
  async put(question: ElicitRequestParams, signal: AbortSignal): Promise<ElicitResult> {
    const calls = [...this.#calls];
    const task = question._meta?.[RELATED_TASK_META_KEY];
    const own = isRecord(task) ? calls.find(({ taskId }) => taskId === task.taskId) : streamOf.getStore();
    if (own && this.#calls.has(own)) return own.ask(question, signal);
    const [first] = calls;
    if (!first || isRecord(task)) throw new Error("No call is under way whose user could be asked.");

    const able = calls.filter((call) => call.obstacleTo(question) === undefined).sort((a, b) => a.open - b.open);
    this.#forgetEnded();
    const users = [...calls.map(({ user }) => user?.id), ...this.#abandoned.keys()];
    const isOneUser = users.length === 1 || users.every((id) => id !== undefined && id === users[0]);
    if (isOneUser && able[0]) return able[0].ask(question, signal);
    // An address may be for its own user's eyes alone.
    if (isOneUser) throw refuse(calls, first.obstacleTo(question) ?? CANNOT_WAIT);
    throw refuse(calls, able.length > 0 || question.mode === "url" ? UNKNOWN_ASKER : CANNOT_WAIT);
  }

  #forgetEnded(): void {
    for (const [id, until] of this.#abandoned) if (until < performance.now()) this.#abandoned.delete(id);
  }
}

function refuse(calls: readonly Asker[], why: string): Error {
  for (const call of calls) call.refusal = { why, isSurelyOwn: calls.length === 1 };
  return new Unanswered(`This tool ${why}`);
}

/** A phrase that follows the tool's name. The addresses come first, so that no length limit cuts them off. */
export function needsVisits(pages: readonly { url: string; message?: unknown }[]): string {
  const said = pages.flatMap(({ message }) => (typeof message === "string" ? message : [])).join(" ");
  const urls = pages.map(({ url }) => url).join(" and ");
  return `${MUST_OPEN} ${urls} first. Show them the address, and call it again when they are done. ${said}`.trim();
}
