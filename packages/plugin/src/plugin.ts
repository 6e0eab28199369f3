import { DynamicPlugin, ListToolsHook, Plugin, Scope, ToolHook, ToolNotFoundError } from "codecall/host";
import type { FlowCtxOf, ProviderEntry, Surface, ToolDeclaration, ToolEntry } from "codecall/host";
import { parseJsonStrings, withoutBlanks } from "#schema";
import { AuditLoggerService } from "./audit.js";
import type { JsonObject } from "./json.js";
import {
  codeCallPluginOptionsSchema,
  type CodeCallPluginOptions,
  type CodeCallPluginOptionsInput,
} from "./options/schema.js";
import { resolveSettings } from "./options/settings.js";
import { isMetaTool } from "./policy/meta-tools.js";
import { isCallable, isExposed } from "./policy/rules.js";
import { Runtime } from "./runtime.js";
import { beginRequest, endRequest, executeInRequest, isObserved } from "./telemetry/requests.js";
import { describeTool } from "./tools/describe.js";
import { executeTool } from "./tools/execute.js";
import { invokeTool } from "./tools/invoke.js";
import { searchTool } from "./tools/search.js";
import { skillSearchTools } from "./tools/search-skills.js";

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
  exports: [AuditLoggerService, Runtime],
})
export class CodeCallPlugin extends DynamicPlugin<CodeCallPluginOptions, CodeCallPluginOptionsInput> {
  #runtime: Runtime | undefined;

  /** Throws a `ZodError` for a wrong option. `init` calls it at once. */
  constructor(options: CodeCallPluginOptionsInput = {}) {
    super(codeCallPluginOptionsSchema.parse(options));
  }

  /** @internal */
  static override dynamicProviders(options: CodeCallPluginOptions): ProviderEntry[] {
    const useFactory = (scope: Scope, audit: AuditLoggerService): Runtime =>
      new Runtime(resolveSettings(options), scope, audit);
    return [{ provide: Runtime, inject: () => [Scope, AuditLoggerService], useFactory }];
  }

  /** @internal */
  static override dynamicTools(options: CodeCallPluginOptions): ToolDeclaration[] {
    const settings = resolveSettings(options);
    return [
      searchTool(settings),
      describeTool(settings),
      executeTool(settings),
      invokeTool(settings),
      ...skillSearchTools(),
    ];
  }

  /** @internal */
  override async onStart(): Promise<void> {
    this.#runtime = this.get(Runtime);
    await this.#runtime.start();
  }

  /** @internal */
  override async onDispose(): Promise<void> {
    await this.#runtime?.close();
  }

  /** @internal */
  @ListToolsHook.Did("resolveConflicts", { priority: 1000 })
  unlistHiddenTools({ state }: FlowCtxOf<"tools:list-tools">): void {
    const { settings, portableNames } = this.get(Runtime);
    state.resolvedTools = state.required.resolvedTools
      .filter(({ tool }) => isExposed(tool, settings))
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
    const { settings, portableNames } = this.get(Runtime);
    const { name, arguments: given } = state.input;
    const spelling = portableNames?.original(name) ?? name;
    const [target] = this.#callable(spelling, state.surface);
    if (target) {
      const isFirst = target === this.get(Scope).tools.find(spelling);
      state.input = { name: isFirst ? spelling : target.fullName, arguments: given };
    }
    await next();
    const { tool } = state.required;
    if (!isExposed(tool, settings)) {
      state.tool = undefined;
      throw new ToolNotFoundError(name);
    }
    if (settings.limits.assists && isMetaTool(tool))
      state.input.arguments = withoutBlanks(tool.inputSchema, parseJsonStrings(tool.inputSchema, given)) as JsonObject;
  }

  #callable(name: string, surface: Surface): ToolEntry[] {
    const { settings } = this.get(Runtime);
    return this.get(Scope)
      .tools.findAll(name)
      .filter((tool) => isCallable(tool, surface, settings));
  }

  /** @internal From here to `finalize`, so that a request that a guard refuses has a span too. */
  @ToolHook.Did("findTool", { priority: Number.MIN_SAFE_INTEGER })
  beginSpan({ state }: FlowCtxOf<"tools:call-tool">): void {
    if (state.tool && isMetaTool(state.tool)) beginRequest(state, state.tool);
  }

  /** @internal */
  @ToolHook.Around("execute", { priority: Number.MIN_SAFE_INTEGER, filter: ({ state }) => isObserved(state) })
  executeInSpan({ state }: FlowCtxOf<"tools:call-tool">, next: () => Promise<void>): Promise<void> {
    return executeInRequest(state, next);
  }

  /** @internal */
  @ToolHook.Will("finalize", { priority: Number.MIN_SAFE_INTEGER, filter: ({ state }) => isObserved(state) })
  endSpan({ state }: FlowCtxOf<"tools:call-tool">): void {
    endRequest(state);
  }
}
