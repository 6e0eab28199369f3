import { isRecord, tryParse } from "../../data/json.js";
import type { CallResult } from "../../journal/call-result.js";
import { readJson } from "../../journal/result-value.js";
import type { ContentBlock, ToolResult } from "../../model/tool.js";
import type { InvokeReply } from "../meta-tools/invoke.js";
import type { InvokeResult } from "./code-call.js";

export function invokeResultOf(reply: Exclude<InvokeReply, { kind: "tool-question" }>): InvokeResult {
  if (reply.kind === "done") return { ...okResult(reply.result, reply.json), ...(reply.note && { hint: reply.note }) };
  if (reply.kind === "paused") {
    const { runId, error, approval } = reply;
    return { status: "paused", runId, error: { ...error, effect: "none" }, ...(approval && { approval }) };
  }
  if (reply.kind === "refused")
    return { status: "tool_error", error: { ...reply.error, effect: "none", ...(reply.hint && { hint: reply.hint }) } };
  const effect = reply.outcome?.effect ?? (reply.wasSent ? "unknown" : "none");
  return { status: "tool_error", error: { ...reply.error, effect } };
}

function okResult({ raw }: CallResult, json: string): InvokeResult & { status: "ok" } {
  const { content }: ToolResult = JSON.parse(raw);
  const result = tryParse(json);
  const fields = isRecord(result) ? Object.values(result) : [];
  // A lone text that is the value, its JSON or one of its fields adds nothing. Anything else might.
  const isCopy = ({ text }: ContentBlock): boolean =>
    typeof text === "string" &&
    (text === result || fields.includes(text) || JSON.stringify(readJson(text)?.value) === json);
  const addsNothing = content.length <= 1 && content.every(isCopy);
  return { status: "ok", ...(result !== undefined && { result }), ...(!addsNothing && { content }) };
}
