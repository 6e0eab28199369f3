// What the adapters for agent SDKs may do beyond the public interface: pass their SDK's call on to its own tools, and
// bring a person's answer. runs/tickets.ts says how a question reaches the SDK.
import { z } from "zod";
import { APPROVAL_TOOL } from "../../model/agent-sdk.js";
import type { OpenQuestion } from "../../model/approval.js";
import { listedName } from "../../model/meta-tools.js";
import type { RequestOrigin } from "../../model/request.js";
import type { JsonSchema } from "../../model/tool.js";
import { messageOfQuestion } from "../../runs/question.js";
import { questionIdOf, runOfTicket, type TicketedRun } from "../../runs/tickets.js";
import type { Engine } from "../engine.js";
import type { AgentTool, CodeCall, RequestOptions, ToolsOptions } from "./code-call.js";
import { strictSchema } from "./strict.js";

export type SdkRequest = RequestOptions & Pick<RequestOrigin, "sdk" | "takesTickets">;

/** What a person is asked to approve. */
export interface HeldCalls {
  /** Such as `refund, 2 times`. */
  readonly summary: string;
  /** Each with all of its arguments. An approval covers these, once each. */
  readonly calls: readonly { readonly tool: string; readonly input: unknown }[];
  /** Sentences for the person: why the script may ask again, and which writes it makes without asking. */
  readonly notes: readonly string[];
  /** All of it as plain text. */
  readonly message: string;
}

export interface ListedTool extends Omit<AgentTool, "execute"> {
  run(input: unknown, request: SdkRequest): Promise<object>;
}

export interface ApprovalTool extends Omit<AgentTool, "execute"> {
  /** Undefined unless the input names an open question, truthfully, and of this caller if one is given. */
  heldFor(input: unknown, whose?: Pick<RequestOptions, "caller">): Promise<HeldCalls | undefined>;
  /** Answers no to the question that `heldFor` finds. Does nothing if there is none. */
  decline(input: unknown, whose?: Pick<RequestOptions, "caller">): Promise<void>;
  /** `refusal` says why the SDK's leave to run this tool is no person's approval. Without it, the calls are approved. */
  run(input: unknown, request: SdkRequest, refusal: string | undefined): Promise<object>;
}

export interface SdkAccess {
  tools(options: Pick<ToolsOptions, "strict">): ListedTool[];
  /** Undefined where questions go elsewhere: to `approvals.ask`, to the console, or to nobody. */
  readonly approval: ApprovalTool | undefined;
}

const accesses = new WeakMap<CodeCall, SdkAccess>();

export function grantSdkAccess(codeCall: CodeCall, access: SdkAccess): void {
  accesses.set(codeCall, access);
}

export function sdkAccessOf(codeCall: CodeCall): SdkAccess {
  const access = accesses.get(codeCall);
  if (!access) throw new TypeError("The first argument must be what `await createCodeCall()` gives");
  return access;
}

const approvalInput = z.object({ summary: z.string(), ticket: z.string() });

export function defineApprovalTool(
  { settings, questions }: Engine,
  resume: (run: TicketedRun, summary: string, request: SdkRequest) => Promise<object>,
): ApprovalTool | undefined {
  const { approvals } = settings;
  if (!approvals || approvals.ask || approvals.via.includes("console") || !approvals.via.includes("elicitation"))
    return undefined;
  const find = async (input: unknown, whose?: Pick<RequestOptions, "caller">): Promise<OpenQuestion | undefined> => {
    const { data } = approvalInput.safeParse(input);
    const state = data && runOfTicket(data.ticket) && (await questions.stateOf(questionIdOf(data.ticket)));
    const isIt = state && "calls" in state && state.summary === data.summary;
    return isIt && (!whose || state.caller === whose.caller) ? state : undefined;
  };
  const schema: JsonSchema = z.toJSONSchema(approvalInput);
  return {
    name: listedName(APPROVAL_TOOL, settings),
    description: "When a result is `paused`, asks the user to approve its calls, and then gives the run's result.",
    inputSchema: strictSchema(schema),
    async heldFor(input, whose) {
      const question = await find(input, whose);
      if (!question) return undefined;
      const calls = question.calls.map(({ tool, input }) => ({ tool, input: JSON.parse(input) }));
      return {
        summary: question.summary,
        calls,
        notes: question.notes,
        message: messageOfQuestion(question, settings),
      };
    },
    async decline(input, whose) {
      const question = await find(input, whose);
      if (question) await questions.answer(question.id, { verdict: "decline", by: "client" });
    },
    async run(input, request, refusal) {
      const { data } = approvalInput.safeParse(input);
      const run = data && runOfTicket(data.ticket);
      if (!run) {
        const message = "Send the `summary` and the `ticket` of a `paused` result, unchanged.";
        return { status: "invalid_input", error: { code: "INVALID_INPUT", message } };
      }
      const question = await find(input, request);
      if (question && refusal !== undefined) {
        const message = `Nobody has approved these calls, and they were not made: ${refusal}`;
        return { status: "tool_error", error: { code: "APPROVAL_UNAVAILABLE", message } };
      }
      if (question) await questions.answer(question.id, { verdict: "allow", by: "client" });
      // Going on would make the calls that follow the declined ones, and the denial has left those to the model.
      const answer = await questions.answerTo(questionIdOf(data.ticket));
      if (typeof answer === "object" && answer.verdict === "decline") {
        const message =
          "The user has already declined these calls. They were not made, and the script has not gone on.";
        return { status: "tool_error", runId: run.runId, error: { code: "APPROVAL_DECLINED", message } };
      }
      // With no question to answer, the run replays what it has done, or gives the ticket of the one that is open now.
      return resume(run, data.summary, request);
    },
  };
}
