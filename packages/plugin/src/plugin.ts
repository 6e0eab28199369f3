import { mendArguments, presetSettings } from "#core/plugin";
import { parseOptions } from "#core/sources";
import {
  DynamicPlugin,
  ListToolsHook,
  Plugin,
  PublicMcpError,
  Scope,
  ToolHook,
  ToolNotFoundError,
} from "codecall/host";
import type { FlowCtxOf, ProviderEntry, Surface, ToolDeclaration, ToolEntry } from "codecall/host";
import { AuditLoggerService } from "./audit.js";
import { HostedEngine } from "./hosted-engine.js";
import { executeTool, queryTool } from "./meta-tools/execute.js";
import { describeTool, searchTool } from "./meta-tools/find.js";
import { invokeTool } from "./meta-tools/invoke.js";
import { fitListing } from "./meta-tools/listing.js";
import { skillSearchTools } from "./meta-tools/search-skills.js";
import { codeCallPluginOptionsSchema, type CodeCallPluginOptions, type CodeCallPluginOptionsInput } from "./options.js";
import { isCallable, isExposed, isMetaTool } from "./policy/visibility.js";
import { beginSpan, endSpan, executeInSpan, spanOf } from "./request-spans.js";
import { CodeCallRuntime } from "./runtime.js";
import { settingsOf } from "./settings.js";

const SCRIPT_TOOLS: ReadonlySet<string | undefined> = new Set(["codecall:execute", "codecall:query"]);

/**
 * Lists a few meta-tools in place of a server's many: the model searches, reads schemas, and then calls one tool or
 * sends a script that calls several. Register it once, on an app or on the server; it covers every app either way.
 *
 * @example
 * plugins: [CodeCallPlugin.init({ vm: { preset: "full" } })]
 */
@Plugin({
  name: "codecall",
  scope: "server",
  providers: [{ provide: AuditLoggerService, useFactory: () => new AuditLoggerService() }],
  exports: [AuditLoggerService, CodeCallRuntime, HostedEngine],
})
export class CodeCallPlugin extends DynamicPlugin<CodeCallPluginOptions, CodeCallPluginOptionsInput> {
  #hosted: HostedEngine | undefined;

  /** Throws a `ZodError` for a wrong option. `init` calls it at once. */
  constructor(options: CodeCallPluginOptionsInput = {}) {
    const parsed = parseOptions(codeCallPluginOptionsSchema, options, "CodeCall options");
    super({ ...parsed, topK: options.topK ?? presetSettings(parsed.vm.preset).topK });
  }

  /** @internal */
  static override dynamicProviders(options: CodeCallPluginOptions): ProviderEntry[] {
    const useFactory = (scope: Scope, audit: AuditLoggerService): HostedEngine =>
      new HostedEngine(options, scope, audit);
    return [
      { provide: HostedEngine, inject: () => [Scope, AuditLoggerService], useFactory },
      { provide: CodeCallRuntime, inject: () => [HostedEngine], useFactory: (hosted: HostedEngine) => hosted },
    ];
  }

  /** @internal */
  static override dynamicTools(options: CodeCallPluginOptions): ToolDeclaration[] {
    const settings = settingsOf(options);
    return [
      searchTool(settings),
      describeTool(settings),
      executeTool(settings),
      invokeTool(settings),
      ...(settings.query ? [queryTool(settings)] : []),
      ...skillSearchTools(),
    ];
  }

  /** @internal */
  override async onStart(): Promise<void> {
    this.#hosted = this.get(HostedEngine);
    await this.#hosted.engine.start();
  }

  /** @internal */
  override async onDispose(): Promise<void> {
    await this.#hosted?.engine.close();
  }

  /** @internal A listing that shows only the meta-tools has no need to wait. */
  @ListToolsHook.Will("findTools")
  awaitSourcesToList(): Promise<void> | undefined {
    const { sources, mode, appIds } = this.options;
    const showsTheirTools = sources?.length && (mode !== "codecall_only" || appIds?.length);
    return showsTheirTools ? this.get(HostedEngine).engine.registry.ready() : undefined;
  }

