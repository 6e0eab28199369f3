// Where the gateway takes part in the host's flows.
import { isRecord, listedName } from "#plugin";
import { ListToolsHook, McpError, ToolHook, type FlowCtxOf, type ToolEntry } from "codecall/host";
import { CODE_EXECUTION_TOOL, featureDisabled } from "./code/tool.js";
import type { Gateway } from "./gateway.js";
import type { Upstream } from "./upstream/upstream.js";

type CallFlow = FlowCtxOf<"tools:call-tool">;
type ListFlow = FlowCtxOf<"tools:list-tools">;

const named =
  (name: string) =>
  ({ state }: CallFlow): boolean =>
    state.tool?.name === name && state.tool.owner.kind === "plugin";

export class GatewayHooks {
  constructor(private readonly gateway: Gateway) {}

  /** `code_execution` names each server as it calls it, and waits for that one alone. */
  @ToolHook.Will("parseInput", {
    filter: ({ state }) => state.origin === "client" && state.input.name !== CODE_EXECUTION_TOOL,
  })
  awaitUpstreams(): Promise<void> {
    return this.gateway.awaitStartup();
  }

  @ListToolsHook.Will("findTools")
  async awaitListedUpstreams(): Promise<void> {
    const { mode, appIds } = this.gateway.runtime.settings;
    if (mode !== "codecall_only" || appIds?.length) await this.gateway.awaitStartup();
  }

  /** Waits ahead of the stage, so that a call that ends in a queue counts as one that was never sent. */
  @ToolHook.Around("execute", { filter: ({ state }) => state.tool?.owner.kind === "app" })
  async admitCall({ state }: CallFlow, next: () => Promise<void>): Promise<void> {
    const { tool, toolContext } = state.required;
    const { queue, config, activity } = this.gateway;
    const upstream = this.#upstreamOf(tool);
    if (!upstream) return next();
    const { signal, input } = toolContext;
    const since = performance.now();
    const record = (error: string | undefined): void =>
      activity.record(toolContext, "tool_call", {
        server: upstream.entry.name,
        tool: tool.name.slice(upstream.entry.name.length + 1),
        input,
        ok: error === undefined,
        error,
        durationMs: Math.round(performance.now() - since),
      });
    try {
      await upstream.queue.run(tool.name, signal, async () => {
        await upstream.ensureReady(config.startupWaitMs, signal);
        await queue.run(tool.name, signal, next);
      });
      record(isRecord(toolContext.output) && toolContext.output.isError ? "UPSTREAM_ERROR" : undefined);
    } catch (error) {
      record(error instanceof McpError ? error.code : "INTERNAL_ERROR");
      throw error;
    }
  }

  @ToolHook.Did("findTool", { filter: named("codecall:execute") })
  refuseDisabledExecute(): void {
    if (this.gateway.codeExecution.enabled === false) throw featureDisabled();
  }

  @ToolHook.Around("execute", { filter: named("codecall:execute") })
  async recordExecution({ state }: CallFlow, next: () => Promise<void>): Promise<void> {
    const { toolContext } = state.required;
    const since = performance.now();
    try {
      await next();
    } finally {
      const { output, input } = toolContext;
      const fields = isRecord(output) && isRecord(output.structuredContent) ? output.structuredContent : undefined;
      const status = fields?.status ?? (output === undefined ? "runtime_error" : "paused");
      this.gateway.activity.record(toolContext, "execution", {
        tool: "codecall_execute",
        code: input.script,
        ok: status === "ok",
        error: status === "ok" ? undefined : status,
        durationMs: Math.round(performance.now() - since),
      });
    }
  }

  /** Without this, a model would take a server that is down for one that has no such tool. */
  @ToolHook.Did("execute", { filter: named("codecall:search") })
  reportMissingServers({ state }: CallFlow): void {
    const { toolContext } = state.required;
    const { output } = toolContext;
    const missing = [...this.gateway.upstreams.values()].flatMap(warningAbout);
    if (missing.length === 0 || !isRecord(output) || !Array.isArray(output.warnings)) return;
    toolContext.output = { ...output, warnings: [...output.warnings, ...missing] };
  }

  /** The same for a call to a server that has never listed its tools. */
  @ToolHook.Did("execute", { filter: named("codecall:invoke") })
  explainRefusedCall({ state }: CallFlow): void {
    const { toolContext } = state.required;
    const { input, output } = toolContext;
    if (!isRecord(output) || !output.isError || !Array.isArray(output.content)) return;
    const text = this.#whyMissing(input.tool);
    if (text) toolContext.output = { ...output, content: [...output.content, { type: "text", text }] };
  }

  @ToolHook.Did("execute", { filter: named("codecall:execute") })
  explainFailedScript({ state }: CallFlow): void {
    const { toolContext } = state.required;
    const { output } = toolContext;
    if (!isRecord(output) || !isRecord(output.structuredContent) || !Array.isArray(output.content)) return;
    const { error } = output.structuredContent;
    if (!isRecord(error) || error.hint === undefined) return;
    const undeclared = error.name === "ReferenceError" ? /[\w$]+/.exec(String(error.message))?.[0] : undefined;
    const hint = this.#whyMissing(undeclared ? `${undeclared}.` : error.toolName);
    if (!hint) return;
    const structuredContent = { ...output.structuredContent, error: { ...error, hint } };
    const content = output.content.with(0, { type: "text", text: JSON.stringify(structuredContent) });
    toolContext.output = { ...output, content, structuredContent };
  }

  @ListToolsHook.Did("parseTools")
  unlistDisabledExecute({ state }: ListFlow): void {
    if (this.gateway.codeExecution.enabled !== false) return;
    const execute = listedName("execute", this.gateway.runtime.settings);
    const mention = new RegExp(` or ${execute}| [^.]*, use ${execute}\\.`, "g");
    const tools = state.required.output.tools.filter(({ name }) => name !== execute);
    state.output = { tools: tools.map((tool) => ({ ...tool, description: tool.description?.replace(mention, "") })) };
  }

  /** Why the server that a tool's name begins with has no tools, in either spelling of its name. */
  #whyMissing(toolName: unknown): string | undefined {
    if (typeof toolName !== "string") return undefined;
    const begins = (name: string): boolean => toolName.startsWith(`${name}.`);
    return [...this.gateway.upstreams.values()]
      .filter(
        ({ entry: { name }, status }) =>
          status.tools === 0 && (begins(name) || begins(name.replace(/[^\w$]/g, "_").replace(/^\d/, "_$&"))),
      )
      .flatMap(warningAbout)[0]?.message;
  }

  #upstreamOf({ appId }: ToolEntry): Upstream | undefined {
    return appId === undefined ? undefined : this.gateway.upstreams.get(appId);
  }
}

function warningAbout({ entry, obstacle, status }: Upstream): { type: string; message: string }[] {
  if (obstacle === undefined || ["disabled", "quarantined", "skipped"].includes(status.state)) return [];
  const login = status.state === "needs-login";
  const advice = login
    ? 'Ask the user to put a token in its "headers" in the gateway\'s config'
    : "`codecall doctor` tells the user why";
  const next = status.state === "starting" ? "Search again shortly" : advice;
  return [
    {
      type: login ? "server_needs_login" : "server_unavailable",
      message: `The server "${entry.name}" is unavailable: ${obstacle}. ${next}.`,
    },
  ];
}
