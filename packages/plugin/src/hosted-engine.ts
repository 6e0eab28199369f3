import { Engine, Namespaces, approvalInbox, declaredTool, isTracking, runCode } from "#core/plugin";
import type {
  ApprovalInbox,
  CodeRequest,
  CodeResult,
  EngineRequest,
  RequestOrigin,
  RuleReport,
  Sandbox,
  SearchIndex,
  Settings,
} from "#core/plugin";
import { declareAll } from "#schema";
import { RedisRunStore } from "#stores/redis";
import type { Tool } from "codecall/core";
import type { Scope, SkillEntry, ToolContext } from "codecall/host";
import { listenersOf, type AuditLoggerService } from "./audit.js";
import { canAskClient, elicitation, elicitedReply, formAsker } from "./elicitation.js";
import { spendCall } from "./host-tools/call-budget.js";
import { HostSource } from "./host-tools/host-source.js";
import { MountedSource, type DirectCallListener } from "./host-tools/mounted-source.js";
import type { CodeCallPluginOptions } from "./options.js";
import { HostPermissions } from "./policy/permissions.js";
import { PortableNames } from "./policy/portable-names.js";
import { withProgress } from "./progress.js";
import { spanOf } from "./request-spans.js";
import { CodeCallRuntime } from "./runtime.js";
import { settingsOf } from "./settings.js";

/** The engine of one server, with the host's tools, rules, rate limits and Redis. */
export class HostedEngine extends CodeCallRuntime {
  readonly engine: Engine;
  readonly portableNames: PortableNames | undefined;
  readonly inbox: ApprovalInbox | undefined;
  executeDisabled: string | undefined;
  #skills: SearchIndex<SkillEntry> | undefined;

  constructor(
    readonly options: CodeCallPluginOptions,
    private readonly scope: Scope,
    audit: AuditLoggerService,
  ) {
    super();
    const { sources = [], toolNames, onAudit, onActivity } = options;
    if (onAudit) audit.subscribe(onAudit);
    const report: DirectCallListener = (context, ...call) =>
      this.engine.reportDirectCall(originOf(context, this.engine.settings), ...call);
    const mounted = sources.map((source) => new MountedSource(source, scope, report));
    this.portableNames = toolNames === "portable" ? new PortableNames(scope, options) : undefined;
    const settings = settingsOf(options);
    this.engine = new Engine({
      settings,
      sources: [new HostSource(scope, mounted, settings.profile.language.dialect === "javascript")],
      logger: scope.logger.child("codecall"),
      auditListeners: listenersOf(audit),
      onActivity,
      permissions: new HostPermissions(scope, options, this.portableNames),
      spendCall: (origin, perMinute) => spendCall(scope, origin, perMinute),
      defaultStore: scope.redis && new RedisRunStore(scope.redis),
    });
    const { store } = this.engine;
    this.inbox = isTracking(store) ? approvalInbox(store) : undefined;
  }

  get sandbox(): Sandbox {
    return this.engine.sandbox;
  }

  get skills(): SearchIndex<SkillEntry> {
    if (this.#skills) return this.#skills;
    this.#skills = this.engine.catalogue.createIndex<SkillEntry>();
    for (const skill of this.scope.skills.list()) {
      this.#skills.add(skill, { name: skill.name, description: skill.description, tags: skill.tags });
    }
    return this.#skills;
  }

  /** The engine's request for a call of a meta-tool. */
  requestOf(context: ToolContext, changes?: Partial<RequestOrigin>): EngineRequest {
    return this.engine.openRequest({ ...originOf(context, this.engine.settings), ...changes }, spanOf(context));
  }

  resizeSandbox(maxActive: number | undefined, maxWaiting?: number): void {
    if (maxActive !== undefined && !(Number.isInteger(maxActive) && maxActive > 0))
      throw new RangeError(`The sandbox's size must be a whole number above 0, not ${maxActive}`);
    const { sandbox } = this.engine.settings;
    this.sandbox.resize(maxActive ?? sandbox.maxActive, maxWaiting ?? sandbox.maxWaiting);
  }

  async listTools(): Promise<Tool[]> {
    return (await this.engine.policy.accessFor({})).list();
  }

  reportRules(): RuleReport {
    return this.engine.policy.reportRules();
  }

  forgetSearches(caller?: string): Promise<void> {
    return this.engine.learning.forget(caller);
  }

  async declareTools(tools: readonly Tool[]): Promise<string> {
    const { policy, settings } = this.engine;
    const access = await policy.accessFor({});
    const namespaces = new Namespaces(access, settings.profile.language.dialect);
    return declareAll(tools.map((tool) => declaredTool(tool, access, undefined, namespaces)));
  }

  async runCode(request: CodeRequest, context: ToolContext): Promise<CodeResult> {
    const reply = await withProgress(context, "many calls", (onProgress) =>
      runCode(this.engine, this.requestOf(context, { onProgress }), request),
    );
    return reply.kind === "ask-client" ? context.respond(elicitation(reply)) : reply.result;
  }
}

/** A connection ends with its process. Where runs outlive that, a local caller's are those of whoever starts the server. */
function runOwnerOf({ caller, signedIn, transport }: ToolContext, { runs }: Settings): string | undefined {
  if (signedIn || transport === "http") return caller;
  if (runs.localOwner !== undefined) return `local:${runs.localOwner}`;
  return transport === "stdio" && runs.store && isTracking(runs.store) ? "local:" : caller;
}

function originOf(context: ToolContext, settings: Settings): RequestOrigin {
  const { caller, signedIn, requestState: state } = context;
  return {
    caller: {
      id: caller,
      runOwner: runOwnerOf(context, settings),
      name: caller,
      signedIn,
      competes: signedIn && context.transport === "http",
    },
    signal: context.signal,
    disconnected: context.context.disconnected,
    context,
    nested: context.parents.length > 0,
    readOnly: context.parents.some(({ name }) => name === "codecall:query"),
    canAskClient: canAskClient(context),
    askClient: formAsker(context),
    reply: typeof state === "string" ? { state, ...elicitedReply(context) } : undefined,
  };
}
