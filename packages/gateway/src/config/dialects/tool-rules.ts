export type Action = "allow" | "ask" | "deny";

export interface ToolRule {
  /** Without the server. `*` stands for any text. */
  readonly tool: string;
  readonly action: Action;
}

/** One of `approvals.rules`. */
export interface ApprovalRule {
  readonly tools: string | readonly string[];
  readonly action: Action;
}

export const STRICTEST_FIRST = ["deny", "ask", "allow"] as const;

/** The patterns for the rest of a name that begins with `prefix`: `*_drop*` after `db_` leaves `*_drop*` and `drop*`. */
export function patternsAfter(prefix: string, pattern: string): string[] {
  const rests = restsAfter(prefix, pattern).filter((rest) => rest !== "");
  // What follows a star is matched by the star's own pattern too.
  return rests.includes("*") ? ["*"] : rests.filter((rest) => !rests.includes(`*${rest}`));
}

/** Whether `pattern` matches every name that `name` does. */
export function covers(pattern: string, name: string): boolean {
  return restsAfter(name, pattern).includes("");
}

function restsAfter(text: string, pattern: string): string[] {
  const pastStars = (rests: string[]): string[] => [
    ...new Set(rests.flatMap((rest) => (rest[0] === "*" ? [rest, rest.slice(1)] : [rest]))),
  ];
  let rests = pastStars([pattern.replace(/\*+/g, "*")]);
  for (const unit of text.split(""))
    rests = pastStars(rests.flatMap((rest) => (rest[0] === "*" ? [rest] : rest[0] === unit ? [rest.slice(1)] : [])));
  return rests;
}

/** Without the rules that an earlier one leaves nothing to decide. */
export function reachable(rules: readonly ToolRule[]): ToolRule[] {
  return rules.filter(({ tool }, index) => !rules.slice(0, index).some((earlier) => covers(earlier.tool, tool)));
}

/** The rules that restrict, with the exceptions that stand before them. */
export function restricting(rules: readonly ToolRule[]): ToolRule[] {
  return rules.slice(0, rules.findLastIndex(({ action }) => action !== "allow") + 1);
}

/** `others` are the names of all servers: `db.*` would also match the tools of a server called `db.old`. */
export function approvalRules(server: string, rules: readonly ToolRule[], others: readonly string[]): ApprovalRule[] {
  const prefix = others.some((name) => name.startsWith(`${server}.`)) ? `${server}:${server}.` : `${server}.`;
  const groups: { tools: string[]; action: Action }[] = [];
  for (const { tool, action } of rules) {
    const last = groups.at(-1);
    if (last?.action === action) last.tools.push(prefix + tool);
    else groups.push({ tools: [prefix + tool], action });
  }
  return groups;
}
