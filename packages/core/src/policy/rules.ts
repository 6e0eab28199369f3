// What the operator's rules, and a tool's own `_meta`, say of a tool before any call of it is made.
import { isRecord } from "../data/json.js";
import { matchesPattern } from "../data/text.js";
import type { ApprovalRule } from "../model/approval.js";
import type { Settings } from "../model/settings.js";
import { fullNameOf, isWrite, type Tool } from "../model/tool.js";

export interface Ruling {
  /** `depends` is for a function in `require`, which judges each call. */
  readonly action: ApprovalRule["action"] | "depends";
  /** The index of a rule, the `require` option, the tool's own `_meta` or `needsApproval`, or nothing at all. */
  readonly by: number | "require" | "tool" | "default";
}

/** What each tool will get, for an operator. */
export interface RuleReport {
  /** Each tool that a caller could use but for the rules. */
  readonly tools: readonly (Ruling & { readonly tool: Tool })[];
  /** The patterns that decide nothing: they match no tool, or only tools that an earlier rule has taken. */
  readonly unused: readonly { readonly rule: number; readonly pattern: string; readonly shadowed: boolean }[];
}

type RuleSettings = Pick<Settings, "approvals" | "obeysToolMeta">;

const rulings = new WeakMap<RuleSettings, WeakMap<Tool, Ruling>>();

export function rulingOn(settings: RuleSettings, tool: Tool): Ruling {
  let known = rulings.get(settings);
  if (!known) rulings.set(settings, (known = new WeakMap()));
  let ruling = known.get(tool);
  if (!ruling) known.set(tool, (ruling = decide(settings, tool)));
  return ruling;
}

function decide({ approvals, obeysToolMeta }: RuleSettings, tool: Tool): Ruling {
  const { rules = [], require } = approvals ?? {};
  const index = rules.findIndex(({ tools, action }) => tools.some((pattern) => names(pattern, action, tool)));
  const rule = rules[index];
  if (rule?.action === "deny") return { action: "deny", by: index };
  if (obeysToolMeta && isForAppsOnly(tool)) return { action: "deny", by: "tool" };
  if (obeysToolMeta && tool._meta?.["anthropic/requiresUserInteraction"] === true) return { action: "ask", by: "tool" };
  if (tool.approval === "always") return { action: "ask", by: "tool" };
  if (rule) return { action: rule.action, by: index };
  if (require === undefined) return { action: "allow", by: "default" };
  if (typeof require === "function") return { action: "depends", by: "require" };
  const asks = isWrite(tool) && (require === "writes" || tool.annotations?.destructiveHint !== false);
  return { action: asks ? "ask" : "allow", by: "require" };
}

/** MCP Apps keeps such a tool for a server's own page, and forbids showing it to a model. */
function isForAppsOnly({ _meta }: Tool): boolean {
  const visibility = isRecord(_meta?.ui) ? _meta.ui.visibility : undefined;
  return Array.isArray(visibility) && !visibility.includes("model");
}

export function reportRules(settings: RuleSettings, tools: readonly Tool[]): RuleReport {
  const rules = settings.approvals?.rules ?? [];
  const unused: RuleReport["unused"][number][] = [];
  let open = tools;
  for (const [rule, { tools: patterns, action }] of rules.entries()) {
    for (const pattern of patterns.filter((each) => !open.some((tool) => names(each, action, tool))))
      unused.push({ rule, pattern, shadowed: tools.some((tool) => names(pattern, action, tool)) });
    open = open.filter((tool) => !patterns.some((pattern) => names(pattern, action, tool)));
  }
  return { tools: tools.map((tool) => ({ tool, ...rulingOn(settings, tool) })), unused };
}

/** Clients spell a tool `get.user` as `get_user`, and a restriction that is taken from one must still hold. */
function names(pattern: string, action: ApprovalRule["action"], tool: Tool): boolean {
  const { name, aliases = [] } = tool;
  const start = name.startsWith(`${tool.appId}.`) ? `${tool.appId}.` : "";
  const inClients = action === "allow" ? [] : [start + name.slice(start.length).replace(/[^\w-]/g, "_")];
  return [name, fullNameOf(tool), ...aliases, ...inClients].some((each) => matchesPattern(pattern, each));
}
