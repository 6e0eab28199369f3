import type { CallToolResult, InputRequiredResult } from "@modelcontextprotocol/server";
import {
  AuthorityDeniedError,
  CancelledError,
  ExecutionTimeoutError,
  InputRequiredError,
  InvalidInputError,
  McpError,
  RateLimitError,
  ToolExecutionError,
  ToolNotFoundError,
} from "../errors.js";
import { buildPartitionContext } from "../guards/limits.js";
import { isInputRequiredResult } from "../input-required.js";
import { isRecord } from "../json.js";
import { logFailure } from "../logger.js";
import { andThen } from "../maybe.js";
import { type Invocation, abortedSignal, combinedSignal, endInvocation } from "../request.js";
import type { Runtime } from "../runtime.js";
import type { CallToolOptions, ToolCall } from "../tools/context.js";
import { RegisteredTool, type ToolEntry, isReachable } from "../tools/entry.js";
import { checkOutput, toResult } from "../tools/results.js";
import type { CallFields, StageOf } from "./flows.js";
import { EarlyAnswer, FlowRun } from "./run.js";

type Stage = StageOf<"tools:call-tool">;
type Outcome = CallToolResult | InputRequiredResult;

/** Tools that call each other without end would otherwise use up the memory, since no stack overflows. */
const MAX_NESTING = 32;

/** Runs a client's call. Rejects with the failure; `errorResult` turns that into what the client sees. */
export async function callTool(
  runtime: Runtime,
  invocation: Invocation,
  name: string,
  args: unknown,
): Promise<{ outcome: Outcome; tool?: ToolEntry }> {
  const run = new CallRun(runtime, invocation, name, args, []);
  return { outcome: await run.run(), tool: run.state.tool };
}

/** For a caller that is code, and so cannot answer a tool's question. */
export function requireComplete<Result>(name: string, outcome: Result | InputRequiredResult): Result {
  if (isInputRequiredResult(outcome)) throw new InputRequiredError(name, outcome);
  return outcome;
}

class CallRun extends FlowRun<CallFields> {
  readonly #runtime: Runtime;
  readonly #invocation: Invocation;
  readonly #target: string | ToolEntry;
  readonly #options: CallToolOptions | undefined;
  readonly #callersSignals: readonly AbortSignal[];
  #releases: (() => void)[] | undefined;

  constructor(
    runtime: Runtime,
    invocation: Invocation,
    target: string | ToolEntry,
    args: unknown,
    parents: readonly ToolEntry[],
    options?: CallToolOptions,
  ) {
    const { context, surface, channel } = invocation.request;
    const named = typeof target !== "object";
    super(
      {
        // The parseInput stage checks the arguments' type.
        input: { name: named ? target : target.name, arguments: (args ?? {}) as Record<string, unknown> },
        authInfo: context.authInfo,
        surface,
        origin: parents.length === 0 ? "client" : "server",
        parents,
        rpc: parents.length === 0 ? channel?.rpc : undefined,
      },
      // Until findTool has run, the hooks are those of the app that the name seems to belong to.
      runtime.hooks.forApp((named ? runtime.tools.find(target) : target)?.appId),
    );
    this.#runtime = runtime;
    this.#invocation = invocation;
    this.#target = target;
    this.#options = options;
    this.#callersSignals = invocation.signals;
  }

