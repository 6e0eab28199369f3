export type EngineName = "isolated-vm" | "quickjs";

export interface SandboxOptions {
  /** `auto` prefers isolated-vm. Naming an engine that cannot load makes `createSandbox` reject. */
  readonly engine: EngineName | "auto";
  /** Scripts that run at once. */
  readonly maxActive: number;
  /** Scripts that may be parked on their requests. Default 0. */
  readonly maxWaiting?: number;
  /** Scripts that may wait for a slot, beside as many as there are free places to park. */
  readonly maxQueued: number;
  /** What most jobs will use, so that the first one already finds a warm realm. */
  readonly expected?: { readonly setup: string; readonly memoryMb: number };
}

export interface Sandbox {
  readonly engine: EngineName;
  /** Why this engine runs, as a phrase for the operator's log. */
  readonly engineReason: string;
  /** Whether {@link Bridge.requestSync} works. It needs shared memory, which a page has only if cross-origin isolated. */
  readonly canBlock: boolean;
  /** Never rejects: every failure is an outcome. */
  run(job: Job): Promise<Outcome>;
  /** Applies to jobs that have not started. */
  resize(maxActive: number, maxWaiting?: number): void;
  stats(): SandboxStats;
  /** Ends every job, and resolves once no child or worker is left. */
  close(): Promise<void>;
}

export interface SandboxStats {
  readonly active: number;
  readonly queued: number;
  /** Jobs that have started, and hold no child or worker now. */
  readonly waiting: number;
  /** Children or workers that wait for a job. */
  readonly idle: number;
  /** The process id of every child, busy or not. Empty where QuickJS runs in threads, as on Node. */
  readonly pids: readonly number[];
}

export interface Budgets {
  /** CPU time. Waiting for a reply or for a busy machine is free. */
  readonly timeoutMs: number;
  /** Wall clock, from `run()`. Waiting for a child or worker adds to it, up to as much again. A job that has been queued for half of it is refused. */
  readonly deadlineMs: number;
  readonly memoryMb: number;
  /** The most UTF-8 bytes in one payload that leaves the realm. A larger one is never buffered whole. */
  readonly maxMessageBytes: number;
}

export interface Job {
  /**
   * Source of a {@link Setup} function. It is trusted, and runs in each fresh realm, ahead of time where the pool
   * has seen it before.
   */
  readonly setup: string;
  /** Text for {@link Guest.start}. It is read again when a parked job is woken. */
  readonly data: string;
  /** The untrusted body of a sloppy-mode async function. */
  readonly code: string;
  readonly budgets: Budgets;
  readonly host: JobHost;
  readonly signal?: AbortSignal;
  /** Jobs with the same share hold at most half of the slots, and half of the places to wait. */
  readonly share?: string;
  /** For a job that another is waiting on. With no slot free it goes first, or is refused if none can be parked. */
  readonly nested?: boolean;
}

/**
 * The server's side of a job. Requests and notices arrive in the order the guest made them, and none arrives after
 * the job has ended. Their text is untrusted. Aborting {@link Job.signal} from a handler ends the job at once.
 */
export interface JobHost {
  /**
   * Answers {@link Bridge.request} and {@link Bridge.requestSync}, by calling `reply` once, now or later. The guest gets
   * replies in the order given, one at a time, and runs until it has nothing left to do between two of them.
   */
  request(op: string, payload: string, reply: (text: string) => void): void;
  notice(op: string, payload: string): void;
  /**
   * The guest has handled every reply given so far and cannot go on without another, in a blocking request too. It is
   * called within a few milliseconds of that, unless a reply comes first.
   */
  idle?(): void;
  /**
   * Whether the guest, run again with the same replies, would send the same messages. Such a job may be parked while it
   * is idle: its realm is dropped, and it runs again when a reply comes. The host sees nothing of that.
   */
  isRepeatable?(): boolean;
}

/** The modules in `realm/builtins/` that a realm can load. Each is listed in build.mjs too. */
export type Library =
  | "language"
  | "clone"
  | "encoding"
  | "url"
  | "abort"
  | "buffer"
  | "csv"
  | "digest"
  | "dom"
  | "literal"
  | "yaml";

/** Gives `owner` those exports of a library that it lacks. The library is loaded when one of them is first read. */
export type Supply = (owner: object, library: Library, ...names: string[]) => void;

/** What a setup function can do. A script reaches it only through what the setup function chooses to build. */
export interface Bridge {
  /** `onReply` runs as a task of its own, never during a blocking request. What it throws goes to {@link Guest.threw}. */
  request(op: string, payload: string, onReply: (text: string) => void): void;
  /** Blocks the realm until the reply comes. */
  requestSync(op: string, payload: string): string;
  notice(op: string, payload: string): void;
  /** Ends the job with a `finished` outcome. No `catch` or `finally` in the script can undo or outlast it. */
  finish(text: string): never;
  readonly supply: Supply;
}

/** Runs inside the realm, before any untrusted code, so it must be self-contained. */
export type Setup = (bridge: Bridge) => Guest;

export interface Guest {
  /** Called with {@link Job.data} just before the script. */
  start(data: string): void;
  /** Turn the script's value, or what it threw, into the text of the `finished` outcome. What `returned` throws goes to `threw`. */
  returned(value: unknown): string;
  threw(error: unknown): string;
}

/** In an error's `stack`, the script's frames read `script:<line>:<column>`, and line 1 is the first of `code`. */
export const SCRIPT_FILE = "script";

export type Outcome =
  | { readonly kind: "finished"; readonly text: string }
  /** The engine could not compile `code`. */
  | { readonly kind: "invalid"; readonly message: string }
  /** The script awaits something that nothing can settle. */
  | { readonly kind: "stalled" }
  | { readonly kind: "timeout" }
  | { readonly kind: "deadline" }
  | { readonly kind: "memory" }
  /** A payload passed `maxMessageBytes`. `op` is undefined for the text of the outcome. */
  | { readonly kind: "oversized"; readonly op: string | undefined }
  | { readonly kind: "aborted" }
  /** The job never started, and may be sent again. */
  | {
      readonly kind: "refused";
      readonly reason: "queue-full" | "share-full" | "overloaded" | "nested" | "closed";
      readonly retryAfterMs: number;
    }
  /** The child or worker died, or broke the protocol. */
  | { readonly kind: "crashed"; readonly message: string };
