import type { ToolRule } from "#gateway";
import { counted, nameOf } from "./terminal-text.js";

const ORDER: readonly ToolRule["action"][] = ["deny", "ask", "depends", "allow"];
const MAX_NAMES_CHARS = 70;

/** One line for the tools of a server that get the same for the same reason, however many they are. */
export function describeRules(rules: readonly ToolRule[]): string[] {
  const groups = new Map<string, [ToolRule, ...ToolRule[]]>();
  const servers = [...new Set(rules.map(({ server }) => server))].sort();
  const place = ({ server, action }: ToolRule): number =>
    servers.indexOf(server) * ORDER.length + ORDER.indexOf(action);
  for (const rule of rules.toSorted((a, b) => place(a) - place(b))) {
    const key = JSON.stringify([rule.server, rule.action, rule.why]);
    if (!groups.get(key)?.push(rule)) groups.set(key, [rule]);
  }
  const width = Math.max(0, ...servers.map((server) => nameOf(server).length));
  let cut = false;
  const lines = [...groups.values()].map((group) => {
    const [{ server, action, why }] = group;
    let chars = 0;
    const names = group
      .map(({ tool }) => nameOf(tool.slice(server.length + 1)))
      .filter((name, index) => (chars += name.length + 2) <= MAX_NAMES_CHARS || index === 0);
    const more = names.length < group.length ? ` and ${group.length - names.length} more` : "";
    cut ||= more !== "";
    return `${nameOf(server).padEnd(width)}  ${action.padEnd(5)}  ${counted(group.length, "tool")}, ${why}: ${names.join(", ")}${more}`;
  });
  return cut ? [...lines, "With -o json, every tool is named."] : lines;
}
