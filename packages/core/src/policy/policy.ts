import { messageOf } from "../data/text.js";
import { isMetaToolName } from "../model/meta-tools.js";
import type { RequestOrigin } from "../model/request.js";
import type { Settings, ToolFilter } from "../model/settings.js";
import type { Tool } from "../model/tool.js";
import type { ToolRegistry } from "../sources/registry.js";
import { Access } from "./access.js";
import type { Permissions } from "./permissions.js";
import { reportRules, rulingOn, type RuleReport } from "./rules.js";

const RESERVED_NAME = /^\s*(system:|internal:|__)/i;

/** Whether CodeCall offers no tool of this name. */
export function isReservedName(name: string, settings: Pick<Settings, "query">): boolean {
  return isMetaToolName(name, settings) || RESERVED_NAME.test(name);
}

/** The rules on who may use which tool. {@link Access} applies them to one caller. */
export class Policy {
  constructor(
    private readonly registry: ToolRegistry,
    private readonly settings: Settings,
    readonly permissions: Permissions,
  ) {}

  /** Why no caller may use the tool, if so. */
  barredFor(tool: Tool): string | undefined {
    const barred = this.#barredBesideRules(tool);
    if (barred !== undefined) return barred;
    const { action, by } = rulingOn(this.settings, tool);
    if (action !== "deny") return this.#barredWithItsApp(tool);
    return by === "tool" ? "is not for a model, by its _meta.ui.visibility" : `is denied by approvals.rules[${by}]`;
  }

  /** Takes time in proportion to the catalogue. */
  reportRules(): RuleReport {
    const tools = this.registry
      .list()
      .filter((tool) => (this.#barredBesideRules(tool) ?? this.#barredWithItsApp(tool)) === undefined);
    return reportRules(this.settings, tools);
  }

  /** Whoever has barred each of a server's own tools does not mean to leave its resources open. */
  #barredWithItsApp({ appId, resources }: Tool): string | undefined {
    if (!resources) return undefined;
    const own = this.registry.toolsOf(appId).filter((tool) => !tool.resources);
    const areBarred = own.length > 0 && own.every((tool) => this.barredFor(tool) !== undefined);
    return areBarred ? "belongs to an app whose own tools are all barred" : undefined;
  }

  #barredBesideRules(tool: Tool): string | undefined {
    const { permissions } = this;
    const { includeTools } = this.settings;
    if (permissions.isMetaTool(tool)) return "is one of CodeCall's own";
    const barred =
      permissions.barredFor(tool) ?? (isReservedName(tool.name, this.settings) ? "has a reserved name" : undefined);
    return barred ?? (includeTools && filteredBy("includeTools", includeTools, tool));
  }

  async accessFor(origin: Pick<RequestOrigin, "context" | "readOnly" | "sdk">): Promise<Access> {
    const { registry, permissions, settings } = this;
    const { version } = registry;
    const rights = await permissions.rightsOf(origin);
    const refusalOf = (tool: Tool): string | undefined => this.barredFor(tool) ?? rights.refusalOf(tool);
    const { readOnly = false } = origin;
    return new Access({ registry, permissions, settings, readOnly, key: `${version} ${rights.key}`, refusalOf });
  }

  /** The same access, less what `directCalls` keeps from invoke. */
  forDirectCalls(access: Access): Access {
    const { directCalls } = this.settings;
    if (!directCalls) return access;
    const { enabled, allowedTools, filter } = directCalls;
    return access
      .only(allowedTools, "directCalls.allowedTools")
      .restrict((tool) =>
        enabled ? filter && filteredBy("directCalls.filter", filter, tool) : "is refused by directCalls.enabled: false",
      );
  }
}

/** Why an operator's filter refuses the tool, if it does. One that cannot decide refuses. */
function filteredBy(option: string, filter: ToolFilter, tool: Tool): string | undefined {
  try {
    const verdict: unknown = filter(tool);
    if (!(verdict instanceof Promise)) return verdict ? undefined : `is excluded by ${option}`;
    verdict.catch(() => undefined); // The tool is refused whatever the promise does.
    return `is excluded because ${option} returned a promise instead of a boolean`;
  } catch (error) {
    return `is excluded because ${option} threw: ${messageOf(error)}`;
  }
}
