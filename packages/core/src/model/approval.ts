import type { ToolAnnotations } from "./tool.js";

/** A call that is about to be made. */
export interface ApprovalCall {
  /** The tool's own name, however the call spelt it. */
  readonly tool: string;
  readonly appId: string | undefined;
  /** As the tool will get it, with its defaults filled in. */
  readonly input: Readonly<Record<string, unknown>>;
  readonly annotations: ToolAnnotations | undefined;
}

/** `allow-tool` also allows later calls of the same tools in this run. */
export type ApprovalAnswer = "allow" | "allow-tool" | "decline";

/** What `approvals.ask` is given. */
export interface ApprovalQuestion {
  /** Every call that is waiting, and with `plan` those that the script will come to. One answer covers them all. */
  readonly calls: readonly ApprovalCall[];
  /** Such as `move_file, 200 times`. */
  readonly summary: string;
  /** Whether the script may go on to calls that are not shown. It would then ask again. */
  readonly partial: boolean;
  /** The calls as text for a person. */
  readonly message: string;
  /** Undefined for an anonymous HTTP caller, and for a request that named none. */
  readonly caller: string | undefined;
  /** Aborts when the client cancels, the console has answered, or the time for an answer is over. */
  readonly signal: AbortSignal;
}

export type ApprovalAsk = (question: ApprovalQuestion) => ApprovalAnswer | Promise<ApprovalAnswer>;

export interface ApprovalRule {
  /** Names in which `*` stands for any text. */
  readonly tools: readonly string[];
  readonly action: "allow" | "ask" | "deny";
}

export interface ApprovalSettings {
  /** The first that matches a tool decides, and else `require` does. */
  readonly rules: readonly ApprovalRule[];
  readonly require?: "destructive" | "writes" | ((call: ApprovalCall) => boolean);
  readonly ask?: ApprovalAsk;
  readonly plan: boolean;
  readonly via: readonly ("elicitation" | "console")[];
  /** Undefined waits for as long as the client or `ask` takes. */
  readonly waitMs?: number;
  /** What the user is told to run, before `console` or `approvals`. */
  readonly command?: string;
}

/** Where a question was put: to the MCP client's user, to `approvals.ask`, or in the store, for the console. */
export type Asked = "client" | "app" | "console";

/** An answer for all the calls of a question, or the indexes of those that are allowed. The rest are declined. */
export type InboxAnswer = ApprovalAnswer | readonly number[];

/** A question that waits in the store, without its calls. Times are in milliseconds since 1970. */
export interface QuestionSummary {
  /** Names this very list of calls. A run that asks again has a new one. */
  readonly id: string;
  readonly runId: string;
  readonly metaTool: string;
  readonly caller?: string;
  readonly askedAt: number;
  readonly expiresAt: number;
  /** Such as `move_file, 200 times`. */
  readonly summary: string;
  readonly callCount: number;
  /** Whether the script may go on to calls that are not shown. It would then ask again. */
  readonly partial: boolean;
  /** Sentences for the person: why it is partial, and which writes the script makes without asking. */
  readonly notes: readonly string[];
}

/** A question that waits in the store, with every call that its answer covers. */
export interface OpenQuestion extends QuestionSummary {
  /** In the script's order. `input` is the whole JSON of the arguments, as the tool will get them. */
  readonly calls: readonly { readonly tool: string; readonly input: string }[];
}

/** The questions that wait in a store. Whoever can use it can approve any call, so never offer it as a tool. */
export interface ApprovalInbox {
  /** The questions that have no answer, oldest first. */
  list(): Promise<QuestionSummary[]>;
  /** Undefined once it has been answered or withdrawn, or has expired. */
  get(id: string): Promise<OpenQuestion | undefined>;
  /** The first answer wins: a later one gets `answered`, or `gone` when the run has moved on. */
  answer(id: string, verdict: InboxAnswer): Promise<"recorded" | "answered" | "gone">;
}

export const APPROVAL_ANSWERS: readonly ApprovalAnswer[] = ["allow", "allow-tool", "decline"];

export function toApprovalAnswer(value: unknown): ApprovalAnswer | undefined {
  return APPROVAL_ANSWERS.find((answer) => answer === value);
}
