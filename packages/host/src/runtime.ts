import { Container } from "./container.js";
import { PromptTable } from "./content/prompts.js";
import { ResourceTable } from "./content/resources.js";
import { SkillTable } from "./content/skills.js";
import { type Members, type ServerConfig, apps } from "./declare/app.js";
import { type Class, idFromName } from "./declare/declarations.js";
import {
  type DynamicPlugin,
  type PluginInstance,
  PluginRegistration,
  pluginProviders,
  plugins,
} from "./declare/plugin.js";
import type { ProviderEntry } from "./declare/provider.js";
import { warnOfUnusedFields } from "./declare/transport.js";
import { HookTable } from "./flows/hook-table.js";
import { AuthorityRules } from "./guards/authorities.js";
import { Guards } from "./guards/guards.js";
import { createLogger } from "./logger.js";
import { ClientElicitation } from "./protocol/client-elicitation.js";
import { ClientRoots } from "./protocol/client-roots.js";
import { RedisConnection } from "./redis/connection.js";
import { RedisRateLimitStore } from "./redis/rate-limits.js";
import { type ContentKind, Scope } from "./scope.js";
import { type Home, describeOwner } from "./tools/entry.js";
import { ToolTable } from "./tools/registry.js";
import { OpenRequests, WIND_UP_MS } from "./open-requests.js";

/** Everything that one server holds. It outlives the SDK's per-request and per-connection objects. */
export class Runtime {
  readonly config: ServerConfig;
  readonly scope: Scope;
  readonly tools: ToolTable;
  readonly resources: ResourceTable;
  readonly prompts: PromptTable;
  readonly hooks = new HookTable();
  readonly authorities: AuthorityRules;
  readonly guards: Guards;
  readonly redis: RedisConnection | undefined;
  readonly requests = new OpenRequests();
  readonly clientRoots: ClientRoots;
  readonly clientElicitation: ClientElicitation;
  readonly contentListeners = new Set<(kind: ContentKind) => void>();
  readonly #skills = new SkillTable();
  readonly #root: Home;
  /** The server's own, under undefined, and each app's. */
  readonly #homes = new Map<string | undefined, Home>();
  readonly #plugins: { instance: PluginInstance; type: Class; home: Home }[] = [];
  /** Each container, with the app that its providers' hooks apply to. */
  readonly #containers = new Map<Container, string | undefined>();
  readonly #started: PluginInstance[] = [];
  #disposal: Promise<void> | undefined;

  static async start(config: ServerConfig, { stdio = false } = {}): Promise<Runtime> {
    const runtime = new Runtime(config, stdio);
    warnOfUnusedFields(config, runtime.scope.logger);
    try {
      await runtime.redis?.open();
      await runtime.#assemble();
    } catch (error) {
      await runtime.dispose();
      throw error;
    }
    return runtime;
  }

  private constructor(config: ServerConfig, stdio: boolean) {
    const logger = createLogger(config.logging);
    this.config = config;
    this.authorities = new AuthorityRules(config.authorities, logger);
    const redis = config.redis === undefined ? undefined : new RedisConnection(config.redis, config.info.name, logger);
    const { enabled, storage = redis && new RedisRateLimitStore(redis), keyPrefix } = config.throttle ?? {};
    this.redis = redis;
    this.guards = new Guards({ ...config.throttle, storage }, logger);
    this.tools = new ToolTable(this.#homes, this.authorities, logger);
    this.clientRoots = new ClientRoots(logger, stdio);
    this.clientElicitation = new ClientElicitation(stdio);
    this.scope = {
      info: config.info,
      logger,
      tools: this.tools,
      skills: { list: () => this.#skills.list() },
      guards: enabled === false ? new Guards({ storage, keyPrefix }, logger) : this.guards,
      redis: redis && { eval: (script, keys, args) => redis.eval(script, keys, args) },
      clientRoots: this.clientRoots,
      clientsMayElicit: () => this.clientElicitation.isPossible(),
      announceChange: (kind) => this.contentListeners.forEach((listener) => listener(kind)),
      denial: (tool, authInfo, input) => this.authorities.denial(tool.metadata.authorities, authInfo, input),
    };
    this.resources = new ResourceTable(this.scope);
    this.prompts = new PromptTable(this.scope);
    this.#root = { owner: { kind: "server", id: "server" }, appId: undefined, providers: new Container() };
  }

  /** Never rejects, and does its work once. */
  dispose(): Promise<void> {
    return (this.#disposal ??= (async () => {
      this.clientRoots.close();
      this.clientElicitation.close();
      for (const plugin of this.#started.toReversed()) {
        try {
          await plugin.onDispose?.();
        } catch (error) {
          this.scope.logger.error("A plugin's onDispose failed", { plugin: plugin.constructor.name, error });
        }
      }
      await this.guards.destroy();
      const { disposals } = this.#root.providers;
      // Calls that have just been cancelled are still storing what they did.
      if (this.redis || !disposals.isEmpty) await this.requests.idle(WIND_UP_MS);
      await disposals.run(this.scope.logger);
      this.redis?.close();
    })());
  }

