import type { ToolEntry } from "codecall/host";
import { canonicalJson, type JsonObject } from "../json.js";
import { isWrite } from "../runs/approvals.js";
import type { Entry, Journal } from "../runs/journal.js";
import { summarizeInput } from "../runs/receipt.js";
import { digest } from "../text.js";
import type { Answer } from "./answer.js";
import type { Failure } from "./failure.js";

export type Recorded =
  | { readonly ok: true; readonly answer: Answer }
  | { readonly ok: false; readonly failure: Failure };

/** The call's entry in the journal, and what the journal answers in the tool's place, if anything. */
export function recall(
  journal: Journal,
  { tool, name, input, json }: { tool: ToolEntry; name: string; input: JsonObject; json: string },
): { entry: Entry; recorded?: Recorded } {
  const key = digest(canonicalJson([tool.fullName, input]), 32);
  const write = isWrite(tool) ? { input: summarizeInput(json) } : undefined;
  const entry = journal.take(key) ?? journal.add({ key, tool: name, write, at: Date.now() });
  if (entry.answer) return { entry, recorded: { ok: true, answer: entry.answer } };
  if (entry.failure) return { entry, recorded: { ok: false, failure: entry.failure } };
  if (!write || tool.metadata.annotations?.idempotentHint === true || !journal.bars(key)) return { entry };
  if (entry.state === "unsent") journal.update(entry, { state: "dropped" });
  return { entry, recorded: { ok: false, failure: { code: "WRITE_UNKNOWN" } } };
}