  async run(): Promise<Outcome> {
    const { request } = this.#invocation;
    request.running++;
    await this.runStages("tools:call-tool");
    // A hook may have skipped releaseSemaphore, and a slot must not leak.
    this.#release();
    const disposing = endInvocation(request, this.#runtime.scope.logger);
    if (disposing) await disposing;
    const { error, output, tool, input } = this.state;
    if (!error) return this.#reportJson(output ?? this.#result());
    logFailure(this.#runtime.scope.logger, "A tool call failed", error, { tool: tool?.fullName ?? input.name });
    throw error;
  }

  #reportJson(outcome: Outcome): Outcome {
    const { tool, rawOutput } = this.state;
    const hooks = this.plan.get("finalize");
    const mayBeChanged = hooks && hooks.around.length + hooks.stage.length + hooks.did.length > 0;
    const isOwn =
      outcome !== rawOutput && !mayBeChanged && tool instanceof RegisteredTool && tool.output?.form !== "text";
    // Of data, `toResult` makes one text, which is the JSON of the structured content if there is any.
    const { content, structuredContent } = outcome as CallToolResult;
    const [block] = isOwn && structuredContent !== undefined ? content : [];
    if (block?.type === "text") this.#options?.onJson?.(block.text);
    return outcome;
  }

  protected work(stage: Stage): unknown {
    const { state } = this;
    switch (stage) {
      case "parseInput":
        return this.#parseInput();
      case "findTool":
        return this.#findTool();
      case "checkToolAuthorization":
        // Again, since a hook may have put another tool in its place.
        if (!this.#reaches(this.#tool)) throw new ToolNotFoundError(state.input.name);
        return undefined;
      case "checkEntryAuthorities":
        return this.#checkAuthorities();
      case "createToolCallContext":
        return this.#createContext();
      case "acquireQuota":
        return this.#acquireQuota();
      case "acquireSemaphore":
        return this.#acquireSemaphore();
      case "validateInput":
        return this.#validateInput();
      case "execute":
        return this.#execute();
      case "validateOutput":
        return andThen(checkOutput(this.#tool.output, this.#context.output), (value) => void (state.rawOutput = value));
      case "releaseSemaphore":
        return this.#release();
      case "releaseQuota":
        // A sliding window gives nothing back. The stage is the other half of a hook's own acquireQuota.
        return undefined;
      case "finalize":
        if (!state.error) state.output = this.#result();
        return undefined;
    }
  }

  protected override enter(stage: Stage): void {
    if (stage === "execute") this.#options?.onValidated?.(this.#context.input);
  }

  protected answer(value: unknown): void {
    this.state.rawOutput = value;
    this.state.output = undefined;
  }

  protected hookTarget(): object | undefined {
    return this.state.toolContext;
  }

  get #tool(): RegisteredTool {
    const { tool, input } = this.state;
    if (tool instanceof RegisteredTool) return tool;
    throw new ToolNotFoundError(input.name);
  }

  get #context(): NonNullable<CallFields["toolContext"]> {
    return this.state.toolContext ?? this.state.required.toolContext;
  }

  #parseInput(): void {
    const { input, parents } = this.state;
    if (typeof input.name !== "string") throw new InvalidInputError("A tool's name must be a string");
    if (!isRecord(input.arguments)) throw new InvalidInputError("Tool arguments must be an object");
    if (parents.length > MAX_NESTING) {
      throw new McpError(`Calls to "${input.name}" are nested more than ${MAX_NESTING} deep`, "NESTING_LIMIT");
    }
  }

  #findTool(): void {
    const { tools, hooks } = this.#runtime;
    const { name } = this.state.input;
    const target = this.#target;
    const tool =
      typeof target === "object" && target.name === name
        ? tools.findAll(name).find((each) => each === target)
        : tools.findAll(name).find((each) => this.#reaches(each));
    if (!tool) throw new ToolNotFoundError(name);
    this.state.tool = tool;
    this.plan = hooks.forApp(tool.appId);
  }

  #reaches(tool: ToolEntry): boolean {
    return this.state.origin === "server" || isReachable(tool, this.state.surface);
  }

