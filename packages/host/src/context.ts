import type { LoggingLevel } from "@modelcontextprotocol/server";
import type { Container } from "./container.js";
import type { Token } from "./declare/provider.js";
import { EarlyAnswer } from "./flows/run.js";
import type { AuthInfo, RequestContext, TransportKind } from "./identity.js";
import type { Logger } from "./logger.js";
import { type ClientChannel, type Invocation, type Surface, combinedSignal } from "./request.js";
import type { Scope } from "./scope.js";

export interface Execution {
  readonly scope: Scope;
  readonly providers: Container;
  readonly invocation: Invocation;
}

/** What tools, resources and prompts have in common. A new instance serves each request. */
export abstract class ExecutionContext {
  readonly #execution: Execution;
  readonly #name: string;
  #logger: Logger | undefined;
  #signal: { of: readonly AbortSignal[]; combined: AbortSignal } | undefined;

  constructor(execution: Execution, name: string) {
    this.#execution = execution;
    this.#name = name;
  }

  get scope(): Scope {
    return this.#execution.scope;
  }

  get logger(): Logger {
    return (this.#logger ??= this.scope.logger.child(this.#name));
  }

  /** Aborted when the client cancels, the calling tool gives up, or the timeout passes. */
  get signal(): AbortSignal {
    const { signals } = this.#execution.invocation;
    if (this.#signal?.of !== signals) this.#signal = { of: signals, combined: combinedSignal(signals) };
    return this.#signal.combined;
  }

  get context(): RequestContext {
    return this.#execution.invocation.request.context;
  }

  get authInfo(): AuthInfo {
    return this.context.authInfo;
  }

  getAuthInfo(): AuthInfo {
    return this.authInfo;
  }

  /** A stable name for whoever is calling, to keep their data apart. An anonymous HTTP caller has none. */
  get caller(): string | undefined {
    return this.context.caller;
  }

  get signedIn(): boolean {
    return this.context.signedIn;
  }

  get transport(): TransportKind {
    return this.context.transport;
  }

  get surface(): Surface {
    return this.#execution.invocation.request.surface;
  }

  /** Whether the client can put a form to its user, so that `inputRequired` may be returned. */
  get canElicit(): boolean {
    return this.#execution.invocation.request.channel?.canElicit ?? false;
  }

  /** @internal Whether the client can send its user to a page. */
  get canOpenUrls(): boolean {
    return this.#execution.invocation.request.channel?.canOpenUrls ?? false;
  }

  /** @internal Undefined unless the request came over MCP. */
  get rpc(): ClientChannel["rpc"] | undefined {
    return this.#execution.invocation.request.channel?.rpc;
  }

  /** @internal */
  get elicit(): ClientChannel["elicit"] {
    return this.#execution.invocation.request.channel?.elicit;
  }

  /** The client's answers to the last `inputRequired`. Read them with `acceptedContent`. */
  get inputResponses(): Record<string, unknown> | undefined {
    return this.#execution.invocation.inputResponses;
  }

  /** The `requestState` of the last `inputRequired`. The client can forge it, unless the server signs states. */
  get requestState(): string | undefined {
    return this.#execution.invocation.requestState;
  }

  get<T>(token: Token<T>): T {
    return this.#execution.providers.get(token, this.#execution.invocation.request);
  }

  tryGet<T>(token: Token<T>): T | undefined {
    return this.#execution.providers.has(token, this.#execution.invocation.request) ? this.get(token) : undefined;
  }

  /** Ends the call with this error, unwrapped. */
  fail(error: Error): never {
    this.#execution.invocation.failure = error;
    throw error;
  }

  /** Ends the call as if `execute` had returned this value. */
  respond(value: unknown): never {
    throw new EarlyAnswer(value);
  }

  /** Reports progress, if the caller asked for it. Never rejects. */
  async progress(progress: number, total?: number, message?: string): Promise<void> {
    const report = { progress, ...(total !== undefined && { total }), ...(message !== undefined && { message }) };
    try {
      await this.#execution.invocation.onProgress?.(report);
    } catch (error) {
      this.logger.warn("A progress listener failed", { error });
    }
  }

  /** Sends the client an MCP log message, if it wants that level. Never rejects. */
  async notify(message: string | Record<string, unknown>, level: LoggingLevel = "info"): Promise<void> {
    await this.#execution.invocation.request.channel?.log(level, message);
  }
}
