import { acceptedContent, inputRequired, type ToolAnnotations, type ToolContext, type ToolEntry } from "codecall/host";
import type { Settings } from "../options/settings.js";
import { appIdOf } from "../policy/rules.js";
import { shorten } from "#schema";
import type { Entry } from "./journal.js";

/** A call that is about to be made. */
export interface ApprovalCall {
  /** The tool's own name, however the call spelt it. */
  readonly tool: string;
  readonly appId: string | undefined;
  readonly input: Readonly<Record<string, unknown>>;
  readonly annotations: ToolAnnotations | undefined;
}

/** `allow-tool` also allows later calls of the same tools in this run. */
export type ApprovalAnswer = "allow" | "allow-tool" | "decline";

export interface ApprovalQuestion {
  /** Every call that is waiting. One answer covers them all. */
  readonly calls: readonly ApprovalCall[];
  /** The calls as text for a person. */
  readonly message: string;
  /** Undefined for an anonymous HTTP caller. */
  readonly caller: string | undefined;
  /** Aborts when the client cancels, or the run's lifetime is over. */
  readonly signal: AbortSignal;
}

export type ApprovalAsk = (question: ApprovalQuestion) => ApprovalAnswer | Promise<ApprovalAnswer>;

export interface WaitingCall {
  readonly call: ApprovalCall;
  readonly entry: Entry;
}

const ANSWERS: readonly ApprovalAnswer[] = ["allow", "allow-tool", "decline"];
const MAX_INPUT_CHARS = 4000;
const MAX_QUESTION_CHARS = 100_000;
/** Characters that could hide or reorder what a person reads. */
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

export function isWrite(tool: ToolEntry): boolean {
  return tool.metadata.annotations?.readOnlyHint !== true;
}

/** The call, if it needs a person's approval. */
export function callToApprove(
  approvals: Settings["approvals"],
  tool: ToolEntry,
  json: string,
): ApprovalCall | undefined {
  if (!approvals) return undefined;
  const { annotations } = tool.metadata;
  if (approvals.require === "writes" && !isWrite(tool)) return undefined;
  if (approvals.require === "destructive" && (!isWrite(tool) || annotations?.destructiveHint === false))
    return undefined;
  const call = { tool: tool.name, appId: appIdOf(tool), input: JSON.parse(json), annotations };
  try {
    return typeof approvals.require === "string" || approvals.require(call) ? call : undefined;
  } catch {
    return call; // A rule that cannot decide leaves it to the person.
  }
}

/** As many of the waiting calls as one question can show, and its text. The rest wait for the next question. */
export function composeQuestion(waiting: readonly WaitingCall[]): { asked: WaitingCall[]; message: string } {
  const lines: string[] = [];
  let length = 0;
  for (const { call, entry } of waiting) {
    const line = `${lines.length + 1}. ${entry.tool} ${showInput(call.input)}`.replace(INVISIBLE, escape);
    if ((length += line.length) > MAX_QUESTION_CHARS && lines.length > 0) break;
    lines.push(line);
  }
  const heading = lines.length === 1 ? "Allow this tool call?" : `Allow these ${lines.length} tool calls?`;
  return { asked: waiting.slice(0, lines.length), message: `${heading}\n\n${lines.join("\n")}` };
}

function escape(character: string): string {
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

function showInput(input: unknown): string {
  const json = JSON.stringify(input);
  if (json.length <= MAX_INPUT_CHARS) return json;
  return `${JSON.stringify(shorten(input, MAX_INPUT_CHARS).value)} (shortened from ${json.length} characters)`;
}

/** The result that makes a client put the question to its user, and then repeat the request with `state`. */
export function elicitation(message: string, state: string): ReturnType<typeof inputRequired> {
  const decision = {
    type: "string" as const,
    title: "Decision",
    description:
      "allow: make these calls. allow-tool: also allow these tools for the rest of this run. decline: make none.",
    enum: [...ANSWERS],
  };
  const requestedSchema = { type: "object" as const, properties: { decision }, required: ["decision"] };
  return inputRequired({
    inputRequests: { approval: inputRequired.elicit({ message, requestedSchema }) },
    requestState: state,
  });
}

/** What the client's user answered, or undefined if the request carries no answer. Anything but a yes is a no. */
export function elicitedAnswer({ inputResponses }: ToolContext): ApprovalAnswer | undefined {
  if (inputResponses?.approval === undefined) return undefined;
  return toAnswer(acceptedContent<{ decision?: unknown }>(inputResponses, "approval")?.decision) ?? "decline";
}

export function toAnswer(value: unknown): ApprovalAnswer | undefined {
  return ANSWERS.find((answer) => answer === value);
}
