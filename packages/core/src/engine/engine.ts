import { Compiler } from "#agentscript";
import { createSandbox, type Sandbox } from "#sandbox";
import { AnswerCache } from "../catalogue/answer-cache.js";
import { Catalogue } from "../catalogue/catalogue.js";
import { ObservedShapes } from "../catalogue/observed-shapes.js";
import { localCallBudget } from "../gate/call-budget.js";
import { RoundedNumbers } from "../gate/rounded-numbers.js";
import type { SpendCall } from "../gate/services.js";
import { MemoryRunStore } from "../journal/memory-store.js";
import { Questions } from "../journal/questions.js";
import type { ToolCall } from "../model/events.js";
import { failureOf } from "../model/failure.js";
import type { Logger } from "../model/logger.js";
import type { EngineRequest, RequestOrigin } from "../model/request.js";
import type { Settings } from "../model/settings.js";
import type { SourceCallContext, InputCheck, Source } from "../model/source.js";
import { isDurable, type RunStore } from "../model/store.js";
import type { Tool } from "../model/tool.js";
import { NO_RESTRICTIONS, type Permissions } from "../policy/permissions.js";
import { Policy } from "../policy/policy.js";
import { OpenForms } from "../runs/open-forms.js";
import { OpenRuns } from "../runs/open-runs.js";
import type { ScriptApi } from "../script/api.js";
import type { SourceReply } from "../sources/call.js";
import { ToolRegistry } from "../sources/registry.js";
import { activityListener, type ActivityListener } from "./activity.js";
import { auditListener, type AuditEventListener } from "./audit.js";
import { HistoryWriter } from "./history.js";
import { Learning } from "./learning.js";
import type { EventListener } from "./listeners.js";
import { executeApi } from "./meta-tools/execute.js";
import type { Services } from "./services.js";
import { observeSandbox } from "./telemetry/instruments.js";
import { inCallSpan, telemetryListener, traceRequest, type RequestSpan } from "./telemetry/spans.js";

export interface EngineParts {
  readonly settings: Settings;
  readonly sources: readonly Source[];
  readonly logger: Logger;
  /** May change while the engine runs. */
  readonly auditListeners: ReadonlySet<AuditEventListener>;
  readonly onActivity?: ActivityListener;
  readonly permissions?: Permissions;
  /** Default: counted in this process. */
  readonly spendCall?: SpendCall;
  /** Used when the options name none. Default: memory. */
  readonly defaultStore?: RunStore;
}

let requestCount = 0;

/** Everything that one CodeCall holds. The meta-tools are functions of it and a request. */
export class Engine implements Services {
  readonly settings: Settings;
  readonly logger: Logger;
  readonly registry: ToolRegistry;
  readonly policy: Policy;
  readonly catalogue: Catalogue;
  readonly cache: AnswerCache;
  readonly shapes: ObservedShapes | undefined;
  readonly store: RunStore;
  readonly learning: Learning;
  readonly spendCall: SpendCall;
  readonly scriptApi: ScriptApi;
  readonly compiler = new Compiler();
  readonly roundedNumbers = new RoundedNumbers();
  readonly openRuns = new OpenRuns();
  readonly openForms = new OpenForms();
  readonly questions: Questions;
  readonly #history: HistoryWriter | undefined;
  readonly #listeners: readonly EventListener[];
  #sandbox: Sandbox | undefined;
  #stopObserving: (() => void) | undefined;

  constructor({ settings, sources, logger, auditListeners, onActivity, ...parts }: EngineParts) {
    this.settings = settings;
    this.logger = logger;
    this.registry = new ToolRegistry(sources, logger);
    this.policy = new Policy(this.registry, settings, parts.permissions ?? NO_RESTRICTIONS);
    this.catalogue = new Catalogue(this.registry, this.policy, settings, logger);
    this.cache = new AnswerCache(this.registry);
    const { signatures } = settings.profile.features;
    this.shapes = signatures ? new ObservedShapes((caller) => this.cache.forget(caller)) : undefined;
    this.store = settings.runs.store ?? parts.defaultStore ?? new MemoryRunStore();
    this.questions = new Questions({ store: this.store, ttlMs: settings.runs.ttlMs, logger });
    this.learning = new Learning(settings.learn, this.store, logger);
    this.spendCall = parts.spendCall ?? localCallBudget();
    this.scriptApi = executeApi(settings);
    this.#history = settings.history && new HistoryWriter(settings.history, logger);
    this.#listeners = [
      ...(this.#history ? [this.#history.listener] : []),
      ...(settings.learn ? [this.learning.listener] : []),
      telemetryListener,
      auditListener(logger.child("audit"), auditListeners),
      ...(onActivity ? [activityListener(logger, onActivity)] : []),
    ];
  }

  get sandbox(): Sandbox {
    if (!this.#sandbox) throw new Error("CodeCall has no sandbox until it has started");
    return this.#sandbox;
  }

  /** Call `close` after a start that failed, too. */
  async start(): Promise<void> {
    const { sandbox, profile, search, approvals } = this.settings;
    if (approvals?.via.includes("console") && !isDurable(this.store)) {
      throw new TypeError(
        'approvals.via has "console", which answers through the run store. Set runs.store to sqliteStore(path) from codecall/stores, or give the server Redis',
      );
    }
    const expected = { setup: this.scriptApi.setup, memoryMb: profile.budgets.memoryMb };
    this.#sandbox = await createSandbox({ ...sandbox, expected });
    this.#stopObserving = observeSandbox(this.#sandbox);
    const { engine, engineReason } = this.#sandbox;
    this.logger.info(`Scripts run on ${engine}`, { engine, reason: engineReason });
    await this.registry.start();
    // Words are indexed for the first search. Embeddings take long, so they begin now.
    if (!search.meaning) return;
    this.catalogue.refresh().catch((error: unknown) => this.logger.error("The tools could not be indexed", { error }));
  }

  openRequest(origin: RequestOrigin, span?: RequestSpan): EngineRequest {
    const request: EngineRequest = {
      ...origin,
      id: `exec_${Date.now().toString(36)}_${(++requestCount).toString(36)}_${Math.random().toString(36).slice(2, 10)}`,
      emit: (event, since) => {
        const durationMs = since === undefined ? undefined : Math.round(performance.now() - since);
        for (const listener of this.#listeners) listener(event, request, durationMs);
      },
    };
    if (span) traceRequest(request, span);
    return request;
  }

  /** Puts a call on the stream that reached a source by another way, as a client's call of a listed tool does. */
  reportDirectCall(origin: RequestOrigin, call: ToolCall, reply: SourceReply, since: number): void {
    const request = this.openRequest(origin);
    if (reply.kind !== "failure") return request.emit({ type: "call:success", call }, since);
    request.emit({ type: "call:failure", call, code: failureOf(reply).code, outcome: reply }, since);
  }

  checkInput(tool: Tool, input: Record<string, unknown>, origin: RequestOrigin): Promise<InputCheck> {
    return this.registry.checkInput(tool, input, origin);
  }

  callSource(call: ToolCall, context: SourceCallContext): Promise<SourceReply> {
    return inCallSpan(call, (trace) =>
      this.registry.call(call.tool, call.input, trace ? { ...context, trace } : context),
    );
  }

  async close(): Promise<void> {
    this.#stopObserving?.();
    this.openForms.close();
    await this.openRuns.close();
    await this.learning.close();
    await Promise.all([this.#sandbox?.close(), this.compiler.close(), this.catalogue.close(), this.registry.close()]);
    this.#history?.close();
  }
}
