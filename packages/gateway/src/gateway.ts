import { join } from "node:path";
import { Runtime } from "#plugin";
import { CodeCallPlugin } from "codecall";
import { Scope, type ServerConfig, type ToolEntry } from "codecall/host";
import { Activity } from "./activity.js";
import { codeExecutionTool } from "./code/tool.js";
import type { CodeExecutionSettings, GatewayConfig } from "./config/config.js";
import { watchConfig } from "./config/watch.js";
import { GatewayHooks } from "./hooks.js";
import { LifetimePlugin } from "./lifetime.js";
import { CallQueue } from "./upstream/call-queue.js";
import { appNamed } from "./upstream/mirror.js";
import { Upstream } from "./upstream/upstream.js";
import { VERSION } from "./version.js";
import { waitFor } from "./wait.js";

export interface GatewayOptions {
  readonly logging?: ServerConfig["logging"];
  /** For a command that does one thing and ends: a server starts when it is first needed, and nothing is reloaded. */
  readonly oneShot?: boolean;
  /** Whether all clients share one API key. */
  readonly hasOneCaller?: boolean;
}

/** What stands behind a gateway's host: the upstreams, `code_execution` and the activity record. */
export class Gateway {
  readonly upstreams: ReadonlyMap<string, Upstream>;
  readonly activity: Activity;
  /** The limit across all servers. */
  readonly queue: CallQueue;
  #codeExecution: CodeExecutionSettings;
  #tool: ToolEntry | undefined;
  #startup: Promise<void> | undefined;
  #unwatch: (() => void) | undefined;

  constructor(
    readonly config: GatewayConfig,
    readonly scope: Scope,
    readonly runtime: Runtime,
  ) {
    this.upstreams = new Map(config.servers.map((entry) => [entry.name, new Upstream(entry, scope)]));
    this.activity = new Activity(join(config.dataDir, "activity.jsonl"), config.activityMaxBytes, scope.logger);
    this.queue = new CallQueue("The gateway", config.concurrency);
    this.#codeExecution = config.codeExecution;
  }

  get codeExecution(): CodeExecutionSettings {
    return this.#codeExecution;
  }

  start(oneShot: boolean): void {
    const { config } = this;
    const { logger } = this.scope;
    for (const warning of config.warnings) logger.warn(warning);
    if (config.unread.length > 0) logger.warn("These fields of the config have no effect", { fields: config.unread });
    this.#apply(config.codeExecution);
    if (oneShot) return;
    void this.startUpstreams();
    this.#unwatch = watchConfig(config, logger, (settings) => this.#apply(settings));
  }

  /** Resolves when every server has had its first attempt to connect. */
  async startUpstreams(): Promise<void> {
    await Promise.all([...this.upstreams.values()].map((upstream) => upstream.start()));
  }

  /** The same, but for no longer than the config allows, counted from the first request that asks. */
  awaitStartup(): Promise<void> {
    return (this.#startup ??= waitFor(this.startUpstreams(), this.config.startupWaitMs));
  }

  async close(): Promise<void> {
    this.#unwatch?.();
    await Promise.all([...this.upstreams.values()].map((upstream) => upstream.close()));
    await this.activity.flush();
  }

  #apply(settings: CodeExecutionSettings): void {
    const { scope, runtime } = this;
    this.#codeExecution = settings;
    runtime.sandbox.resize(settings.poolSize ?? runtime.settings.sandbox.maxActive);
    [this.#tool] = scope.tools.update({
      remove: this.#tool ? [this.#tool] : [],
      add: [codeExecutionTool(settings, this)],
    });
  }
}

/** The host's config for a gateway. `gateway()` can be called once the host has started. */
export function describeGateway(
  config: GatewayConfig,
  options: GatewayOptions = {},
): { server: ServerConfig; gateway(): Gateway } {
  let built: Gateway | undefined;
  const gateway = (): Gateway => {
    if (!built) throw new Error("The gateway's host has not started");
    return built;
  };
  const server: ServerConfig = {
    info: { name: "codecall", version: VERSION },
    instructions: instructionsFor(config),
    logging: { ...options.logging, level: options.logging?.level ?? config.logLevel },
    redis: config.redis,
    throttle: config.throttle,
    apps: config.servers.map(({ name }) => appNamed(name)),
    providers: [
      {
        provide: GatewayHooks,
        inject: () => [Scope, Runtime],
        useFactory: (scope: Scope, runtime: Runtime) => new GatewayHooks((built = new Gateway(config, scope, runtime))),
      },
    ],
    plugins: [
      CodeCallPlugin.init(config.codecall),
      LifetimePlugin.init({
        start() {
          gateway().runtime.hasOneCaller = options.hasOneCaller ?? false;
          gateway().start(options.oneShot ?? false);
        },
        close: async () => built?.close(),
      }),
    ],
  };
  return { server, gateway };
}

function instructionsFor({ servers }: GatewayConfig): string {
  const names = servers.filter(({ target }) => !("reason" in target)).map(({ name }) => name);
  return `A gateway to these MCP servers: ${names.join(", ") || "none"}. Search for their tools, which are named <server>.<tool>.`;
}
