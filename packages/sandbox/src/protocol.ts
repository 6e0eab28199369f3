import type { Outcome } from "./contract.js";

/** What makes one prepared realm as good as another. */
export interface RealmSpec {
  readonly setup: string;
  readonly memoryMb: number;
}

export interface Run {
  readonly type: "run";
  readonly code: string;
  readonly data: string;
  readonly timeoutMs: number;
  readonly maxMessageBytes: number;
  /** Whether to report each time the guest goes idle, without waiting for a probe. */
  readonly reportIdle: boolean;
}

export interface Reply {
  readonly type: "reply";
  readonly id: number;
  readonly text: string;
}

/** From the server to a child or worker. After each job it prepares a realm like the last one, unasked. */
export type Command =
  | ({ readonly type: "prepare" } & RealmSpec)
  | Run
  | Reply
  /** Asks for an `idle` report once the guest has handled everything before this. */
  | { readonly type: "probe" }
  | { readonly type: "cancel" };

/** How a job can end inside a child or worker, which then goes on to take another. */
export const ENDINGS = ["finished", "invalid", "stalled", "memory", "oversized", "aborted", "crashed"] as const;
export type Ending = (typeof ENDINGS)[number];

/** From a guest to its job's host. */
export type Message =
  | { readonly type: "request"; readonly id: number; readonly op: string; readonly text: string }
  | { readonly type: "notice"; readonly op: string; readonly text: string };

/** From a child or worker to the server. */
export type Report =
  | { readonly type: "ready" }
  | Message
  /** The job has computed for this long in all. */
  | { readonly type: "work"; readonly ms: number }
  | { readonly type: "idle"; readonly replies: number }
  /** `worn` asks not to be used again. */
  | { readonly type: "end"; readonly ending: Ending; readonly text: string; readonly worn?: boolean };

/** The id of a blocking request. Other requests count up from 1. */
export const BLOCKING = 0;
export const MAX_OP_LENGTH = 256;
/** The longest text of an ending other than `finished`. */
export const MAX_DETAIL_LENGTH = 1000;

/** The server's handle on one child or worker. */
export interface Executor {
  readonly pid?: number;
  send(...commands: Command[]): void;
  /**
   * Present where the server must enforce the CPU budget itself. Reads the CPU time used so far, or gives undefined
   * where the platform cannot tell.
   */
  cpuMs?(): number | Promise<number> | undefined;
  /** Leads to {@link ExecutorListener.exit}, and keeps the process alive until then. */
  kill(): void;
}

export interface ExecutorListener {
  report(report: Report): void;
  /** Called once, when the child or worker is gone, with what that means for its job. */
  exit(outcome: Outcome): void;
}

export interface Engine {
  /** How many children or workers are worth starting at the same time. */
  readonly parallelism: number;
  spawn(listener: ExecutorListener): Executor;
}

export function exceedsBytes(text: string, maxBytes: number): boolean {
  if (text.length * 3 <= maxBytes) return false;
  return text.length > maxBytes || new TextEncoder().encode(text).length > maxBytes;
}

/** Whether UTF-8 can hold the text, which it cannot if there is a lone surrogate. */
export function isWellFormed(text: string): boolean {
  // Every supported runtime has the method, but the ES2023 types do not.
  return (text as unknown as { isWellFormed(): boolean }).isWellFormed();
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
