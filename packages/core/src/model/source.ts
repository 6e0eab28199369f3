import type { SpanContext } from "@opentelemetry/api";
import type { SdkCall } from "./agent-sdk.js";
import type { Logger } from "./logger.js";
import type { Tool, ToolResult } from "./tool.js";

/** Where tools come from. Policy, budgets, approvals and the journal are CodeCall's; a source only lists and calls. */
export interface Source {
  /** Runs first, and not again until `close` has. A rejection stops the start. Call `toolsChanged` after each later change. */
  start?(context: SourceContext): void | Promise<void>;
  /** A tool that has not changed should stay the same object, which keeps its place in the search index. */
  tools(): readonly Tool[];
  /**
   * Resolves when its tools are known, or it has waited long enough for them. With `appId`, the caller needs that
   * app's alone. Never rejects.
   */
  ready?(appId?: string): Promise<void>;
  /** Its apps that cannot take calls now. Search and failed calls tell the model of them. */
  outages?(): readonly Outage[];
  /**
   * What a model should know about its tools. It becomes part of `CodeCall.instructions`, and comes with the first of
   * its tools that a caller finds or describes.
   */
  readonly instructions?: string;
  /** For a source whose apps each have their own: what comes with this tool, in place of `instructions`. */
  instructionsFor?(tool: Tool): string | undefined;
  /**
   * What the tool will make of these arguments, for whoever is to approve the call. It must have no effect. Without it,
   * the defaults of the tool's `inputSchema` are filled in, and the call is taken for valid.
   */
  checkInput?(tool: Tool, input: Record<string, unknown>, request: CheckContext): InputCheck | Promise<InputCheck>;
  /** Makes one call, once. If it rejects, the call may have taken effect. */
  call(tool: Tool, input: Record<string, unknown>, context: SourceCallContext): Promise<CallOutcome>;
  /** @internal Set when a call may ask its `user` something while it goes on. */
  readonly asksUser?: boolean;
  /** Also runs after a start that failed. */
  close?(): void | Promise<void>;
}

/** The arguments as the tool will get them, or the failure that the call would have. Undefined says neither. */
export type InputCheck =
  | {
      readonly input: Record<string, unknown>;
      /** @internal Set when a tool whose approval `depends` lets this call go. */
      readonly needsNobody?: boolean;
    }
  | FailedOutcome
  | undefined;

export interface CheckContext extends Pick<ToolCallContext, "context" | "signal"> {
  /** @internal Set by the adapter of an agent SDK. */
  readonly sdk?: SdkCall;
}

/** What a source is given when it starts. */
export interface SourceContext {
  readonly logger: Logger;
  toolsChanged(): void;
  /** @internal Set where CodeCall serves MCP clients. */
  readonly clients?: Clients;
}

export interface Clients {
  /** Those of the one client on stdio. Callers that share a server have none, since each would get the others'. */
  roots(): Promise<readonly { uri: string; name?: string }[]>;
  /** Returns the function that stops it. */
  onRootsChanged(listener: () => void): () => void;
  /** @internal False where none of them can ask its user. It waits a little for the first word of a client on stdio. */
  mayAskUser(): Promise<boolean>;
}

/** The person behind a call. */
export interface User {
  /** The same for two calls whose questions reach the same client. Undefined where that cannot be known. */
  readonly id: string | undefined;
  /** The kinds of question that can be put in this call. None from a script. */
  readonly modes: readonly ("form" | "url")[];
  /** Takes and gives what MCP's elicitation does. Rejects if no answer comes. */
  ask(question: object, signal?: AbortSignal): Promise<object>;
}

/** An app whose tools cannot be called now, and why. */
export interface Outage {
  readonly appId: string;
  /** A model is not told of an app that the operator has `forbidden`, or that is `unused`, until it calls it. */
  readonly state: "down" | "needs-login" | "forbidden" | "unused";
  /** A phrase for a model, such as "it cannot be reached". It must hold no secret. */
  readonly reason: string;
  /** What the model can do about it, as a sentence without its full stop. */
  readonly advice?: string;
}

export interface Progress {
  readonly progress: number;
  readonly total?: number;
  readonly message?: string;
}

/** What a tool is told about the call that it serves. */
export interface ToolCallContext<Context = unknown> {
  /** Undefined when the request named no caller. */
  readonly caller: string | undefined;
  /** Aborts when the request is cancelled, or the script ends before the call does. */
  readonly signal: AbortSignal;
  /** What the app passed as the request's `context`. In the plugin it is the host's `ToolContext`. */
  readonly context: Context;
  /** Set for a write. It is the same each time that a run sends this write, so a service can refuse a repeat. */
  readonly idempotencyKey?: string;
  progress(progress: number, total?: number, message?: string): void;
}

/** What a source is told about the call that it is to make. */
export interface SourceCallContext extends ToolCallContext {
  /**
   * A call counts as sent from the start, so a write that is cut off is unknown. A source that first waits or
   * validates says `false`, and then `true` just before anything that could have an effect.
   */
  setSent(sent: boolean): void;
  /** @internal Set in the plugin, for a source that `asksUser`. */
  readonly user?: User;
  /** @internal Set by the adapter of an agent SDK. */
  readonly sdk?: SdkCall;
  /** @internal Set when a person has approved this very call of a tool whose approval `depends`. */
  readonly approved?: true;
  /** @internal The span that the call belongs to. */
  readonly trace?: SpanContext;
}

/** How a call ended, as its source reports it. */
export type CallOutcome =
  /** Data, which a script gets as it is. */
  | { readonly kind: "value"; readonly value: unknown }
  /** A script gets its structured content, else its texts. */
  | {
      readonly kind: "result";
      readonly result: ToolResult;
      /** @internal The JSON of its structured content, where the source has that at hand. */
      readonly json?: string;
    }
  /** The tool has a question for the client's user, as an MCP `input_required` result. Only the plugin can put it. */
  | { readonly kind: "question"; readonly question: object }
  | FailedOutcome;

/** A call that failed. Only its source can know whether it had an effect. */
export interface FailedOutcome {
  readonly kind: "failure";
  /** `none` only when it is certain that nothing was done. A write that is `unknown` is never sent again. */
  readonly effect: "none" | "unknown";
  /** For the model. Without it the failure is private, and a script learns only its `category`. */
  readonly message?: string;
  /** One of `ERROR_CODES`, or the tool's own. */
  readonly code?: string;
  /** The code that a script gets when there is no other. Default: `EXECUTION`. */
  readonly category?: "TIMEOUT" | "NOT_FOUND" | "EXECUTION";
  readonly retryAfterSeconds?: number;
  /** JSON that explains it. A script reads it as `error.details`. Default: the `structuredContent` of `result`. */
  readonly details?: unknown;
  /** The tool's own report, which `invoke` passes on to an MCP client. */
  readonly result?: ToolResult;
  /** What was thrown. It never reaches a script. */
  readonly cause?: unknown;
}

/** What a model is told about an outage. */
export function describeOutage({ appId, reason, advice }: Outage): string {
  return `The server "${appId}" is unavailable: ${reason}.${advice === undefined ? "" : ` ${advice}.`}`;
}
