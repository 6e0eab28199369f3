// What the config's rules mean for each tool, in words for the operator.
import type { CodeCallPluginOptionsInput, CodeCallRuntime } from "codecall";
import { mayMatchIn } from "./server-rules.js";
import type { UpstreamStatus } from "./upstreams.js";

type Report = ReturnType<CodeCallRuntime["reportRules"]>;
type Ruling = Report["tools"][number];

/** What a call of one tool will meet. */
export interface ToolRule {
  /** `<server>.<tool>`. */
  readonly tool: string;
  readonly server: string;
  /** Whether query may call it, by its own annotation or by `read_only_tools`. */
  readonly readOnly: boolean;
  readonly action: Ruling["action"];
  /** The index of a rule, the `require` option, the tool's own `_meta`, or nothing at all. */
  readonly by: Ruling["by"];
  /** The same as a phrase. */
  readonly why: string;
}

export function toolRulesOf({ tools }: Report, options: CodeCallPluginOptionsInput): ToolRule[] {
  return tools.map((ruling) => {
    const { tool, action, by } = ruling;
    const readOnly = tool.annotations?.readOnlyHint === true;
    return { tool: tool.name, server: tool.appId ?? "", readOnly, action, by, why: whyOf(ruling, options) };
  });
}

function whyOf({ tool, action, by }: Ruling, { approvals }: CodeCallPluginOptionsInput): string {
  if (typeof by === "number") return `by rules[${by}]`;
  if (by === "tool") return action === "deny" ? "not for a model, by its _meta" : "needs a person, by its _meta";
  if (by === "default") return "no rule applies";
  if (action !== "allow") return `by require "${String(approvals?.require)}"`;
  return tool.annotations?.readOnlyHint ? "read-only" : "not destructive";
}

export function ruleWarnings(
  { tools, unused }: Report,
  servers: readonly UpstreamStatus[],
  { mode = "codecall_only", appIds = [] }: CodeCallPluginOptionsInput,
): string[] {
  // Nobody knows the tools of a server that is not ready. One that is off for good excuses only a rule that names it.
  const mayBeFor = (pattern: string, { name, state }: UpstreamStatus): boolean =>
    state === "disabled" || state === "quarantined" || state === "skipped"
      ? pattern.startsWith(`${name}.`)
      : state !== "ready" && mayMatchIn(name, pattern);
  const idle = unused
    .filter(({ pattern }) => !servers.some((server) => mayBeFor(pattern, server)))
    .map(({ rule, pattern, shadowed }) => {
      const why = shadowed
        ? "decides nothing, since earlier rules match all its tools. The first match wins"
        : "matches no tool. A tool's name is <server>.<tool>";
      return `codecall.approvals.rules[${rule}]: ${JSON.stringify(pattern)} ${why}`;
    });
  const isListed = (server = ""): boolean =>
    mode !== "codecall_only" || (appIds.length > 0 && !appIds.includes(server));
  const direct = tools.filter(({ tool, action }) => action === "ask" && isListed(tool.appId));
  if (direct.length === 0) return idle;
  const option = mode === "codecall_only" ? "appIds" : "mode";
  return [
    ...idle,
    `codecall.${option} lists ${direct.length} tool(s) that need approval, such as ${direct[0]?.tool.name}. ` +
      "When a client calls one directly, only the client can ask",
  ];
}
