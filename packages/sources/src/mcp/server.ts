import { cancelledCall, failed, unavailable, within, type Logger, type SourceContext } from "#core/sources";
import type { ServerCapabilities } from "@modelcontextprotocol/client";
import type { SourceCallContext, CallOutcome, Outage, Tool } from "codecall/core";
import { CallQueue } from "../upstream/call-queue.js";
import { refuseArguments, request, type ServerCall } from "./call.js";
import { connect } from "./connect.js";
import { Connection } from "./connection.js";
import { askForContent, type ContentMethod, type ContentOffer, type ContentRequest } from "./content.js";
import { findSecrets } from "../upstream/find-secrets.js";
import type { Listing } from "./list-tools.js";
import { ListedTools } from "./listed-tools.js";
import { sessionLossOf } from "./lost-session.js";
import type { Logins } from "../upstream/oauth/options.js";
import { ServerLogin } from "../upstream/oauth/server-login.js";
import { NO_OFFER, offerOf } from "./offer.js";
import type { Address, Command, ServerSettings } from "./options.js";
import type { Peer, PeerOptions } from "./peer.js";
import { phraseOf, type Problem } from "../upstream/problem.js";
import { Secrets } from "../upstream/secrets.js";

export interface McpServerStatus {
  readonly name: string;
  readonly state: "starting" | "ready" | Problem["state"];
  /** `stdio`, `http` or `sse`: the one in use, or else the one that is configured. */
  readonly transport: string;
  /** Those that its options let through. A server that is down keeps the ones that it had. */
  readonly tools: number;
  /** Those that its options shut out. */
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
  /** Whether any caller could have a user who answers questions. */
  readonly mayHaveUser: boolean | Promise<boolean>;
  contentChanged(kind: "resources" | "prompts"): void;
}

/** A tool call, or another request that takes a slot. */
interface Job {
  readonly name: string;
  readonly isWrite: boolean;
  readonly context: Pick<SourceCallContext, "signal" | "setSent">;
  /** Never rejects. */
  send(peer: Peer): Promise<CallOutcome>;
}

