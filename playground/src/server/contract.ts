// What passes between the page and the server's Worker.
import type { CallToolResult, Tool } from "@modelcontextprotocol/client";
import type { AuditEvent } from "codecall";
import type { Place, Problem } from "../problem.ts";

/** The modules that an app may import, and the global through which its compiled code gets them. */
export const APP_IMPORTS = ["codecall", "codecall/host", "zod"] as const;
export const MODULES_GLOBAL = "__appImports";

export interface CompiledApp {
  readonly source: string;
  readonly code: string;
  /** The source map, as JSON. */
  readonly map: string;
}

/** What the app threw, in its author's words. */
export interface AppError {
  readonly message: string;
  /** Unset where nothing tells the line. */
  readonly place?: Place;
  /** The tool whose call it ended. */
  readonly tool?: string;
  /** Whether it was thrown for the client to read, and so may be no mistake. */
  readonly isPublic?: boolean;
}

export interface ToolReport {
  /** What a script calls it. */
  readonly name: string;
  readonly appId: string | undefined;
  readonly description: string | undefined;
  /** Why `tools/list` leaves it out, if it does. */
  readonly hidden: string | undefined;
  /** Why CodeCall may not use it, if so. */
  readonly unusable: string | undefined;
  readonly signature: string | undefined;
}

/** The part of a listed tool that a client hands to its model. */
export interface Definition {
  readonly name: string;
  readonly description: string | undefined;
  readonly inputSchema: object;
}

export interface Capabilities {
  readonly listed: readonly Tool[];
  /** The listed names of CodeCall's own tools. */
  readonly metaTools: readonly string[];
  /** Every other tool. */
  readonly tools: readonly ToolReport[];
  readonly namespaces: Readonly<Record<string, Readonly<Record<string, string>>>>;
  readonly withCodeCall: readonly Definition[];
  readonly withoutCodeCall: readonly Definition[];
}

export interface LogLine {
  readonly level: string;
  readonly text: string;
}

/** An audit event. A call that no script made has none, so the playground writes its own, and marks them `lone`. */
export type TimelineEvent = AuditEvent & { readonly lone?: true };

export interface Activity {
  /** The number of the page's request that the events belong to. It is 0 before the first. */
  readonly request: number;
  readonly events: readonly TimelineEvent[];
  readonly logs: readonly LogLine[];
  readonly errors: readonly AppError[];
}

/** How many events, log lines and errors are kept of one call. */
export const MAX_ACTIVITY = 600;

export interface Question {
  readonly message: string;
  readonly schema: { readonly properties?: Readonly<Record<string, object>> };
}

export type Answer =
  | { readonly action: "accept"; readonly content: Record<string, string | number | boolean | string[]> }
  | { readonly action: "decline" | "cancel" };

export interface PageListener {
  activity(activity: Activity): void;
  capabilities(capabilities: Capabilities): void;
  ask(question: Question): Promise<Answer>;
  crashed(error: AppError): void;
}

export interface WorkerHost {
  /** Runs a module in a Worker whose messages pass through `port`. At its end, gives the error that ended it, if any. */
  run(id: number, url: string, port: MessagePort): Promise<string | undefined>;
  stop(id: number): void;
}

export interface ServerApi {
  ping(): void;
  /** Gives what the app threw, if it did not start. */
  start(app: CompiledApp, page: PageListener, workers: WorkerHost): Promise<AppError | undefined>;
  call(request: number, name: string, args: Record<string, unknown>): Promise<CallToolResult>;
  cancel(): void;
  check(script: string): Promise<Problem[]>;
}
