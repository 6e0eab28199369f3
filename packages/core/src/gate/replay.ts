import { shorten } from "#schema";
import { canonicalJson, type JsonObject } from "../data/json.js";
import { digest } from "../data/text.js";
import type { Journal, JournalEntry } from "../journal/journal.js";
import { fullNameOf, isWrite, type Tool } from "../model/tool.js";
import type { CallReply } from "./call.js";

const MAX_INPUT_CHARS = 200;

/** The call's entry in the journal, and what the journal answers in the tool's place, if anything. */
export function matchInJournal(
  journal: Journal,
  { tool, name, input, json }: { tool: Tool; name: string; input: JsonObject; json: string },
): { entry: JournalEntry; recorded?: CallReply } {
  const key = digest(canonicalJson([fullNameOf(tool), input]), 32);
  const write = isWrite(tool) ? { input: summarize(json) } : undefined;
  const entry = journal.take(key) ?? journal.add({ key, tool: name, write, at: Date.now() });
  if (entry.result) return { entry, recorded: { ok: true, result: entry.result } };
  if (entry.failure) return { entry, recorded: { ok: false, failure: entry.failure } };
  if (!write || tool.annotations?.idempotentHint === true || !journal.bars(key)) return { entry };
  if (entry.state === "unsent") journal.update(entry, { state: "dropped" });
  return { entry, recorded: { ok: false, failure: { code: "WRITE_UNKNOWN" } } };
}

function summarize(json: string): unknown {
  const input: unknown = JSON.parse(json);
  return json.length <= MAX_INPUT_CHARS ? input : shorten(input, MAX_INPUT_CHARS).value;
}
