import { join } from "node:path";
import { CodeCallPlugin, CodeCallRuntime } from "codecall";
import { Scope, type ServerConfig, type ToolEntry } from "codecall/host";
import { ActivityFile } from "./activity/activity-file.js";
import { MisplacedOptionsPlugin } from "./code/misplaced-options.js";
import { DISABLED, codeExecutionTool } from "./code/tool.js";
import type { CodeExecutionSettings, GatewayConfig } from "./config/config.js";
import { watchConfig } from "./config/watch.js";
import { linksPlugin, serveContent } from "./content/relay.js";
import { ServerContent } from "./content/server-content.js";
import { SERVER_NAME } from "./defaults.js";
import { LifetimePlugin } from "./lifetime.js";
import { deniesServer } from "./server-rules.js";
import { Storage } from "./storage.js";
import { Upstreams } from "./upstreams.js";
import { VERSION } from "./version.js";

export interface GatewayOptions {
  readonly logging?: ServerConfig["logging"];
  /** For a command that does one thing and ends: a server starts when it is first needed, and nothing is reloaded. */
  readonly oneShot?: boolean;
  /** Whether all clients share one API key, and so need to leave no part of the sandbox for others. */
  readonly hasOneCaller?: boolean;
}

/** What stands behind a gateway's host: the upstreams, `code_execution` and its records. */
export class Gateway {
  readonly activity: ActivityFile;
  readonly content: ServerContent;
  #tool: ToolEntry | undefined;
  #unwatch: (() => void) | undefined;

  constructor(
    readonly config: GatewayConfig,
    readonly upstreams: Upstreams,
    readonly storage: Storage,
    readonly scope: Scope,
    readonly runtime: CodeCallRuntime,
  ) {
    this.activity = new ActivityFile(join(config.dataDir, "activity.jsonl"), config.activityMaxBytes, scope.logger);
    this.content = new ServerContent(config, upstreams, runtime, scope.logger);
    upstreams.content.onChange = (kind) => scope.announceChange(kind);
  }

  start(oneShot: boolean): void {
    const { config } = this;
    const { logger } = this.scope;
    for (const warning of config.warnings) logger.warn(warning);
    for (const lost of config.lostProtections) logger.warn("A protection of the config is not given", { lost });
    if (this.storage.warning) logger.warn(this.storage.warning);
    if (config.unread.length > 0) logger.warn("These fields of the config have no effect", { fields: config.unread });
    this.#apply(config.codeExecution);
    if (!oneShot) this.#unwatch = watchConfig(config, logger, (settings) => this.#apply(settings));
  }

  stopWatching(): void {
    this.#unwatch?.();
  }

  #apply(settings: CodeExecutionSettings): void {
    const { scope, runtime, config } = this;
    runtime.resizeSandbox(settings.poolSize, settings.maxWaiting);
    runtime.executeDisabled = settings.enabled === false ? DISABLED : undefined;
    [this.#tool] = scope.tools.update({
      remove: this.#tool ? [this.#tool] : [],
      add: [codeExecutionTool(settings, config)],
    });
  }
}

/** The host's config for a gateway. `gateway()` can be called once the host has started. */
export function describeGateway(
  config: GatewayConfig,
  { logging, oneShot = false, hasOneCaller = false }: GatewayOptions = {},
): { server: ServerConfig; gateway(): Gateway } {
  const upstreams = new Upstreams(config, oneShot);
  const storage = new Storage(config);
  let built: Gateway | undefined;
  const gateway = (): Gateway => {
    if (!built) throw new Error("The gateway's host has not started");
    return built;
  };
  const server: ServerConfig = {
    info: { name: SERVER_NAME, version: VERSION },
    instructions: instructionsFor(config),
    logging: { ...logging, level: logging?.level ?? config.logLevel },
    redis: config.redis,
    throttle: config.throttle,
    onSdkServer: serveContent(() => gateway().content),
    providers: [
      {
        provide: Gateway,
        inject: () => [Scope, CodeCallRuntime],
        useFactory: (scope: Scope, runtime: CodeCallRuntime) =>
          (built = new Gateway(config, upstreams, storage, scope, runtime)),
      },
    ],
    // They close from last to first, so the calls that CodeCall cuts off still reach the records.
    plugins: [
      LifetimePlugin.init({
        async close() {
          await built?.activity.flush();
          storage.close();
        },
      }),
      CodeCallPlugin.init({
        ...config.codecall,
        ...storage.options,
        sandbox: { fairShare: !hasOneCaller, ...config.codecall.sandbox },
        sources: [upstreams],
        onActivity: (record) => gateway().activity.append(record),
      }),
      MisplacedOptionsPlugin,
      linksPlugin(() => gateway().content),
      LifetimePlugin.init({ start: () => gateway().start(oneShot), close: () => built?.stopWatching() }),
    ],
  };
  return { server, gateway };
}

function instructionsFor({ servers, codecall }: GatewayConfig): string {
  const names = servers
    .filter(({ name, target }) => !("reason" in target) && !deniesServer(codecall, name))
    .map(({ name }) => name);
  return `A gateway to these MCP servers: ${names.join(", ") || "none"}. Search for their tools, which are named <server>.<tool>.`;
}
