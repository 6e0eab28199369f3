import { isInterruption, reportedFailure, type SourceContext } from "#core/sources";
import type { SourceCallContext, CallOutcome, InputCheck, Outage, Source, Tool } from "codecall/core";
import { InputRequiredError, type Scope, type ToolContext } from "codecall/host";
import { answersForTool } from "../meta-tools/relayed-question.js";
import { checkHostInput } from "./check-input.js";
import { failureOfError, unwrapped } from "./failures.js";
import { entryOf, toolOf } from "./host-tool.js";
import { isMounted, type GatedCall, type MountedSource } from "./mounted-source.js";
import { withRecordAsData } from "./own-results.js";

/**
 * The host's tools as a source. A call goes through the host's flow, where the tool's own hooks and guards apply. The
 * plugin's other sources are mounted in the host, so theirs do too.
 */
export class HostSource implements Source {
  #unsubscribe: (() => void) | undefined;

  constructor(
    private readonly scope: Scope,
    private readonly mounted: readonly MountedSource[],
    /** Off under the agentscript dialect, which takes any record with a `content` list for a result. */
    private readonly readsRecords: boolean,
  ) {}

  async start({ toolsChanged }: SourceContext): Promise<void> {
    this.#unsubscribe = this.scope.tools.subscribe(toolsChanged);
    await Promise.all(this.mounted.map((each) => each.start()));
  }

  tools(): Tool[] {
    return this.scope.tools.list().map(toolOf);
  }

  async ready(appId?: string): Promise<void> {
    await Promise.all(this.mounted.map(({ source }) => source.ready?.(appId)));
  }

  outages(): Outage[] {
    return this.mounted.flatMap(({ source }) => source.outages?.() ?? []);
  }

  instructionsFor(tool: Tool): string | undefined {
    return this.mounted.map((each) => each.instructionsFor(entryOf(tool))).find(Boolean);
  }

  checkInput(
    tool: Tool,
    input: Record<string, unknown>,
    request: { context: unknown; signal: AbortSignal },
  ): Promise<InputCheck> {
    return checkHostInput(tool, input, {
      metaTool: request.context as ToolContext,
      signal: request.signal,
      mounted: this.mounted,
    });
  }

  async call(tool: Tool, input: Record<string, unknown>, context: SourceCallContext): Promise<CallOutcome> {
    // Every request of the plugin has its meta-tool's context.
    const metaTool = context.context as ToolContext;
    const entry = entryOf(tool);
    const gated: GatedCall = { setSent: context.setSent, trace: context.trace };
    let returned = false;
    let json: string | undefined;
    context.setSent(false);
    try {
      const result = await metaTool.callTool(entry, input, {
        ...answersForTool(metaTool),
        signal: context.signal,
        // The run decides when its calls end, and it may outlast the request.
        detached: true,
        idempotencyKey: context.idempotencyKey,
        onProgress: ({ progress, total, message }) => context.progress(progress, total, message),
        onDispatch: () => {
          context.setSent(true);
          for (const each of this.mounted) each.expect(entry, gated);
        },
        onReturn: () => (returned = true),
        onJson: (text) => (json = text),
      });
      if (!result.isError)
        return {
          kind: "result",
          result: this.readsRecords && !isMounted(entry) ? withRecordAsData(result) : result,
          json,
        };
      const failure = reportedFailure(result);
      return { ...failure, effect: gated.effect ?? failure.effect };
    } catch (error) {
      if (error instanceof InputRequiredError) return { kind: "question", question: error.request };
      const effect = returned ? "unknown" : (gated.effect ?? (isInterruption(unwrapped(error)) ? "unknown" : "none"));
      return { ...failureOfError(error, { tool, input }), effect };
    }
  }

  async close(): Promise<void> {
    this.#unsubscribe?.();
    await Promise.all(this.mounted.map((each) => each.close()));
  }
}
