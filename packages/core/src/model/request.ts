import type { SdkCall } from "./agent-sdk.js";
import type { ApprovalAnswer } from "./approval.js";
import type { EngineEvent } from "./events.js";
import type { Progress } from "./source.js";

export interface Caller {
  /** Whose cache, shapes and runs these are. An anonymous HTTP caller has none, and keeps nothing between requests. */
  readonly id: string | undefined;
  /** Whose runs these are. It may outlast `id`, which can be that of one connection. */
  readonly runOwner: string | undefined;
  /** What tools and `approvals.ask` are told. */
  readonly name: string | undefined;
  /** Whether audit events name the caller. */
  readonly signedIn: boolean;
  /** Whether it is one of several who compete for the sandbox. */
  readonly competes: boolean;
}

export interface FormReply {
  readonly answer: ApprovalAnswer;
  /** Set when the form was closed without a choice. `answer` is then `decline`. */
  readonly dismissed: boolean;
}

/** Who asks, and how they can be reached. */
export interface RequestOrigin {
  readonly caller: Caller;
  readonly signal: AbortSignal;
  /** Aborts when no reply can reach the client any more, though it has not cancelled. */
  readonly disconnected?: AbortSignal;
  /** Handed to sources and permissions as it is. */
  readonly context?: unknown;
  /** Set by the adapter of an agent SDK. */
  readonly sdk?: SdkCall;
  /** Whether that SDK can put a question to a person, once the model has brought it a ticket. */
  readonly takesTickets?: boolean;
  /** Set when a tool's call made the request, so that a script may be waiting for it. */
  readonly nested?: boolean;
  /** Set for a query, and for a request that one of its tools makes. It can call read-only tools alone. */
  readOnly?: boolean;
  /** Whether the client can put a question to its user, and then repeat the request with the answer. */
  readonly canAskClient?: boolean;
  /** What a repeated request brings: the `state` that went out with the question, and the answer to an approval. */
  readonly reply?: { readonly state: string } & Partial<FormReply>;
  /** Set where the question can be put while the request goes on. Undefined when the client gives no answer. */
  readonly askClient?: (message: string, signal: AbortSignal) => Promise<FormReply | undefined>;
  readonly onProgress?: (progress: Progress) => void;
}

/** One call of a meta-tool. */
export interface EngineRequest extends RequestOrigin {
  readonly id: string;
  /** A run that may go into the background replaces it with a signal of its own. */
  signal: AbortSignal;
  /** Set once the request holds a run. Both are the same in every request of that run. Only `key` is safe to log. */
  run?: { readonly id: string; readonly key: string };
  /** Set when the client has been answered, and the run goes on without it. */
  detached?: boolean;
  /** `since` is the `performance.now()` from which the event's duration counts. */
  emit(event: EngineEvent, since?: number): void;
}

/** Whether the request's reply will reach nobody. */
export function isUnheard({ signal, disconnected }: RequestOrigin): boolean {
  return signal.aborted || disconnected?.aborted === true;
}
