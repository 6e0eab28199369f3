import type { CompileOptions, Verdict } from "./contract.js";

export interface Request {
  readonly text: string;
  readonly options: CompileOptions;
}

/** A worker says `ready` once it has loaded, and then answers each request with its verdict. */
export type Reply = "ready" | Verdict;

export interface ThreadListener {
  reply(reply: Reply): void;
  /** The worker could not start, or has died. */
  failed(reason: string): void;
}

/** A worker that compiles. It never keeps the process alive by itself. */
export interface Thread {
  send(request: Request): void;
  kill(): Promise<void>;
}
