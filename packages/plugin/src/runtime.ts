import { Compiler } from "#agentscript";
import { createSandbox, type Sandbox } from "#sandbox";
import type { Logger, Scope, ToolContext } from "codecall/host";
import { openTrail, type AuditLoggerService } from "./audit.js";
import { AnswerCache } from "./catalogue/answer-cache.js";
import { Catalogue } from "./catalogue/catalogue.js";
import { ObservedShapes } from "./catalogue/observed-shapes.js";
import { scriptSetup } from "./guest/setup.js";
import type { Settings } from "./options/settings.js";
import { Policy } from "./policy/access.js";
import { PortableNames } from "./policy/portable-names.js";
import type { Session } from "./runs/conduct.js";
import { RedisRunStore } from "./runs/redis-store.js";
import { MemoryRunStore, type RunStore } from "./runs/store.js";
import { observeSandbox } from "./telemetry/instruments.js";

/** What CodeCall holds for one server. */
export class Runtime {
  readonly logger: Logger;
  readonly policy: Policy;
  readonly catalogue: Catalogue;
  readonly portableNames: PortableNames | undefined;
  readonly shapes: ObservedShapes | undefined;
  readonly store: RunStore;
  readonly cache = new AnswerCache();
  readonly compiler = new Compiler();
  /** Set when every request is the same caller's, who then needs to leave no slots for others. */
  hasOneCaller = false;
  readonly #auditLogger: Logger;
  #sandbox: Sandbox | undefined;
  #stopObserving: (() => void) | undefined;

  constructor(
    readonly settings: Settings,
    scope: Scope,
    readonly audit: AuditLoggerService,
  ) {
    this.logger = scope.logger.child("codecall");
    this.#auditLogger = this.logger.child("audit");
    this.catalogue = new Catalogue(scope, settings, this.logger);
    this.portableNames = settings.toolNames === "portable" ? new PortableNames(scope, settings) : undefined;
    this.policy = new Policy(scope, settings, this.portableNames);
    this.shapes = settings.limits.assists ? new ObservedShapes((caller) => this.cache.forget(caller)) : undefined;
    this.store = settings.runs.store ?? (scope.redis ? new RedisRunStore(scope.redis) : new MemoryRunStore());
  }

  get sandbox(): Sandbox {
    if (!this.#sandbox) throw new Error("CodeCall has no sandbox until its server has started");
    return this.#sandbox;
  }

  async start(): Promise<void> {
    const { sandbox, limits, embedding } = this.settings;
    const expected = { setup: scriptSetup(this.settings), memoryMb: limits.memoryMb };
    this.#sandbox = await createSandbox({ ...sandbox, expected });
    this.#stopObserving = observeSandbox(this.#sandbox);
    const { engine, engineReason } = this.#sandbox;
    this.logger.info(`Scripts run on ${engine}`, { engine, reason: engineReason });
    // Words are indexed for the first search. Embeddings take long, so they begin now.
    if (embedding.strategy !== "ml") return;
    this.catalogue.refresh().catch((error: unknown) => this.logger.error("The tools could not be indexed", { error }));
  }

  sessionFor(context: ToolContext): Session {
    const trail = openTrail(this.audit, this.#auditLogger, context.signedIn ? context.caller : undefined);
    return { runtime: this, context, trail };
  }

  async close(): Promise<void> {
    this.#stopObserving?.();
    await Promise.all([this.#sandbox?.close(), this.compiler.close(), this.catalogue.close()]);
  }
}
