import type { Command, Report } from "../protocol.js";

/** What every instance is made from. */
export interface Build {
  readonly wasm: WebAssembly.Module;
  /** QuickJS's own stack limit, which must be reached before the thread's. */
  readonly stackBytes: number;
}

export interface Init extends Build {
  readonly type: "init";
  /** Absent on a page that is not cross-origin isolated. */
  readonly mailbox: SharedArrayBuffer | undefined;
}

export type ToWorker = Init | Command;

export type FromWorker =
  | Report
  /** Where the system shows this thread's CPU time. */
  | { readonly type: "clock"; readonly path: string }
  /** The worker blocks until the mailbox holds the next part of a reply. */
  | { readonly type: "more" }
  /** The worker has sent a lot, and blocks until the server has caught up. */
  | { readonly type: "flush" };
