// The one decision on whether a caller may use a tool. Search, describe, invoke and scripts all ask here.
// Every answer is what it would be if the tools that the caller may not use did not exist; only the reason for a
// refusal, which goes to the audit log alone, tells them apart.
import { isMetaToolName } from "../model/meta-tools.js";
import type { Settings } from "../model/settings.js";
import { fullNameOf, isWrite, type Tool } from "../model/tool.js";
import type { ToolRegistry } from "../sources/registry.js";
import type { Permissions } from "./permissions.js";

export type Refusal = { readonly code: "SELF_REFERENCE" | "ACCESS_DENIED" | "NOT_READ_ONLY"; readonly reason: string };
export type Decision = { readonly tool: Tool } | Refusal;
type Restriction = (tool: Tool) => string | undefined;

interface View {
  readonly registry: ToolRegistry;
  readonly permissions: Permissions;
  readonly settings: Pick<Settings, "query">;
  readonly readOnly: boolean;
  readonly key: string;
  readonly refusalOf: Restriction;
}

/** What one caller may use, for the length of one request. */
export class Access {
  constructor(
    private readonly view: View,
    /** Narrows what a name may be used for, but never what it means. */
    private readonly restriction?: Restriction,
  ) {}

  /** The same for two requests that see the same tools with the same rights. */
  get key(): string {
    return this.view.key;
  }

  /** The tools with a dot in their name, by what precedes it. It holds those that the caller does not see, too. */
  get byPrefix(): ToolRegistry["byPrefix"] {
    return this.view.registry.byPrefix;
  }

  /** Whether the tool exists as far as this caller is concerned. */
  readonly sees = (tool: Tool): boolean => this.view.refusalOf(tool) === undefined;

  decide(name: string): Decision {
    const { registry, permissions, settings, refusalOf } = this.view;
    const [named, others] = [registry.findAll(name), permissions.alsoNamed(name)];
    const candidates = others.length > 0 ? [...named, ...others] : named;
    if (isMetaToolName(name, settings) || candidates.some((tool) => permissions.isMetaTool(tool))) {
      return { code: "SELF_REFERENCE", reason: `Tool "${name}" is one of CodeCall's own` };
    }
    const tool = candidates.find(this.sees);
    const why = tool ? this.restriction?.(tool) : candidates[0] ? refusalOf(candidates[0]) : "does not exist";
    return tool && why === undefined ? { tool } : { code: "ACCESS_DENIED", reason: `Tool "${name}" ${why}` };
  }

  /** Whether the tool may be called now. A query can look up a tool that writes, but not call it. */
  decideCall(name: string): Decision {
    const decision = this.decide(name);
    if (!this.view.readOnly || !("tool" in decision) || !isWrite(decision.tool)) return decision;
    return { code: "NOT_READ_ONLY", reason: `Tool "${name}" is not read-only, and the request is a query` };
  }

  find(name: string): Tool | undefined {
    const decision = this.decide(name);
    return "tool" in decision ? decision.tool : undefined;
  }

  /** The name of the tool that reads this tool's links, if it may be used. */
  readerFor({ appId }: Tool): string | undefined {
    const reader = this.view.registry.toolsOf(appId).find(({ resources }) => resources === "read");
    return reader && this.sees(reader) && this.restriction?.(reader) === undefined ? this.nameOf(reader) : undefined;
  }

  /** The name to show: the full one where the short one would be ambiguous. */
  nameOf(tool: Tool): string {
    const shared = this.view.registry.findAll(tool.name).some((other) => other !== tool && this.sees(other));
    return shared ? fullNameOf(tool) : tool.name;
  }

  /** Every usable tool. Takes time in proportion to the catalogue. */
  list(): Tool[] {
    return this.view.registry.list().filter((tool) => this.sees(tool) && this.restriction?.(tool) === undefined);
  }

  /** The same access, less the tools for which `restriction` gives a reason. */
  restrict(restriction: Restriction): Access {
    return new Access(this.view, (tool) => this.restriction?.(tool) ?? restriction(tool));
  }

  get unrestricted(): Access {
    return new Access(this.view);
  }

  /** The same access, narrowed to the tools that `names` resolve to. */
  only(names: readonly string[] | undefined, option: string): Access {
    if (!names) return this;
    const allowed = new Set(names.map((name) => this.find(name)));
    return this.restrict((tool) => (allowed.has(tool) ? undefined : `is not in ${option}`));
  }
}
