import type { ElicitRequestFormParams, ElicitResult } from "@modelcontextprotocol/server";
import type { LoggingLevel, Progress, ProgressToken } from "@modelcontextprotocol/server";
import type { SpanContext } from "@opentelemetry/api";
import type { Disposals } from "./disposals.js";
import type { RequestContext } from "./identity.js";
import type { Logger } from "./logger.js";

export const SURFACES = ["mcp", "cli", "http-trigger", "job", "agent"] as const;
export type Surface = (typeof SURFACES)[number];

/** What telemetry says of an MCP request. */
export interface RpcInfo {
  readonly id: string | number;
  readonly protocolVersion: string | undefined;
  readonly transport: RequestContext["transport"];
  /** The client's span. */
  readonly trace: SpanContext | undefined;
}

/** The way back to an MCP client. Its promises never reject. */
export interface ClientChannel {
  readonly canElicit: boolean;
  readonly canOpenUrls: boolean;
  readonly rpc: RpcInfo;
  /** Set in the protocol's first era, where a server can put a form while it goes on. Undefined is no answer. */
  elicit?(form: ElicitRequestFormParams, signal: AbortSignal): Promise<ElicitResult | undefined>;
  log(level: LoggingLevel, data: unknown): Promise<void>;
  progress(token: ProgressToken, progress: Progress): Promise<void>;
}

/** What a client's request shares with every call nested in it. */
export interface ClientRequest {
  readonly context: RequestContext;
  readonly surface: Surface;
  readonly channel: ClientChannel | undefined;
  /** The instances of its per-request providers. */
  provided: Map<object, unknown> | undefined;
  disposals: Disposals | undefined;
  /** How many of its tools, resources and prompts are running. */
  running: number;
}

/** One run of a tool, a resource or a prompt. */
export interface Invocation {
  readonly request: ClientRequest;
  /** Any one of them cancels it. */
  signals: readonly AbortSignal[];
  readonly onProgress?: ((progress: Progress) => unknown) | undefined;
  readonly inputResponses?: Record<string, unknown> | undefined;
  readonly requestState?: string | undefined;
  /** What `fail()` threw, which is not to be wrapped. */
  failure?: unknown;
}

export function clientRequest(context: RequestContext, channel?: ClientChannel): ClientRequest {
  return { context, surface: "mcp", channel, provided: undefined, disposals: undefined, running: 0 };
}

/** After the last one, the request's providers are disposed. A detached call that comes later gets new ones. */
export function endInvocation(request: ClientRequest, logger: Logger): Promise<void> | undefined {
  const { disposals } = request;
  if (--request.running > 0 || !disposals) return undefined;
  request.provided = request.disposals = undefined;
  return disposals.run(logger);
}

export function abortedSignal({ signals }: Invocation): AbortSignal | undefined {
  return signals.find((signal) => signal.aborted);
}

export function combinedSignal(signals: readonly AbortSignal[]): AbortSignal {
  return signals.length === 1 && signals[0] ? signals[0] : AbortSignal.any([...signals]);
}
