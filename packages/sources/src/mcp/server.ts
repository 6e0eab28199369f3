import { cancelledCall, matchesPattern, unavailable, within, type Logger, type SourceContext } from "#core/sources";
import type { Tool as McpTool } from "@modelcontextprotocol/client";
import type { CallContext, CallOutcome, Outage, Tool } from "codecall/core";
import { CallQueue } from "./call-queue.js";
import { callServer, refuseArguments } from "./call.js";
import { connect, Connection } from "./connect.js";
import { findSecrets } from "./find-secrets.js";
import type { Listing } from "./list-tools.js";
import { ListedTools } from "./listed-tools.js";
import type { Logins } from "./oauth/options.js";
import { ServerLogin } from "./oauth/server-login.js";
import type { Address, Command, ServerSettings } from "./options.js";
import { phraseOf, type Problem } from "./problem.js";
import { readOnlyWarnings, withReadOnlyHint } from "./read-only-tools.js";
import { Secrets } from "./secrets.js";

export interface McpServerStatus {
  readonly name: string;
  readonly state: "starting" | "ready" | Problem["state"];
  readonly transport: string;
  /** Those that its options let through. A server that is down keeps the ones that it had. */
  readonly tools: number;
  readonly withheldTools: number;
  /** Why it is not ready, as a phrase. */
  readonly reason?: string;
  /** For the operator. It may quote the server's own output. */
  readonly fix?: string;
  readonly warnings: readonly string[];
}

/** What the servers of one source share. */
interface Shared extends SourceContext {
  readonly waitMs: number;
  readonly queue: CallQueue;
  readonly logins: Logins | undefined;
}

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 30_000;

/** One configured server: its connection, which is opened again whenever it is lost, and its tools. */
export class Server {
  readonly tools: ListedTools;
  /** Masked in its log, its status and its failures. */
  readonly secrets: Secrets;
  /** As of its last connection. */
  instructions: string | undefined;
  readonly #queue: CallQueue;
  readonly #logger: Logger;
  readonly #login: ServerLogin;
  readonly #sending = new Set<Promise<unknown>>();
  /** Connections that an earlier login opened, whose calls have not all ended. */
  readonly #retired = new Set<Connection>();
  readonly #closing = new AbortController();
  #connection: Connection | undefined;
  #problem: Problem | undefined;
  #listing: Listing = { tools: [], warnings: [] };
  #offered: readonly McpTool[] = [];
  #first: Promise<void> | undefined;
  /** The attempt that is under way or is due next, or else the last one. */
  #attempt: Promise<void> = Promise.resolve();
  #dueAt = 0;
  #following: Promise<void> | undefined;
  #endPause: (() => void) | undefined;
  #failures = 0;

  constructor(
    readonly name: string,
    private readonly settings: ServerSettings,
    private readonly shared: Shared,
  ) {
    this.tools = new ListedTools(name, `${name}.`);
    this.#queue = new CallQueue(`The server "${name}"`, settings.concurrency);
    this.secrets = new Secrets(findSecrets(settings.target));
    this.#logger = this.secrets.guard(shared.logger.child(`upstream:${name}`));
    this.#login = new ServerLogin(name, settings.target, shared.logins, this.secrets);
  }

