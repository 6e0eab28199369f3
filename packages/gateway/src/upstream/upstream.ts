import type { Tool } from "@modelcontextprotocol/client";
import type { CallToolResult, Logger, Scope, ToolContext } from "codecall/host";
import type { Address, Command, ServerEntry, Withheld } from "../config/servers.js";
import { waitFor } from "../wait.js";
import { CallQueue } from "./call-queue.js";
import { callUpstream, unavailable } from "./call.js";
import { connect, Connection } from "./connect.js";
import type { Listing } from "./list-tools.js";
import { ToolMirror } from "./mirror.js";
import type { Problem } from "./problem.js";

export interface UpstreamStatus {
  readonly name: string;
  readonly state: "starting" | "ready" | Problem["state"] | Withheld["kind"];
  readonly transport?: string;
  /** Those that the config lets through. A server that is down keeps the ones that it had. */
  readonly tools: number;
  readonly withheldTools: number;
  readonly reason?: string;
  readonly fix?: string;
  readonly warnings: readonly string[];
}

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 30_000;

/** One configured server: its connection, which is opened again whenever it is lost, and its tools. */
export class Upstream {
  readonly queue: CallQueue;
  readonly #mirror: ToolMirror;
  readonly #logger: Logger;
  readonly #closing = new AbortController();
  #connection: Connection | undefined;
  #problem: Problem | undefined;
  #listing: Listing = { tools: [], warnings: [] };
  #offered: readonly Tool[] = [];
  #first: Promise<void> | undefined;
  /** The attempt that is under way or is due next, or else the last one. */
  #attempt: Promise<void> = Promise.resolve();
  #dueAt = 0;
  #failures = 0;

  constructor(
    readonly entry: ServerEntry,
    scope: Scope,
  ) {
    const { name, concurrency } = entry;
    this.queue = new CallQueue(`The server "${name}"`, concurrency);
    this.#logger = scope.logger.child(`upstream:${name}`);
    this.#mirror = new ToolMirror(scope, name, `${name}.`, (tool, input, context) => this.#call(tool, input, context));
  }

  get status(): UpstreamStatus {
    const { name, target, enabledTools, disabledTools } = this.entry;
    const listed = new Set(this.#listing.tools.map((tool) => tool.name));
    const strays = [...enabledTools.flat(), ...disabledTools].filter(
      (tool) => !tool.includes("*") && !listed.has(tool),
    );
    const common = {
      name,
      tools: this.#offered.length,
      withheldTools: listed.size - this.#offered.length,
      warnings: [
        ...this.#listing.warnings,
        ...(listed.size > 0 ? strays.map((tool) => `The config names a tool "${tool}" that it does not have`) : []),
      ],
    };
    if ("reason" in target) return { ...common, state: target.kind, reason: target.reason };
    if (this.#connection) return { ...common, state: "ready", transport: this.#connection.route.transport };
    const { state = "starting", reason, fix } = this.#problem ?? {};
    return { ...common, state, transport: target.kind, reason, fix };
  }

  /** Why a call cannot be made now, in words for a model. Undefined when it can. */
  get obstacle(): string | undefined {
    const { target } = this.entry;
    if ("reason" in target) return `it is ${target.kind} in the gateway's config`;
    return this.#connection ? undefined : (this.#problem?.reason ?? "it is still starting");
  }

  /** Resolves when the first attempt to connect has ended, either way. Later ones follow by themselves. */
  start(): Promise<void> {
    const { target } = this.entry;
    if (this.#first) return this.#first;
    if (!("reason" in target)) return (this.#first = this.#attempt = this.#connect(target));
    const level = target.kind === "misconfigured" ? "warn" : "info";
    this.#logger[level](`The server is not started: it is ${target.kind}`, { reason: target.reason });
    return (this.#first = this.#attempt);
  }

  /** Waits for a restart that is about to happen. Throws if the server cannot take a call. */
  async ensureReady(waitMs: number, signal: AbortSignal): Promise<void> {
    if (!this.#connection && this.#dueAt - performance.now() < waitMs) await waitFor(this.#attempt, waitMs, signal);
    const { obstacle } = this;
    if (obstacle !== undefined) throw unavailable(this.entry.name, obstacle);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#attempt;
    await this.#connection?.close();
    this.#connection = undefined;
  }

  async #call(tool: Tool, input: Record<string, unknown>, context: ToolContext): Promise<CallToolResult> {
    const { name: server, callTimeoutMs: timeoutMs } = this.entry;
    if (!this.#connection) throw unavailable(server, this.obstacle ?? "");
    return callUpstream(this.#connection.client, { server, tool, input, context, timeoutMs });
  }

  async #connect(target: Command | Address): Promise<void> {
    const { signal } = this.#closing;
    if (signal.aborted) return;
    const since = performance.now();
    const outcome: Connection | Problem = await connect({
      target,
      signal,
      timeoutMs: this.entry.connectTimeoutMs,
      callTimeoutMs: this.entry.callTimeoutMs,
      logger: this.#logger,
      onListing: (listing) => this.#show(listing),
      onLost: (problem) => {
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
    this.#logger.info("The server is ready", { transport: outcome.route.transport, tools: this.#offered.length });
  }

  #retry(target: Command | Address, problem: Problem, closed?: Promise<void>): void {
    const { signal } = this.#closing;
    const delayMs = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LAST_RETRY_MS);
    const level = problem.reason === this.#problem?.reason || signal.aborted ? "debug" : "warn";
    this.#logger[level](`The server is unavailable: ${problem.reason}`, { fix: problem.fix, retryInMs: delayMs });
    this.#problem = problem;
    this.#dueAt = performance.now() + delayMs;
    const pause = waitFor(new Promise(() => undefined), delayMs, signal);
    this.#attempt = Promise.all([closed, pause]).then(() => this.#connect(target));
  }

  #show(listing: Listing): void {
    const offered = listing.tools.filter((tool) => isOffered(tool, this.entry));
    this.#mirror.show(offered);
    const known = new Set(this.status.warnings);
    this.#listing = listing;
    this.#offered = offered;
    for (const warning of this.status.warnings) if (!known.has(warning)) this.#logger.warn(warning);
  }
}

function isOffered({ name, annotations }: Tool, { enabledTools, disabledTools, readOnly }: ServerEntry): boolean {
  const isIn = (patterns: readonly string[]): boolean => patterns.some((pattern) => matches(pattern, name));
  return enabledTools.every(isIn) && !isIn(disabledTools) && (!readOnly || annotations?.readOnlyHint === true);
}

/** `*` stands for any text. */
function matches(pattern: string, name: string): boolean {
  if (!pattern.includes("*")) return pattern === name;
  const pieces = pattern.split("*").map((piece) => piece.replace(/\W/g, "\\$&"));
  return new RegExp(`^${pieces.join(".*")}$`, "s").test(name);
}
