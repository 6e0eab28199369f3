// What passes between the page and the server's Worker.
import type { CallToolResult, Tool } from "@modelcontextprotocol/client";
import type { AuditEvent } from "codecall";
import type { Problem } from "../problem.ts";

/** The modules that an app may import, and the global through which its compiled code gets them. */
export const APP_IMPORTS = ["codecall", "codecall/host", "zod"] as const;
export const MODULES_GLOBAL = "__appImports";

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

export interface Activity {
  readonly events: readonly AuditEvent[];
  readonly logs: readonly LogLine[];
}

/** How many events, and how many log lines, are kept of one call. */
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
  crashed(message: string): void;
}

export interface ServerApi {
  ping(): void;
  /** Rejects with what the app threw. */
  start(code: string, page: PageListener): Promise<void>;
  call(name: string, args: Record<string, unknown>): Promise<CallToolResult>;
  cancel(): void;
  check(script: string): Promise<Problem[]>;
}
