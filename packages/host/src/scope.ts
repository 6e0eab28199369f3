import type { SkillEntry } from "./content/skills.js";
import type { ServerConfig } from "./declare/app.js";
import type { GuardManager } from "./guards/guards.js";
import type { AuthInfo } from "./identity.js";
import type { Logger } from "./logger.js";
import type { ClientRoots } from "./protocol/client-roots.js";
import type { SharedRedis } from "./redis/connection.js";
import type { ToolEntry } from "./tools/entry.js";
import type { ToolRegistry } from "./tools/registry.js";

export type ContentKind = "resources" | "prompts";

/** One running server, as its tools and plugins see it. The class is also its provider token. */
export abstract class Scope {
  abstract readonly info: ServerConfig["info"];
  abstract readonly logger: Logger;
  abstract readonly tools: ToolRegistry;
  /** `list()` leaves out the skills that set `hideFromDiscovery`. */
  abstract readonly skills: { list(): readonly SkillEntry[] };
  /** Counts in the same storage as the server's `throttle`, also where that is not `enabled`. */
  abstract readonly guards: GuardManager;
  /** Set when the server's config has `redis`. */
  abstract readonly redis: SharedRedis | undefined;
  /** @internal */
  abstract readonly clientRoots: Pick<ClientRoots, "list" | "subscribe">;
  /** @internal */
  abstract clientsMayElicit(): Promise<boolean>;

  /** @internal Tells clients of a change in what `onSdkServer` serves. */
  abstract announceChange(kind: ContentKind): void;

  /**
   * Why the tool's `authorities` refuse this caller and input (default: empty), or undefined if they allow it.
   * Synchronous unless a guard or the claims resolver is async. Never throws.
   */
  abstract denial(
    tool: ToolEntry,
    authInfo: AuthInfo,
    input?: Record<string, unknown>,
  ): string | undefined | Promise<string | undefined>;
}