  #checkAuthorities(): unknown {
    const tool = this.#tool;
    const { authInfo, input } = this.state;
    return andThen(this.#runtime.authorities.denial(tool.metadata.authorities, authInfo, input.arguments), (reason) => {
      if (reason !== undefined) throw new AuthorityDeniedError(tool.fullName, reason);
    });
  }

  #createContext(): unknown {
    const tool = this.#tool;
    const { state } = this;
    const call: ToolCall = {
      tool,
      state,
      scope: this.#runtime.scope,
      providers: tool.providers,
      invocation: this.#invocation,
      callTool: (target, args, options) => this.#callNested(target, args, options),
    };
    return andThen(tool.providers.prepare(this.#invocation.request), () => {
      state.toolContext = tool.createContext(call);
      if (this.#options?.idempotencyKey !== undefined)
        state.toolContext.idempotencyKey ??= this.#options.idempotencyKey;
      this.plan = this.#runtime.hooks.forTool(tool, state.toolContext);
    });
  }

  async #callNested(target: string | ToolEntry, args: unknown, options: CallToolOptions = {}): Promise<CallToolResult> {
    const { request } = this.#invocation;
    const signals = options.detached ? [] : this.#invocation.signals;
    const { signal, progressToken, onProgress, inputResponses, requestState } = options;
    const invocation: Invocation = {
      request,
      inputResponses,
      requestState,
      signals: signal && !signals.includes(signal) ? [...signals, signal] : signals,
      onProgress:
        progressToken === undefined
          ? onProgress
          : (progress) => Promise.all([onProgress?.(progress), request.channel?.progress(progressToken, progress)]),
    };
    const run = new CallRun(this.#runtime, invocation, target, args, [...this.state.parents, this.#tool], options);
    return requireComplete(run.state.input.name, await run.run());
  }

  #acquireQuota(): Promise<void> | undefined {
    const { guards } = this.#runtime;
    const { fullName, metadata } = this.#tool;
    if (!guards.limitsRate(metadata.rateLimit)) return undefined;
    return (async () => {
      const partition = buildPartitionContext(this.#invocation.request.context);
      let verdict = await guards.checkGlobalRateLimit(partition);
      if (verdict.allowed) verdict = await guards.checkRateLimit(fullName, metadata.rateLimit, partition);
      if (!verdict.allowed) throw new RateLimitError(Math.ceil((verdict.retryAfterMs ?? verdict.resetMs) / 1000));
    })();
  }

  #acquireSemaphore(): Promise<void> | undefined {
    const { guards } = this.#runtime;
    const tool = this.#tool;
    if (!guards.limitsConcurrency(tool.metadata.concurrency)) return undefined;
    return (async () => {
      const partition = buildPartitionContext(this.#invocation.request.context);
      const signal = combinedSignal(this.#invocation.signals);
      const releases = (this.#releases ??= []);
      // A nested call runs under its parent's server-wide slot: waiting for another could wait for itself.
      if (this.state.origin === "client") releases.push(await guards.acquireGlobalSlot(partition, signal));
      releases.push(await guards.acquireSlot(tool, tool.metadata.concurrency, partition, signal));
    })();
  }

  #release(): void {
    for (const release of this.#releases?.splice(0) ?? []) release();
  }

  #validateInput(): unknown {
    const context = this.#context;
    return this.#tool.inputParser?.safeParseAsync(context.input).then((parsed) => {
      if (!parsed.success) throw new InvalidInputError(undefined, parsed.error.issues);
      context.input = parsed.data as Record<string, unknown>;
    });
  }

  async #execute(): Promise<void> {
    const { name, metadata } = this.#tool;
    const context = this.#context;
    const invocation = this.#invocation;
    // An Around hook may run this stage again after a timeout, whose signal is then spent.
    invocation.signals = this.#callersSignals;
    const cancelled = abortedSignal(invocation);
    if (cancelled) throw new CancelledError(name, cancelled.reason);
    const timeoutMs = this.#runtime.guards.timeoutMs(metadata.timeout);
    this.#options?.onDispatch?.();
    try {
      const returned = await (timeoutMs === undefined
        ? context.execute(context.input)
        : this.#executeWithin(timeoutMs));
      if (returned !== undefined) context.output = returned;
    } catch (thrown) {
      if (thrown instanceof EarlyAnswer) context.output = thrown.value;
      else if (thrown instanceof McpError && thrown.isPublic) throw thrown;
      else if (thrown !== undefined && thrown === invocation.failure) throw thrown;
      else if (abortedSignal(invocation)) throw new CancelledError(name, thrown);
      else throw new ToolExecutionError(name, thrown);
    }
    this.#options?.onReturn?.();
  }

  async #executeWithin(timeoutMs: number): Promise<unknown> {
    const context = this.#context;
    const invocation = this.#invocation;
    const controller = new AbortController();
    invocation.signals = [...invocation.signals, controller.signal];
    let timer: ReturnType<typeof setTimeout> | undefined;
    const expiry = new Promise<never>((_resolve, reject) => {
      timer = setTimeout(() => {
        const error = new ExecutionTimeoutError(this.#tool.name, timeoutMs);
        reject(error);
        controller.abort(error);
      }, timeoutMs);
    });
    try {
      return await Promise.race([expiry, context.execute(context.input)]);
    } finally {
      clearTimeout(timer);
    }
  }

  #result(): Outcome {
    const { tool, rawOutput } = this.state;
    return toResult(tool instanceof RegisteredTool ? tool.output : undefined, rawOutput);
  }
}
