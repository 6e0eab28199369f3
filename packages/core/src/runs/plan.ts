import type { HeldCall } from "../gate/call.js";
import type { PlanDraft } from "../gate/plan-draft.js";

const MAX_TOOLS = 12;

export interface Plan {
  readonly calls: PlanDraft["calls"];
  /** Whether the script may go on to calls that are not in it. */
  readonly partial: boolean;
  /** Whether that is because a step of the script failed. */
  readonly failed: boolean;
  /** Sentences for a person. None holds text of the script's own, which could pose as ours. */
  readonly notes: readonly string[];
}

/** What a dry run gives: the calls that the script would make, none of which has been sent. */
export interface PlanReport {
  /** Such as `move_file, 200 times`. */
  readonly summary: string;
  /** The writes, and the reads that need approval, with their arguments as the tool would get them. */
  readonly calls: readonly { readonly tool: string; readonly input: unknown; readonly needsApproval?: true }[];
  /** Set when there are more calls than are listed. */
  readonly callCount?: number;
  /** Set when the script may go on to calls that are not in the plan. `notes` says why. */
  readonly partial?: true;
  readonly notes?: readonly string[];
  /** The failure at which a partial plan ends. */
  readonly error?: { readonly message: string; readonly code?: string };
}

/** Such as `create_directory, once; move_file, 200 times`. */
export function summarize(calls: readonly HeldCall[]): string {
  const counts = new Map<string, number>();
  for (const { entry } of calls) counts.set(entry.tool, (counts.get(entry.tool) ?? 0) + 1);
  const parts = [...counts].map(([tool, count]) => `${tool}, ${count === 1 ? "once" : `${count} times`}`);
  const more = parts.length > MAX_TOOLS ? [`and ${parts.length - MAX_TOOLS} more tools`] : [];
  return [...parts.slice(0, MAX_TOOLS), ...more].join("; ");
}

/** Lists the first calls, whole, for as long as they fit in `maxChars`. */
export function reportPlan({ calls, partial, notes }: Plan, maxChars: number, error: PlanReport["error"]): PlanReport {
  const all = calls.map(({ entry, call, needsApproval }) => ({
    tool: entry.tool,
    input: call.input,
    ...(needsApproval && { needsApproval }),
  }));
  let length = 0;
  const listed = all.filter((call) => (length += JSON.stringify(call).length) <= maxChars);
  return {
    summary: summarize(calls) || "no write",
    calls: listed,
    ...(listed.length < all.length && { callCount: all.length }),
    ...(partial && { partial }),
    ...(notes.length > 0 && { notes }),
    ...(error && { error }),
  };
}