  /** @internal The meta-tools wait for what they need themselves. */
  @ToolHook.Will("parseInput", { filter: ({ state }) => state.origin === "client" })
  awaitSourcesToCall({ state }: FlowCtxOf<"tools:call-tool">): Promise<void> | undefined {
    if (!this.options.sources?.length) return undefined;
    const tool = this.get(Scope).tools.find(state.input.name);
    return tool && isMetaTool(tool) ? undefined : this.get(HostedEngine).engine.registry.ready();
  }

  /** @internal */
  @ListToolsHook.Did("parseTools")
  fitMetaTools({ state }: FlowCtxOf<"tools:list-tools">): Promise<void> {
    return fitListing(this.get(HostedEngine), this.get(Scope), state);
  }

  /** @internal */
  @ToolHook.Did("findTool", { filter: ({ state }) => SCRIPT_TOOLS.has(state.tool?.name) })
  refuseDisabledExecute(): void {
    const { executeDisabled } = this.get(HostedEngine);
    if (executeDisabled !== undefined) throw new PublicMcpError(executeDisabled, "FEATURE_DISABLED", 403);
  }

  /** @internal */
  @ListToolsHook.Did("resolveConflicts", { priority: 1000 })
  unlistHiddenTools({ state }: FlowCtxOf<"tools:list-tools">): void {
    const { portableNames } = this.get(HostedEngine);
    state.resolvedTools = state.required.resolvedTools
      .filter(({ tool }) => isExposed(tool, this.options))
      .map((listed) => {
        // The host qualifies a name that two tools share, also when the other is one that CodeCall hides.
        const { tool, finalName } = listed;
        const unshared = finalName === tool.fullName && this.#callable(tool.name, state.surface).length === 1;
        const name = unshared ? tool.name : finalName;
        return { ...listed, finalName: portableNames?.portable(name) ?? name };
      });
  }

  /** @internal Runs before every other hook, so that none of them can tell a hidden tool from a missing one. */
  @ToolHook.Around("findTool", { priority: Number.MIN_SAFE_INTEGER, filter: ({ state }) => state.origin === "client" })
  async refuseHiddenTools({ state }: FlowCtxOf<"tools:call-tool">, next: () => Promise<void>): Promise<void> {
    const { engine, portableNames } = this.get(HostedEngine);
    const { name, arguments: given } = state.input;
    const spelling = portableNames?.original(name) ?? name;
    const [target] = this.#callable(spelling, state.surface);
    if (target) {
      const isFirst = target === this.get(Scope).tools.find(spelling);
      state.input = { name: isFirst ? spelling : target.fullName, arguments: given };
    }
    await next();
    const { tool } = state.required;
    if (!isExposed(tool, this.options)) {
      state.tool = undefined;
      throw new ToolNotFoundError(name);
    }
    // Mending an object gives an object.
    if (isMetaTool(tool))
      state.input.arguments = mendArguments(engine.settings, tool.inputSchema, given) as typeof given;
  }

  #callable(name: string, surface: Surface): ToolEntry[] {
    return this.get(Scope)
      .tools.findAll(name)
      .filter((tool) => isCallable(tool, surface, this.options));
  }

  /** @internal */
  @ToolHook.Did("findTool", { priority: Number.MIN_SAFE_INTEGER })
  beginSpan({ state }: FlowCtxOf<"tools:call-tool">): void {
    if (state.tool && isMetaTool(state.tool)) beginSpan(state, state.tool);
  }

  /** @internal */
  @ToolHook.Around("execute", { priority: Number.MIN_SAFE_INTEGER, filter: ({ state }) => spanOf(state) !== undefined })
  executeInSpan({ state }: FlowCtxOf<"tools:call-tool">, next: () => Promise<void>): Promise<void> {
    return executeInSpan(state, next);
  }

  /** @internal */
  @ToolHook.Will("finalize", { priority: Number.MIN_SAFE_INTEGER, filter: ({ state }) => spanOf(state) !== undefined })
  endSpan({ state }: FlowCtxOf<"tools:call-tool">): void {
    endSpan(state);
  }
}
