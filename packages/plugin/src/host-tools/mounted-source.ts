import { SourceLifetime, callSource, instructionsOf, type SourceReply } from "#core/plugin";
import type { SourceContext, ToolResult } from "#core/sources";
import { replaceLongIntegers } from "#schema";
import { trace } from "@opentelemetry/api";
import type { SourceCallContext, InputCheck, Source, Tool } from "codecall/core";
import { tool as declare, type Scope, type ToolContext, type ToolDeclaration, type ToolEntry } from "codecall/host";
import { SourceError } from "./failures.js";
import { AskingCalls, type HostedCall } from "./asking-calls.js";

/** A call that came through the engine's gate, which needs to know what only the source can tell. */
export interface GatedCall {
  setSent: SourceCallContext["setSent"];
  trace: SourceCallContext["trace"];
  /** Set once the source has answered. A hook may make the call again, and a doubt outlasts that. */
  effect?: "none" | "unknown";
}

export type DirectCallListener = (
  context: ToolContext,
  call: { tool: Tool; name: string; input: Record<string, unknown> },
  reply: SourceReply,
  since: number,
) => void;

const mountedEntries = new WeakMap<ToolEntry, Tool>();

/** Whether the tool is some source's, and not the host's own. */
export function isMounted(entry: ToolEntry): boolean {
  return mountedEntries.has(entry);
}

/** The tool as its source lists it. Undefined for one of the host's own. */
export function mountedTool(entry: ToolEntry): Tool | undefined {
  return mountedEntries.get(entry);
}

/** Keeps a source's tools among the host's own, so that modes, hooks and guards treat them alike. */
export class MountedSource {
  readonly #entries = new Map<Tool, ToolEntry>();
  readonly #own = new WeakMap<ToolEntry, Tool>();
  readonly #lifetime: SourceLifetime;
  #asking: AskingCalls | undefined;
  #expected: GatedCall | undefined;

  constructor(
    readonly source: Source,
    private readonly scope: Scope,
    private readonly onDirectCall: DirectCallListener,
  ) {
    this.#lifetime = new SourceLifetime(source);
  }

  /** Rejects if the source does, or the host refuses one of its tools. */
  async start(): Promise<void> {
    const { logger, clientRoots } = this.scope;
    const toolsChanged = (): void => {
      for (const error of this.#update()) logger.error("A source's tools could not be added", { error });
    };
    const clients: SourceContext["clients"] = {
      roots: () => clientRoots.list(),
      onRootsChanged: (listener) => clientRoots.subscribe(listener),
      mayAskUser: () => this.scope.clientsMayElicit(),
    };
    await this.#lifetime.start({ logger, toolsChanged, clients });
    const [error] = this.#update();
    if (error) throw error;
  }

  close(): Promise<void> {
    this.#asking?.close();
    return this.#lifetime.close();
  }

  /** Undefined for a tool that is not this source's. */
  instructionsFor(entry: ToolEntry): string | undefined {
    const tool = this.#own.get(entry);
    return tool && instructionsOf(this.source, tool);
  }

  /** Undefined for a tool that is not this source's, too. */
  async checkInput(entry: ToolEntry, input: Record<string, unknown>, context: ToolContext): Promise<InputCheck> {
    const tool = this.#own.get(entry);
    return tool && this.source.checkInput?.(tool, input, { context, signal: context.signal });
  }

  /** Call it from `onDispatch`. The host runs the tool's handler next, with nothing in between. */
  expect(entry: ToolEntry, call: GatedCall): void {
    this.#expected = this.#own.has(entry) ? call : undefined;
  }

  /** Each app's tools change in one step, or not at all. Gives the errors of those that did not. */
  #update(): unknown[] {
    const wanted = new Set(this.source.tools());
    const leaving = [...this.#entries.keys()].filter((tool) => !wanted.has(tool));
    const arriving = [...wanted].filter((tool) => !this.#entries.has(tool));
    return [...new Set([...leaving, ...arriving].map(({ appId }) => appId))].flatMap((appId) => {
      const inApp = (tool: Tool): boolean => tool.appId === appId;
      try {
        this.#change(appId, leaving.filter(inApp), arriving.filter(inApp));
        return [];
      } catch (error) {
        return [error];
      }
    });
  }

  #change(appId: string | undefined, leaving: readonly Tool[], arriving: readonly Tool[]): void {
    const added = this.scope.tools.update({
      appId,
      createApp: true,
      remove: leaving.flatMap((tool) => this.#entries.get(tool) ?? []),
      add: arriving.map((tool) => this.#declare(tool)),
    });
    for (const tool of leaving) this.#entries.delete(tool);
    for (const [index, entry] of added.entries()) {
      this.#entries.set(arriving[index] as Tool, entry);
      mountedEntries.set(entry, arriving[index] as Tool);
      this.#own.set(entry, arriving[index] as Tool);
    }
  }

  #declare(tool: Tool): ToolDeclaration {
    const { name, aliases, title, description, annotations, tags, examples, _meta } = tool;
    const schemas = { inputSchema: {}, rawInputSchema: tool.inputSchema, rawOutputSchema: promisedBy(tool) };
    const metadata = { name, aliases, title, description, annotations, tags, examples, _meta, ...schemas };
    return declare(metadata)((input, context) => this.#call(tool, input, context));
  }

  async #call(tool: Tool, input: Record<string, unknown>, context: ToolContext): Promise<object> {
    const gated = this.#expected;
    this.#expected = undefined;
    const since = performance.now();
    const call: HostedCall = {
      caller: context.caller,
      signal: context.signal,
      context,
      idempotencyKey: context.idempotencyKey,
      progress: (...report) => void context.progress(...report),
      setSent: (sent) => gated?.setSent(sent || gated.effect === "unknown"),
      // With no SDK registered there is no span of ours, and the client's own is passed on.
      trace: (gated ? gated.trace : trace.getActiveSpan()?.spanContext()) ?? context.rpc?.trace,
    };
    const send = (each: SourceCallContext): Promise<SourceReply> =>
      callSource(this.source, tool, input, each, this.scope.logger);
    const reply = await (this.source.asksUser
      ? (this.#asking ??= new AskingCalls()).call(tool, call, send)
      : send(call));
    if (!gated) this.onDirectCall(context, { tool, name: tool.name, input }, reply, since);
    else if (gated.effect !== "unknown") gated.effect = reply.kind === "failure" ? reply.effect : "unknown";
    if (reply.kind === "question") return reply.question;
    if (reply.kind === "result") return gated ? reply.result : asPromised(tool, reply.result);
    if (reply.result) return { ...reply.result, isError: true };
    throw reply.message === undefined
      ? (reply.cause ?? new Error("Its source gave no reason"))
      : new SourceError(reply);
  }
}

function promisedBy({ outputSchema, outputIsHint }: Tool): Tool["outputSchema"] {
  return outputIsHint ? undefined : outputSchema;
}

/** A client that calls a listed tool throws away a result with a string where the schema promises a number. */
function asPromised(tool: Tool, result: ToolResult): ToolResult {
  const outputSchema = promisedBy(tool);
  if (!outputSchema || result.structuredContent === undefined) return result;
  return { ...result, structuredContent: replaceLongIntegers(outputSchema, result.structuredContent, Number) };
}
