/** `interrupted` is a run whose process ended while it was running. */
export type RunStatus = "ok" | "failed" | "cancelled" | "paused" | "running" | "interrupted";

export interface RunFailure {
  readonly code: string;
  readonly message: string;
}

/** One thing that happened in a run. Times are in milliseconds since 1970. */
export type HistoryStep = {
  /** Unique in its run. A later step with the same id replaces this one: a write is stored before it is sent. */
  readonly id: string;
  readonly at: number;
} & (
  | {
      /** A request began the run, or went on with it. */
      readonly kind: "request";
      readonly how: "started" | "resumed" | "edited" | "answered";
      /** Left out when it is the same as before. For `invoke`, the tool's name. */
      readonly script?: string;
      /** The start of its JSON. */
      readonly input?: string;
    }
  | {
      readonly kind: "call";
      readonly tool: string;
      readonly write: boolean;
      /** The start of the arguments' JSON. */
      readonly input: string;
      readonly status: "done" | "failed" | "unknown";
      readonly code?: string;
      readonly durationMs?: number;
      /** The start of the result's JSON, or of the failure's message. */
      readonly sample?: string;
    }
  | {
      readonly kind: "approval";
      readonly step: "requested" | "unavailable" | "allow" | "allow-tool" | "decline";
      /** The MCP client's user, the app's `approvals.ask`, or the console. Undefined when there was nobody. */
      readonly asked?: "client" | "app" | "console";
      readonly callCount: number;
      readonly tools: readonly string[];
    }
  | {
      /** A request's part of the run is over. */
      readonly kind: "end";
      readonly status: RunStatus;
      readonly error?: RunFailure;
      /** Calls that the journal answered. */
      readonly replayed?: number;
      /** The start of the returned value's JSON. */
      readonly sample?: string;
      /** For a script: the characters of its text, of the results that it got, and of its value or its error. */
      readonly chars?: { readonly script: number; readonly results: number; readonly returned: number };
    }
);

/** What has happened in a run since its last update. */
export interface HistoryUpdate {
  readonly id: string;
  readonly metaTool: string;
  readonly caller: string | undefined;
  readonly at: number;
  readonly status: Exclude<RunStatus, "interrupted">;
  readonly error?: RunFailure;
  /** A run that is still `running` after this time is `interrupted`. */
  readonly aliveUntil: number;
  /** In order. A read comes once, when it has ended. */
  readonly steps: readonly HistoryStep[];
}

/** A run in the history, without its steps. Times are in milliseconds since 1970. */
export interface RunSummary {
  /** The `runId` that a model is given. */
  readonly id: string;
  /** `execute`, `query`, `invoke`, `code_execution` or `dry_run`. */
  readonly metaTool: string;
  /** As audit events name it. A stdio caller is named by its connection. */
  readonly caller?: string;
  readonly startedAt: number;
  readonly updatedAt: number;
  readonly status: RunStatus;
  readonly error?: RunFailure;
  /** Each tool that it called, once. */
  readonly tools: readonly string[];
  /** The calls that it sent, also those whose steps have been dropped. */
  readonly reads: number;
  readonly writes: number;
  readonly unknownWrites: number;
}

/** A run in the history, with all that is kept of it. */
export interface RunDetails extends RunSummary {
  /** Oldest first. */
  readonly steps: readonly HistoryStep[];
}

/** Which runs `listRuns` gives. A run must meet every field that is set. */
export interface RunFilter {
  /** Both bound `startedAt`, in milliseconds since 1970. */
  readonly since?: number;
  readonly until?: number;
  /** Any of these. Default: all. */
  readonly statuses?: readonly RunStatus[];
  /** A tool's name, in which `*` stands for any text. */
  readonly tool?: string;
  /** Text in its id, caller or error, or in a script, tool name, argument or sample that is kept. Case is ignored. */
  readonly text?: string;
  /** Only the runs that have a write whose outcome is unknown. */
  readonly unknownWrites?: boolean;
  /** The start of its id. */
  readonly idPrefix?: string;
  /** The last run of the page before. Runs that start meanwhile do not shift the next page. */
  readonly after?: Pick<RunSummary, "id" | "startedAt">;
  /** Default 50. */
  readonly limit?: number;
}

export interface HistoryLimits {
  readonly maxAgeMs: number;
  readonly maxBytes: number;
}

/** Where the history is kept. `sqliteStore` gives one. */
export interface HistoryStore {
  /**
   * Stores the updates before it returns, and throws if it cannot. From time to time it drops the runs that are too
   * old, and then, while it is too large and oldest first: reads, runs without writes, and only then other runs.
   *
   * @internal
   */
  appendHistory(updates: readonly HistoryUpdate[], limits: HistoryLimits): void;
  /** Newest first. */
  listRuns(filter?: RunFilter): Promise<RunSummary[]>;
  /** Undefined for an unknown id, and for a run that has been dropped. */
  getRun(id: string): Promise<RunDetails | undefined>;
}
