import type { ToolAnnotations } from "./tool.js";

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
  /** Undefined for an anonymous HTTP caller, and for a request that named none. */
  readonly caller: string | undefined;
  /** Aborts when the client cancels, or the run's lifetime is over. */
  readonly signal: AbortSignal;
}

export type ApprovalAsk = (question: ApprovalQuestion) => ApprovalAnswer | Promise<ApprovalAnswer>;

export interface ApprovalSettings {
  readonly require: "destructive" | "writes" | ((call: ApprovalCall) => boolean);
  readonly ask?: ApprovalAsk;
}

export const APPROVAL_ANSWERS: readonly ApprovalAnswer[] = ["allow", "allow-tool", "decline"];

export function toApprovalAnswer(value: unknown): ApprovalAnswer | undefined {
  return APPROVAL_ANSWERS.find((answer) => answer === value);
}
