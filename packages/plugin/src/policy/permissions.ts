import type { Permissions, RequestOrigin, Rights } from "#core/plugin";
import type { FailedOutcome } from "#core/sources";
import type { Tool } from "codecall/core";
import { AuthorityDeniedError, type Scope, type ToolContext, type ToolEntry } from "codecall/host";
import { failureOfError } from "../host-tools/failures.js";
import { entryOf, toolOf } from "../host-tools/host-tool.js";
import type { CodeCallPluginOptions } from "../options.js";
import type { PortableNames } from "./portable-names.js";
import { ruleKey } from "./rule-key.js";
import { isExposed, isMetaTool } from "./visibility.js";

type Asker = Pick<ToolContext, "authInfo" | "surface">;

/** For a question that no request asks, such as the gateway's `doctor`. */
const NOT_SIGNED_IN: Asker = { authInfo: { scopes: [], extra: {} }, surface: "mcp" };

/** The host's part of the policy: visibility, the plugin's mode, surfaces and `authorities`. */
export class HostPermissions implements Permissions {
  /** One tool for each distinct `authorities` rule, since the verdict depends on nothing else of the tool. */
  #guarded: { readonly version: number; readonly byRule: ReadonlyMap<string, ToolEntry> } | undefined;

  constructor(
    private readonly scope: Scope,
    private readonly options: CodeCallPluginOptions,
    private readonly portableNames: PortableNames | undefined,
  ) {}

  isMetaTool(tool: Tool): boolean {
    return isMetaTool(entryOf(tool));
  }

  barredFor(tool: Tool): string | undefined {
    const { visibility, metadata } = entryOf(tool);
    const enabled = metadata.codecall?.enabledInCodeCall;
    if (visibility !== "public") return `has visibility "${visibility}"`;
    if (enabled === false) return "sets enabledInCodeCall: false";
    return this.options.mode === "codecall_opt_in" && enabled !== true
      ? "does not set enabledInCodeCall: true"
      : undefined;
  }

  dependsOnCaller(tool: Tool): boolean {
    const { authorities, availableWhen } = entryOf(tool).metadata;
    return authorities !== undefined || availableWhen?.surface !== undefined;
  }

  async rightsOf(origin: Pick<RequestOrigin, "context">): Promise<Rights> {
    const { authInfo, surface } = askerOf(origin);
    const denials = new Map<string, string | undefined>();
    for (const [rule, entry] of this.#guardedTools()) {
      const denial = this.scope.denial(entry, authInfo);
      denials.set(rule, denial instanceof Promise ? await denial : denial);
    }
    return {
      key: `${surface}:${[...denials.values()].map((denial) => (denial === undefined ? 1 : 0)).join("")}`,
      refusalOf(tool) {
        const { availableWhen, authorities } = entryOf(tool).metadata;
        if (availableWhen?.surface?.includes(surface) === false) return `is not available on the "${surface}" surface`;
        if (authorities === undefined) return undefined;
        const rule = ruleKey(authorities);
        if (!denials.has(rule)) return "was added after the caller's authorities were checked";
        const denial = denials.get(rule);
        return denial === undefined ? undefined : `is denied by its authorities: ${denial}`;
      },
    };
  }

  async judgeInput(
    tool: Tool,
    input: Record<string, unknown>,
    origin: RequestOrigin,
  ): Promise<FailedOutcome | undefined> {
    const entry = entryOf(tool);
    if (entry.metadata.authorities === undefined) return undefined;
    const denial = await this.scope.denial(entry, askerOf(origin).authInfo, input);
    return denial === undefined ? undefined : failureOfError(new AuthorityDeniedError(entry.fullName, denial));
  }

  /** A model that has seen a portable spelling in the listing uses it in a script too. */
  alsoNamed(name: string): Tool[] {
    const original = this.portableNames?.original(name) ?? name;
    if (original === name) return [];
    return this.scope.tools
      .findAll(original)
      .filter((entry) => isExposed(entry, this.options))
      .map(toolOf);
  }

  #guardedTools(): ReadonlyMap<string, ToolEntry> {
    const { tools } = this.scope;
    if (this.#guarded?.version === tools.version) return this.#guarded.byRule;
    const guarded = tools.list().filter(({ metadata }) => metadata.authorities !== undefined);
    const byRule = new Map(guarded.map((entry) => [ruleKey(entry.metadata.authorities), entry]));
    this.#guarded = { version: tools.version, byRule };
    return byRule;
  }
}

/** The plugin gives each request its meta-tool's context. */
function askerOf({ context }: Pick<RequestOrigin, "context">): Asker {
  return (context as Asker | undefined) ?? NOT_SIGNED_IN;
}