  async #assemble(): Promise<void> {
    const root = this.#root;
    root.providers.register([{ provide: Scope, useValue: this.scope }], "The host");
    this.#homes.set(undefined, root);
    await this.#addMembers(root, this.config, undefined);
    await this.#addPlugins(this.config, root, true);
    for (const type of this.config.apps ?? []) {
      const app = apps.require(type, "The server");
      const id = app.id ?? idFromName(app.name);
      if (this.#homes.has(id)) throw new Error(`Two apps have the id "${id}"`);
      const home: Home = { owner: { kind: "app", id }, appId: id, providers: new Container(root.providers) };
      this.#homes.set(id, home);
      await this.#addMembers(home, app, id);
      await this.#addPlugins(app, home, false);
    }
    for (const { declaration, listed } of this.#skills.resources()) this.resources.add(declaration, root, listed);

    // Only now, so that a provider may depend on the export of a plugin that is listed after it.
    const hooked = new Set<unknown>();
    for (const [container, hookedApp] of this.#containers) {
      for (const value of await container.start()) {
        if (typeof value === "object" && value !== null && !hooked.has(value)) this.hooks.add(value, hookedApp);
        hooked.add(value);
      }
    }
    for (const { instance } of this.#plugins) {
      this.#started.push(instance);
      await instance.onStart?.();
    }
  }

  async #addMembers(home: Home, members: Members, hookedApp: string | undefined): Promise<void> {
    this.#containers.set(home.providers, hookedApp);
    home.providers.register(members.providers, describeOwner(home.owner));
    this.tools.change(home, members.tools ?? []);
    for (const resource of members.resources ?? []) this.resources.add(resource, home);
    for (const prompt of members.prompts ?? []) this.prompts.add(prompt, home);
    for (const skill of members.skills ?? []) await this.#skills.add(skill, home);
  }

  async #addPlugins({ plugins: entries = [] }: Members, parent: Home, inServerWide: boolean): Promise<void> {
    for (const entry of entries) {
      const type = entry instanceof PluginRegistration ? entry.type : entry;
      const metadata = plugins.require(type, describeOwner(parent.owner));
      const statics = type as Partial<typeof DynamicPlugin>;
      const registration =
        entry instanceof PluginRegistration ? entry : (statics.init?.() ?? new PluginRegistration(type));
      const serverWide = inServerWide || metadata.scope === "server";
      if (metadata.scope === "server" && this.#plugins.some((other) => other.type === type)) {
        throw new Error(`The plugin "${metadata.name}" covers the whole server, so register it only once`);
      }
      const owner = { kind: "plugin", id: this.#freePluginId(metadata.id ?? idFromName(metadata.name)) } as const;
      const home: Home = { owner, appId: parent.appId, providers: new Container(parent.providers) };
      const hookedApp = serverWide ? undefined : parent.appId;

      const instance = await registration.instantiate(parent.providers);
      const options = instance.options as never;
      pluginProviders.set(instance, home.providers);
      this.hooks.add(instance, hookedApp);
      this.#plugins.push({ instance, type, home });
      await this.#addMembers(
        home,
        {
          ...metadata,
          providers: [...(metadata.providers ?? []), ...(statics.dynamicProviders?.(options) ?? [])],
          tools: [...(metadata.tools ?? []), ...(statics.dynamicTools?.(options) ?? [])],
        },
        hookedApp,
      );
      for (const exported of metadata.exports ?? []) {
        const token = typeof exported === "object" ? exported.provide : exported;
        // An export may stand for its own declaration.
        if (!home.providers.owns(token)) home.providers.register([exported as ProviderEntry], describeOwner(owner));
        home.providers.export(token, (this.#homes.get(hookedApp) ?? this.#root).providers);
      }
      await this.#addPlugins(metadata, home, serverWide);
    }
  }

  /** A plugin that several apps register is numbered from its second use on, so that full names stay unique. */
  #freePluginId(wanted: string): string {
    let id = wanted;
    for (let n = 2; this.#plugins.some(({ home }) => home.owner.id === id); n++) id = `${wanted}-${n}`;
    return id;
  }
}
