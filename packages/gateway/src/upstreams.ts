import type { SourceCallContext, CallOutcome, Outage, Source, Tool } from "codecall/core";
import { fromMcpServers, type McpServerOptions, type McpServerStatus, type McpServersSource } from "codecall/mcp";
import { ApiServer, isApi } from "./api-server.js";
import { shellWord } from "./config/approvals.js";
import type { GatewayConfig } from "./config/config.js";
import type { ServerEntry, Withheld } from "./config/entry.js";
import { LoginFolder } from "./login-folder.js";
import { deniesServer } from "./server-rules.js";

export interface UpstreamStatus extends Omit<McpServerStatus, "state" | "transport"> {
  readonly state: McpServerStatus["state"] | Withheld["kind"];
  readonly transport?: string;
}

const WITHHELD: Record<Withheld["kind"], Outage["state"]> = {
  disabled: "forbidden",
  quarantined: "forbidden",
  skipped: "unused",
  misconfigured: "down",
};

/** The config's servers as a source: those that it lets run, and the reason for each that it does not. */
export class Upstreams implements Source {
  readonly asksUser = true;
  readonly #entries: readonly ServerEntry[];
  readonly #withheld: readonly (Withheld & { readonly name: string })[];
  /** A model is not told that one of these is down, since it would see none of its tools anyway. */
  readonly #denied: ReadonlySet<string>;
  readonly #running: McpServersSource;
  readonly #apis: readonly ApiServer[];
  readonly #onDemand: boolean;

  constructor({ servers, startupWaitMs, concurrency, codecall, dataDir }: GatewayConfig, onDemand: boolean) {
    this.#entries = servers;
    this.#denied = new Set(servers.map(({ name }) => name).filter((name) => deniesServer(codecall, name)));
    const all = servers.filter((entry) => !isApi(entry)).map((entry) => [entry.name, optionsOf(entry)] as const);
    this.#withheld = all.flatMap(([name, each]) => ("reason" in each ? [{ name, ...each }] : []));
    const runnable = all.flatMap(([name, each]) => ("reason" in each ? [] : [[name, each] as const]));
    const command = (name: string): string =>
      `${codecall.approvals?.command ?? "codecall"} login ${name.startsWith("-") ? "-- " : ""}${shellWord(name)}`;
    const logins = { store: new LoginFolder(dataDir), command };
    const options = { connect: onDemand ? "on-demand" : "in-background", waitMs: startupWaitMs, concurrency } as const;
    this.#running = fromMcpServers(Object.fromEntries(runnable), { ...options, logins });
    const shared = { logins, sharedQueue: this.#running.queue, waitMs: startupWaitMs };
    this.#apis = servers.filter(isApi).map((entry) => new ApiServer(entry, shared));
    this.#onDemand = onDemand;
  }

  async start(context: Parameters<NonNullable<Source["start"]>>[0]): Promise<void> {
    for (const { name, kind, reason } of this.#withheld) {
      const level = kind === "misconfigured" ? "warn" : "info";
      context.logger.child(`upstream:${name}`)[level](`The server is not started: it is ${kind}`, { reason });
    }
    await this.#running.start?.(context);
    for (const api of this.#apis) api.start(context);
    if (!this.#onDemand) for (const api of this.#apis) void api.connect();
  }

  /** @internal */
  get content(): McpServersSource["content"] {
    return this.#running.content;
  }

  /** Resolves when every server has had its first attempt to connect. */
  async connect(): Promise<void> {
    await Promise.all([this.#running, ...this.#apis].map((each) => each.connect()));
  }

  /** In the order of the config. */
  status(): UpstreamStatus[] {
    const withheld = this.#withheld.map(({ name, kind: state, reason }) => {
      return { name, tools: 0, withheldTools: 0, warnings: [], state, reason };
    });
    return this.#inOrder<UpstreamStatus>(
      [...this.#running.status(), ...this.#apis.map((api) => api.status), ...withheld],
      ({ name }) => name,
    );
  }

  outages(): Outage[] {
    const withheld = this.#withheld.map(({ name, kind }) => {
      return { appId: name, state: WITHHELD[kind], reason: `it is ${kind} in the gateway's config` };
    });
    const outages = this.#inOrder<Outage>(
      [...(this.#running.outages?.() ?? []), ...this.#apis.flatMap((api) => api.outages), ...withheld],
      ({ appId }) => appId,
    );
    return outages
      .filter(({ appId }) => !this.#denied.has(appId))
      .map((outage) => ({ advice: adviceOn(outage), ...outage }));
  }

  tools(): readonly Tool[] {
    return [this.#running, ...this.#apis.map((api) => api.source)].flatMap((source) => source?.tools() ?? []);
  }

  instructionsFor(tool: Tool): string | undefined {
    const source = this.#sourceOf(tool);
    return source.instructionsFor ? source.instructionsFor(tool) : source.instructions;
  }

  async ready(appId?: string): Promise<void> {
    const apis = this.#apis.filter(({ name }) => (appId ?? name) === name);
    await Promise.all([this.#running.ready?.(appId), ...apis.map((api) => api.ready())]);
  }

  readonly checkInput: Source["checkInput"] = (tool, ...rest) => this.#sourceOf(tool).checkInput?.(tool, ...rest);

  call(tool: Tool, input: Record<string, unknown>, context: SourceCallContext): Promise<CallOutcome> {
    return this.#sourceOf(tool).call(tool, input, context);
  }

  async close(): Promise<void> {
    await Promise.all([this.#running, ...this.#apis].map((each) => each.close?.()));
  }

  #sourceOf({ appId }: Tool): Source {
    return this.#apis.find(({ name }) => name === appId)?.source ?? this.#running;
  }

  #inOrder<Item>(items: Item[], nameOf: (item: Item) => string): Item[] {
    const place = (item: Item): number => this.#entries.findIndex(({ name }) => name === nameOf(item));
    return items.sort((a, b) => place(a) - place(b));
  }
}

/** The entry as `fromMcpServers` takes it, or why it is not started. */
export function optionsOf(entry: ServerEntry): McpServerOptions | Withheld {
  const { name: _name, target, enabledTools, ...rest } = entry;
  if ("reason" in target) return target;
  if (target.kind === "openapi") throw new TypeError("An API is no MCP server");
  // An address's `oauth` and `getHeaders` pass with it.
  const { kind: type, ...place } = target;
  // The config has already chosen what a command inherits.
  const inheritEnv = type === "stdio" ? false : undefined;
  return { type, ...place, inheritEnv, ...rest, ...(enabledTools.length > 0 && { enabledTools }) };
}

function adviceOn({ state }: Outage): string {
  return state === "needs-login"
    ? 'Ask the user to put a token in its "headers" in the gateway\'s config'
    : "`codecall doctor` tells the user why";
}
