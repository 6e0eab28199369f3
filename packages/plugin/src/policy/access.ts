// The one decision on whether a caller may use a tool. Search, describe, invoke and scripts all ask here.
// Every answer is what it would be if the tools that the caller may not use did not exist; only the reason for a
// refusal, which goes to the audit log alone, tells them apart.
import type { Scope, ToolContext, ToolEntry } from "codecall/host";
import type { Trail } from "../audit.js";
import type { Settings } from "../options/settings.js";
import { hasMetaPrefix, isMetaTool } from "./meta-tools.js";
import type { PortableNames } from "./portable-names.js";
import { ruleKey } from "./rule-key.js";
import { barredFor, isExposed } from "./rules.js";

export type Refusal = { readonly code: "SELF_REFERENCE" | "ACCESS_DENIED"; readonly reason: string };
export type Decision = { readonly tool: ToolEntry } | Refusal;

export function auditRefusal(trail: Trail, name: string, { code, reason }: Refusal): void {
  trail(code === "SELF_REFERENCE" ? "SECURITY_SELF_REFERENCE" : "SECURITY_ACCESS_DENIED", { blocked: name, reason });
}

/** The server's tools, arranged so that a request need not go through them all. */
interface Inventory {
  readonly version: number;
  /** One tool for each distinct `authorities` rule, since the verdict depends on nothing else of the tool. */
  readonly guarded: ReadonlyMap<string, ToolEntry>;
  /** Tools that some callers may use and others may not. */
  readonly conditional: readonly ToolEntry[];
  /** Tools with a dot in their name, by what precedes the first one. */
  readonly byPrefix: ReadonlyMap<string, readonly ToolEntry[]>;
  /** The tools that a name may mean. A model that has seen a portable spelling in the listing uses it here too. */
  named(name: string): readonly ToolEntry[];
}

export class Policy {
  #inventory: Inventory | undefined;

  constructor(
    private readonly scope: Scope,
    private readonly settings: Settings,
    private readonly portableNames: PortableNames | undefined,
  ) {}

  async accessFor({ authInfo, surface }: Pick<ToolContext, "authInfo" | "surface">): Promise<Access> {
    const inventory = this.#current();
    const denials = new Map<string, string | undefined>();
    for (const [rule, tool] of inventory.guarded) {
      const denial = this.scope.denial(tool, authInfo);
      denials.set(rule, denial instanceof Promise ? await denial : denial);
    }
    const fingerprint = `${surface}:${[...denials.values()].map((denial) => (denial === undefined ? 1 : 0)).join("")}`;
    return new Access(this.scope, inventory, fingerprint, (tool) => {
      const { availableWhen, authorities } = tool.metadata;
      const barred = barredFor(tool, this.settings);
      if (barred) return barred;
      if (availableWhen?.surface?.includes(surface) === false) return `is not available on the "${surface}" surface`;
      if (authorities === undefined) return undefined;
      const rule = ruleKey(authorities);
      if (!denials.has(rule)) return "was added after the caller's authorities were checked";
      const denial = denials.get(rule);
      return denial === undefined ? undefined : `is denied by its authorities: ${denial}`;
    });
  }

  #current(): Inventory {
    const { tools } = this.scope;
    if (this.#inventory?.version === tools.version) return this.#inventory;
    const guarded = new Map<string, ToolEntry>();
    const conditional: ToolEntry[] = [];
    const byPrefix = new Map<string, ToolEntry[]>();
    for (const tool of tools.list()) {
      const { availableWhen, authorities } = tool.metadata;
      if (authorities !== undefined) guarded.set(ruleKey(authorities), tool);
      if (authorities !== undefined || availableWhen?.surface) conditional.push(tool);
      const dot = tool.name.indexOf(".");
      if (dot < 1) continue;
      const prefix = tool.name.slice(0, dot);
      if (!byPrefix.get(prefix)?.push(tool)) byPrefix.set(prefix, [tool]);
    }
    const named = (name: string): readonly ToolEntry[] => {
      const original = this.portableNames?.original(name) ?? name;
      if (original === name) return tools.findAll(name);
      return [...tools.findAll(name), ...tools.findAll(original).filter((tool) => isExposed(tool, this.settings))];
    };
    return (this.#inventory = { version: tools.version, guarded, conditional, byPrefix, named });
  }
}

/** What one caller may use, for the length of one request. */
export class Access {
  constructor(
    private readonly scope: Scope,
    readonly inventory: Inventory,
    /** The same for two requests whose rights are the same. */
    readonly fingerprint: string,
    private readonly refusalOf: (tool: ToolEntry) => string | undefined,
    /** Narrows what a name may be used for, but never what it means. */
    private readonly restriction?: (tool: ToolEntry) => string | undefined,
  ) {}

  /** Whether the tool exists as far as this caller is concerned. */
  readonly sees = (tool: ToolEntry): boolean => this.refusalOf(tool) === undefined;

  decide(name: string): Decision {
    const candidates = this.inventory.named(name);
    if (hasMetaPrefix(name) || candidates.some(isMetaTool)) {
      return { code: "SELF_REFERENCE", reason: `Tool "${name}" is one of CodeCall's own` };
    }
    const tool = candidates.find(this.sees);
    const why = tool ? this.restriction?.(tool) : candidates[0] ? this.refusalOf(candidates[0]) : "does not exist";
    return tool && why === undefined ? { tool } : { code: "ACCESS_DENIED", reason: `Tool "${name}" ${why}` };
  }

  find(name: string): ToolEntry | undefined {
    const decision = this.decide(name);
    return "tool" in decision ? decision.tool : undefined;
  }

  /** The name to show: the full one where the short one would be ambiguous. */
  nameOf(tool: ToolEntry): string {
    const shared = this.scope.tools.findAll(tool.name).some((other) => other !== tool && this.sees(other));
    return shared ? tool.fullName : tool.name;
  }

  /** Every usable tool. Takes time in proportion to the catalogue. */
  list(): ToolEntry[] {
    return this.scope.tools.list().filter((tool) => this.sees(tool) && this.restriction?.(tool) === undefined);
  }

  /** The same access, less the tools for which `restriction` gives a reason. */
  restrict(restriction: (tool: ToolEntry) => string | undefined): Access {
    const { scope, inventory, fingerprint, refusalOf } = this;
    return new Access(
      scope,
      inventory,
      fingerprint,
      refusalOf,
      (tool) => this.restriction?.(tool) ?? restriction(tool),
    );
  }

  get unrestricted(): Access {
    return new Access(this.scope, this.inventory, this.fingerprint, this.refusalOf);
  }

  /** The same access, narrowed to the tools that `names` resolve to. */
  only(names: readonly string[] | undefined, option: string): Access {
    if (!names) return this;
    const allowed = new Set(names.map((name) => this.find(name)));
    return this.restrict((tool) => (allowed.has(tool) ? undefined : `is not in ${option}`));
  }
}