  get status(): McpServerStatus {
    const { target, enabledTools, disabledTools, readOnlyTools } = this.settings;
    const listed = new Set(this.#listing.tools.map((tool) => tool.name));
    const strays = [...enabledTools.flat(), ...disabledTools].filter(
      (tool) => !tool.includes("*") && !listed.has(tool),
    );
    const lack = this.#connection && this.#login.lack;
    const common = {
      name: this.name,
      tools: this.#offered.length,
      withheldTools: listed.size - this.#offered.length,
      warnings: [
        ...(lack ? [`Connected, but ${lack.reason}. ${lack.fix}`] : []),
        ...this.#listing.warnings,
        ...(listed.size > 0 ? strays.map((tool) => `The config names a tool "${tool}" that it does not have`) : []),
        ...(listed.size > 0 ? readOnlyWarnings(this.#listing.tools, readOnlyTools) : []),
      ].map((warning) => this.secrets.mask(warning)),
    };
    if (this.#connection) return { ...common, state: "ready", transport: this.#connection.route.transport };
    const { state = "starting", reason, fix } = this.#problem ?? {};
    return { ...common, state, transport: target.kind, reason, fix };
  }

  /** Undefined when it can take any call. */
  get outage(): Outage | undefined {
    const { name: appId } = this;
    const problem = this.#connection ? this.#login.lack : this.#problem;
    if (problem)
      return { appId, state: problem.state, reason: problem.reason, ...(problem.advice && { advice: problem.advice }) };
    if (this.#connection) return undefined;
    return { appId, state: "down", reason: "it is still starting", advice: "Search again shortly" };
  }

  /** Resolves when the first attempt to connect has ended, either way. Later ones follow by themselves. */
  start(): Promise<void> {
    if (!this.#closing.signal.aborted) this.#login.poll(() => this.followLogin());
    return (this.#first ??= this.#attempt = this.#connect(this.settings.target));
  }

  /** Connects anew if someone has logged in or out, since a session may belong to whoever opened it. */
  async followLogin(): Promise<void> {
    if (!this.#first || !this.#login.credentials) return;
    await (this.#following ??= this.#follow().finally(() => (this.#following = undefined)));
  }

  async #follow(): Promise<void> {
    const connection = this.#connection;
    if (!(await this.#login.hasChanged()) || this.#closing.signal.aborted) return;
    this.#failures = 0;
    this.#endPause?.();
    if (connection && connection === this.#connection) {
      this.#connection = undefined;
      this.#retired.add(connection);
      void Promise.allSettled(this.#sending).then(() =>
        connection.close().then(() => this.#retired.delete(connection)),
      );
      this.#attempt = this.#connect(this.settings.target);
    }
    await within(this.shared.waitMs, this.#attempt);
  }

  /** A call that ends while it waits for a slot or a restart has not been sent. */
  async call(tool: Tool, input: Record<string, unknown>, context: CallContext): Promise<CallOutcome> {
    const { signal } = context;
    const { waitMs, queue } = this.shared;
    context.setSent(false);
    return (
      refuseArguments(tool, input) ??
      this.#queue.run(tool.name, signal, async () => {
        if (this.#login.credentials) await this.followLogin();
        if (!this.#connection && this.#dueAt - performance.now() < waitMs) await within(waitMs, this.#attempt, signal);
        const send = (): Promise<CallOutcome> => this.#send(tool, input, context);
        return this.#connection ? queue.run(tool.name, signal, send) : send();
      })
    );
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#attempt;
    await Promise.all([this.#connection, ...this.#retired].map((connection) => connection?.close()));
    await this.#login.close();
    this.#connection = undefined;
  }

  async #send(tool: Tool, input: Record<string, unknown>, context: CallContext): Promise<CallOutcome> {
    const { name: server, settings, tools, secrets } = this;
    if (!this.#connection) return unavailable(server, phraseOf(this.#problem ?? { reason: "it is still starting" }));
    if (context.signal.aborted) return cancelledCall(tool.name, "none");
    context.setSent(true);
    const sending = callServer(this.#connection.client, {
      server,
      tool: tools.originalOf(tool),
      input,
      context: { ...context, progress: (done, total, text) => context.progress(done, total, secrets.maskData(text)) },
      timeoutMs: settings.callTimeoutMs,
    });
    this.#sending.add(sending);
    const outcome = await sending.finally(() => this.#sending.delete(sending));
    return outcome.kind === "failure" ? secrets.maskFailure(outcome) : outcome;
  }

  async #connect(target: Command | Address): Promise<void> {
    const { signal } = this.#closing;
    if (signal.aborted) return;
    const since = performance.now();
    await this.#login.beforeConnecting();
    const outcome: Connection | Problem = await connect({
      target,
      signal,
      timeoutMs: this.settings.connectTimeoutMs,
      callTimeoutMs: this.settings.callTimeoutMs,
      logger: this.#logger,
      credentials: this.#login.credentials,
      secrets: this.secrets,
      onListing: (listing) => this.#show(listing),
      onLost: (problem) => {
        if (outcome instanceof Connection && this.#retired.has(outcome)) return;
        // A server that dies soon after each start is not restarted at full speed.
        if (performance.now() - since > LAST_RETRY_MS) this.#failures = 0;
        const closed = this.#connection?.close();
        this.#connection = undefined;
        this.#retry(target, problem, closed);
      },
    });
    if (!(outcome instanceof Connection)) return this.#retry(target, outcome);
    this.#connection = outcome;
    this.#problem = undefined;
    this.instructions = outcome.client.getInstructions();
    this.#logger.info("The server is ready", { transport: outcome.route.transport, tools: this.#offered.length });
  }

  #retry(target: Command | Address, problem: Problem, closed?: Promise<void>): void {
    const { signal } = this.#closing;
    const delayMs = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LAST_RETRY_MS);
    const level = problem.reason === this.#problem?.reason || signal.aborted ? "debug" : "warn";
    this.#logger[level](`The server is unavailable: ${problem.reason}`, { fix: problem.fix, retryInMs: delayMs });
    this.#problem = { ...problem, fix: this.secrets.maskData(problem.fix) };
    this.#dueAt = performance.now() + delayMs;
    const pause = within(delayMs, new Promise<void>((resolve) => (this.#endPause = resolve)), signal);
    this.#attempt = Promise.all([closed, pause]).then(() => this.#connect(target));
  }

  #show(listing: Listing): void {
    const offered = listing.tools
      .map((tool) => withReadOnlyHint(tool, this.settings.readOnlyTools))
      .filter((tool) => isOffered(tool, this.settings));
    this.tools.replace(offered);
    this.shared.toolsChanged();
    const known = new Set(this.status.warnings);
    this.#listing = listing;
    this.#offered = offered;
    for (const warning of this.status.warnings) if (!known.has(warning)) this.#logger.warn(warning);
  }
}

function isOffered({ name, annotations }: McpTool, { enabledTools, disabledTools, readOnly }: ServerSettings): boolean {
  const isIn = (patterns: readonly string[]): boolean => patterns.some((pattern) => matchesPattern(pattern, name));
  return enabledTools.every(isIn) && !isIn(disabledTools) && (!readOnly || annotations?.readOnlyHint === true);
}
