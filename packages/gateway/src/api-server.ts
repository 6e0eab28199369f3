// An entry with "openapi". Its document is read in the background, and one that cannot be read costs only its own tools.
import { setTimeout as delay } from "node:timers/promises";
import type { Outage, Source } from "codecall/core";
import type { McpServerStatus } from "codecall/mcp";
import type { OpenApiOptions, OpenApiSource } from "codecall/openapi";
import type { Api, ServerEntry } from "./config/entry.js";
import { messageOf } from "./values.js";

export type ApiEntry = ServerEntry & { readonly target: Api };
type Context = Parameters<NonNullable<Source["start"]>>[0];

/** A request has a document that failed read again, this often at most, and waits only briefly for it. */
const RETRY_MS = 5000;
const RETRY_WAIT_MS = 1000;
const UNREAD = "its OpenAPI document cannot be used";

export function isApi(entry: ServerEntry): entry is ApiEntry {
  return entry.target.kind === "openapi";
}

export async function openApi(
  entry: ApiEntry,
  more: Pick<OpenApiOptions, "logins" | "signal">,
): Promise<OpenApiSource> {
  const { name, enabledTools: include, disabledTools: exclude, readOnlyTools, readOnly, concurrency } = entry;
  const { kind: _kind, document, url: baseUrl, ...access } = entry.target;
  const limits = { concurrency, connectTimeoutMs: entry.connectTimeoutMs, callTimeoutMs: entry.callTimeoutMs };
  const tools = { ...(include.length > 0 && { include }), exclude, readOnlyTools, readOnly };
  const { fromOpenApi } = await import("codecall/openapi");
  return fromOpenApi(document, { name, baseUrl, ...access, ...tools, ...limits, ...more });
}

export class ApiServer {
  /** Undefined until its document has been read. */
  source: OpenApiSource | undefined;
  readonly #closing = new AbortController();
  #context: Context | undefined;
  #attempt: Promise<void> | undefined;
  #startup: Promise<void> | undefined;
  #failure: string | undefined;
  #retryAt = Infinity;

  constructor(
    private readonly entry: ApiEntry,
    private readonly shared: Pick<OpenApiOptions, "logins"> & Pick<OpenApiSource, "sharedQueue"> & { waitMs: number },
  ) {}

  get name(): string {
    return this.entry.name;
  }

  get status(): McpServerStatus {
    const { name, source } = this;
    const lacks = (source?.outages?.() ?? []).map(({ reason, advice }) => `Connected, but ${reason}. ${advice}`);
    const common = {
      name,
      transport: "openapi",
      tools: source?.tools().length ?? 0,
      withheldTools: source?.withheldTools ?? 0,
      warnings: [...lacks, ...(source?.warnings ?? [])],
    };
    if (source || this.#failure === undefined) return { ...common, state: source ? "ready" : "starting" };
    return { ...common, state: "down", reason: UNREAD, fix: this.#failure };
  }

  get outages(): readonly Outage[] {
    if (this.source) return this.source.outages?.() ?? [];
    const starting = { reason: "it is still starting", advice: "Search again shortly" };
    return [{ appId: this.name, state: "down", ...(this.#failure === undefined ? starting : { reason: UNREAD }) }];
  }

  start(context: Context): void {
    this.#context = context;
  }

  /** Resolves when the latest attempt to read the document has ended, either way. */
  connect(): Promise<void> {
    return (this.#attempt ??= this.#read());
  }

  async ready(): Promise<void> {
    if (performance.now() >= this.#retryAt) this.#startup = atMost(RETRY_WAIT_MS, (this.#attempt = this.#read()));
    await (this.#startup ??= atMost(this.shared.waitMs, this.connect()));
    await this.source?.ready?.();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#attempt;
    await this.source?.close?.();
  }

  async #read(): Promise<void> {
    const context = this.#context;
    const { signal } = this.#closing;
    this.#retryAt = Infinity;
    if (!context || signal.aborted) return;
    try {
      const source = await openApi(this.entry, { logins: this.shared.logins, signal });
      source.sharedQueue = this.shared.sharedQueue;
      await source.start?.(context);
      await source.ready?.();
      this.source = source;
      if (!signal.aborted) context.toolsChanged();
    } catch (error) {
      const fix = messageOf(error);
      if (fix !== this.#failure && !signal.aborted)
        context.logger.child(`upstream:${this.name}`).warn(`The server is unavailable: ${UNREAD}`, { fix });
      this.#failure = fix;
      this.#retryAt = performance.now() + RETRY_MS;
    }
  }
}

function atMost(ms: number, work: Promise<void>): Promise<void> {
  return Promise.race([work, delay(ms, undefined, { ref: false })]);
}
