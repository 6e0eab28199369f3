import { shorten } from "#schema";
import { canonicalJson, type JsonObject } from "../data/json.js";
import { digest } from "../data/text.js";
import { CallResult } from "../journal/call-result.js";
import type { JournalEntry } from "../journal/journal.js";
import { fullNameOf, isWrite, type Tool } from "../model/tool.js";
import type { Call, CallReply } from "./call.js";
import type { Replay } from "./run.js";

const MAX_INPUT_CHARS = 200;

/** The call's entry in the journal, and what the journal answers in the tool's place, if anything. */
export function matchInJournal(
  { journal, matcher }: Replay,
  { tool, name, input, json }: { tool: Tool; name: string; input: JsonObject; json: string },
): { entry: JournalEntry; recorded?: CallReply } {
  const key = digest(canonicalJson([fullNameOf(tool), input]), 32);
  const idempotent = tool.annotations?.idempotentHint === true || undefined;
  const write = isWrite(tool) ? { input: summarize(json), idempotent } : undefined;
  const entry = matcher.entryFor({ key, tool: name, write });
  if (entry.result) return { entry, recorded: { ok: true, tool, result: entry.result } };
  if (entry.failure) return { entry, recorded: { ok: false, failure: entry.failure } };
  if (!write || idempotent || !matcher.bars(entry)) return { entry };
  if (entry.state === "unsent") journal.drop(entry);
  return { entry, recorded: { ok: false, failure: { code: "WRITE_UNKNOWN" } } };
}

/** What a rehearsal gives for a call that it does not send: the same tool's recorded result, if there is one. */
export function standInFor({ journal }: Replay, call: Call): CallReply {
  const result = journal.entries.find((entry) => entry.tool === call.name && entry.result)?.result;
  return result ? { ok: true, tool: call.tool, result } : placeholderFor(call);
}

export function placeholderFor({ tool }: Call): CallReply {
  return { ok: true, tool, result: new CallResult({ content: [] }), unreadable: true };
}

function summarize(json: string): unknown {
  const input: unknown = JSON.parse(json);
  return json.length <= MAX_INPUT_CHARS ? input : shorten(input, MAX_INPUT_CHARS).value;
}
