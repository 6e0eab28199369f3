import { shorten } from "#schema";
import { canonicalJson, type JsonObject } from "../data/json.js";
import { digest } from "../data/text.js";
import type { JournalEntry } from "../journal/journal.js";
import { fullNameOf, isWrite, type Tool } from "../model/tool.js";
import type { CallReply } from "./call.js";
import type { Replay } from "./run.js";

const MAX_INPUT_CHARS = 200;

/** The call's entry in the journal, and what the journal answers in the tool's place, if anything. */
export function matchInJournal(
  { journal, matcher }: Replay,
  { tool, name, input, json }: { tool: Tool; name: string; input: JsonObject; json: string },
): { entry: JournalEntry; recorded?: CallReply } {
  const key = digest(canonicalJson([fullNameOf(tool), input]), 32);
  const idempotent = tool.annotations?.idempotentHint === true || undefined;
  const write = isWrite(tool) ? { input: shortInput(json), idempotent } : undefined;
  const entry = matcher.entryFor({ key, tool: name, write });
  if (entry.result) return { entry, recorded: { ok: true, tool, result: entry.result } };
  if (entry.failure) return { entry, recorded: { ok: false, failure: entry.failure } };
  if (!write || idempotent || !matcher.bars(entry)) return { entry };
  if (entry.state === "unsent") journal.drop(entry);
  return { entry, recorded: { ok: false, failure: { code: "WRITE_UNKNOWN" } } };
}

function shortInput(json: string): unknown {
  const input: unknown = JSON.parse(json);
  return json.length <= MAX_INPUT_CHARS ? input : shorten(input, MAX_INPUT_CHARS).value;
}
