import type { ApprovalAnswer } from "./approval.js";
import type { EngineEvent } from "./events.js";
import type { Progress } from "./source.js";

export interface Caller {
  /** Whose cache, shapes and runs these are. An anonymous HTTP caller has none, and keeps nothing between requests. */
  readonly id: string | undefined;
  /** What tools and `approvals.ask` are told. */
  readonly name: string | undefined;
  /** Whether audit events name the caller. */
  readonly signedIn: boolean;
  /** Whether it is one of several who compete for the sandbox. */
  readonly competes: boolean;
}

/** Who asks, and how they can be reached. */
export interface RequestOrigin {
  readonly caller: Caller;
  readonly signal: AbortSignal;
  /** Handed to sources and permissions as it is. */
  readonly context?: unknown;
  /** Set when a tool's call made the request, so that a script may be waiting for it. */
  readonly nested?: boolean;
  /** Whether the client can put a question to its user, and then repeat the request with the answer. */
  readonly canAskClient?: boolean;
  /** What a repeated request brings: the `state` that went out with the question, and the answer to an approval. */
  readonly reply?: { readonly state: string; readonly answer: ApprovalAnswer | undefined };
  readonly onProgress?: (progress: Progress) => void;
}

/** One call of a meta-tool. */
export interface EngineRequest extends RequestOrigin {
  readonly id: string;
  /** Set once the request holds a run. It is the same in every request of that run, and is safe to log. */
  runKey?: string;
  /** `since` is the `performance.now()` from which the event's duration counts. */
  emit(event: EngineEvent, since?: number): void;
}