interface Try {
  readonly outcome: CallOutcome;
  /** It met a lost session, and has done nothing. */
  readonly mayRepeat?: boolean;
}

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 30_000;
const LAST_ANSWERS_MS = 3000;
const MISSES_ROOTS = 'It asks for roots, and gets none. Set its "roots" to "client", or to a list of folders';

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
  /** Connections that have been replaced, whose calls have not all ended. */
  readonly #retired = new Set<Connection>();
  readonly #closing = new AbortController();
  #connection: Connection | undefined;
  #problem: Problem | undefined;
  #offer = NO_OFFER;
  #capabilities: ServerCapabilities | undefined;
  #missesRoots = false;
  #connectedAt = 0;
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
    const { target } = this.settings;
    const lack = this.#connection && this.#login.lack;
    const common = {
      name: this.name,
      tools: this.#offer.own.length,
      withheldTools: this.#offer.withheld,
      warnings: [
        ...(lack ? [`Connected, but ${lack.reason}. ${lack.fix}`] : []),
        ...this.#offer.warnings,
        ...(this.#missesRoots ? [MISSES_ROOTS] : []),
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
      this.#retire(connection, connection.peer.idle());
      this.#attempt = this.#connect(this.settings.target);
    }
    await within(this.shared.waitMs, this.#attempt);
  }

  /** What it has besides tools and resources, as of its last connection. */
  get content(): ContentOffer {
    const { prompts, completions } = (!this.#offer.isShut && this.#capabilities) || {};
    return { server: this.name, isReady: Boolean(this.#connection), prompts: !!prompts, completions: !!completions };
  }

  /** A call that ends while it waits for a slot or a restart has not been sent. */
  async call(tool: Tool, input: Record<string, unknown>, context: SourceCallContext): Promise<CallOutcome> {
    context.setSent(false);
    const progress: SourceCallContext["progress"] = (done, total, text) =>
      context.progress(done, total, this.secrets.maskData(text));
    const call = { ...this.#callOf(this.tools.originalOf(tool), { ...context, progress }), listedAs: tool.name, input };
    const isWrite = tool.annotations?.readOnlyHint !== true;
    return (
      refuseArguments(tool, input) ?? this.#run({ name: tool.name, isWrite, context, send: (peer) => peer.call(call) })
    );
  }

  /** A client's own request for resources or prompts. Its result is the outcome's value. */
  ask(method: ContentMethod, params: object, asking: ContentRequest): Promise<CallOutcome> {
    const context = { ...asking, progress: (): void => undefined, setSent: (): void => undefined };
    const call = this.#callOf({ name: method, inputSchema: { type: "object" } }, context);
    const send: Job["send"] = ({ client }) =>
      request(client, call, method, async (options) => ({
        kind: "value",
        value: await askForContent(client, method, params, options),
      }));
    return this.#run({ name: method, isWrite: false, context, send });
  }

  announceRoots(): void {
    if (this.settings.roots !== "client") return;
    // One that is connecting may have asked already.
    void this.#attempt.then(() => this.#connection?.peer.announceRoots());
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#attempt;
    await Promise.all([this.#connection, ...this.#retired].map((connection) => connection?.close()));
    await this.#login.close();
    this.#connection = undefined;
  }

  #callOf(tool: ServerCall["tool"], context: ServerCall["context"]): Omit<ServerCall, "input"> {
    const { target, callTimeoutMs: timeoutMs } = this.settings;
    return { server: this.name, tool, listedAs: tool.name, context, target, timeoutMs };
  }

  async #run(job: Job): Promise<CallOutcome> {
    const outcome = await this.#queue.run(job.name, job.context.signal, async () => {
      const first = await this.#try(job);
      return first.mayRepeat ? (await this.#try(job)).outcome : first.outcome;
    });
    return outcome.kind === "failure" ? this.secrets.maskFailure(outcome) : outcome;
  }

  async #try(job: Job): Promise<Try> {
    const { signal } = job.context;
    job.context.setSent(false);
    if (this.#login.credentials) await this.followLogin();
    if (!this.#connection) await this.#awaitConnection(signal);
    const quiet = this.#connection;
    const isSilent = (await quiet?.peer.watchdog?.awaitLife(signal)) === false;
    if (quiet && quiet !== this.#connection) await this.#awaitConnection(signal);
    else if (isSilent && !signal.aborted) return { outcome: unavailable(this.name, "it does not respond") };
    if (!this.#connection) return this.#send(job);
    let sent: Try | undefined;
    const outcome = await this.shared.queue.run(job.name, signal, async () => (sent = await this.#send(job)).outcome);
    return sent ?? { outcome };
  }

  async #awaitConnection(signal: AbortSignal): Promise<void> {
    const { waitMs } = this.shared;
    if (this.#dueAt - performance.now() < waitMs) await within(waitMs, this.#attempt, signal);
  }

  async #send({ name, isWrite, context, send }: Job): Promise<Try> {
    const connection = this.#connection;
    if (!connection)
      return { outcome: unavailable(this.name, phraseOf(this.#problem ?? { reason: "it is still starting" })) };
    if (context.signal.aborted) return { outcome: cancelledCall(name, "none") };
    context.setSent(true);
    const { peer } = connection;
    const trying = async (): Promise<Try> => {
      const outcome = await (peer.watchdog?.watch(isWrite, () => send(peer)) ?? send(peer));
      const loss = outcome.kind === "failure" && (await sessionLossOf(peer.client, outcome));
      if (!loss) return { outcome };
      this.#renewSession(connection);
      if (loss === "turned-away" || !isWrite) return { outcome, mayRepeat: true };
      const message = `The server "${this.name}" lost its session. The call to "${name}" may have taken effect.`;
      return { outcome: failed("unknown", "CONNECTION_CLOSED", message) };
    };
    return peer.track(trying());
  }

  /** At once, since each call asks for it at most twice. */
  #renewSession(connection: Connection): void {
    if (connection !== this.#connection) return;
    this.#failures = 0;
    this.#lose(connection, { state: "down", reason: "it lost our session" });
    this.#endPause?.();
  }

  #lose(connection: Connection, problem: Problem): void {
    if (connection !== this.#connection) return;
    // A server that dies soon after each start is not restarted at full speed.
    if (performance.now() - this.#connectedAt > LAST_RETRY_MS) this.#failures = 0;
    this.#connection = undefined;
    const { target } = this.settings;
    if (connection.route.transport !== "http") return this.#retry(target, problem, connection.close());
    // Each call under way has a request of its own, whose answer may yet show that it was not made.
    this.#retire(connection, within(LAST_ANSWERS_MS, connection.peer.idle(), this.#closing.signal));
    this.#retry(target, problem);
  }

  #retire(connection: Connection, unused: Promise<unknown>): void {
    this.#retired.add(connection);
    void unused.then(() => connection.close()).then(() => this.#retired.delete(connection));
  }

  #peerOptions(mayAsk: boolean): PeerOptions {
    const { settings, shared } = this;
    return {
      settings,
      mayAsk,
      clients: shared.clients,
      onFrozen: (peer) => {
        const reason = `it froze, and answered nothing for ${settings.connectTimeoutMs} ms`;
        const fix = "If it is only slow, raise its init_timeout (connectTimeoutMs in code)";
        if (this.#connection?.peer === peer) this.#lose(this.#connection, { state: "down", reason, fix });
      },
      onContentChanged: (kind) => this.#offer.isShut || shared.contentChanged(kind),
      onRootsMissed: () => {
        if (!this.#missesRoots) this.#logger.warn(MISSES_ROOTS);
        this.#missesRoots = true;
      },
    };
  }

  async #connect(target: Command | Address): Promise<void> {
    const { signal } = this.#closing;
    const mayAsk = this.settings.elicitation && (await this.shared.mayHaveUser);
    if (signal.aborted) return;
    this.#connectedAt = performance.now();
    await this.#login.beforeConnecting();
    const outcome: Connection | Problem = await connect({
      target,
      signal,
      timeoutMs: this.settings.connectTimeoutMs,
      callTimeoutMs: this.settings.callTimeoutMs,
      logger: this.#logger,
      credentials: this.#login.credentials,
      secrets: this.secrets,
      peer: this.#peerOptions(mayAsk),
      onListing: (listing) => this.#show(listing),
      onLost: (problem) => outcome instanceof Connection && this.#lose(outcome, problem),
    });
    if (!(outcome instanceof Connection)) return this.#retry(target, outcome);
    this.#connection = outcome;
    this.#problem = undefined;
    this.instructions = outcome.client.getInstructions();
    this.#capabilities = outcome.client.getServerCapabilities();
    for (const kind of ["resources", "prompts"] as const)
      if (this.#capabilities?.[kind]) this.shared.contentChanged(kind);
    this.#logger.info("The server is ready", { transport: outcome.route.transport, tools: this.#offer.own.length });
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
    const known = new Set(this.status.warnings);
    this.#offer = offerOf(listing, this.settings);
    if (this.tools.replace([...this.#offer.own, ...this.#offer.added])) this.shared.toolsChanged();
    for (const warning of this.status.warnings) if (!known.has(warning)) this.#logger.warn(warning);
  }
}
