import { PublicMcpError, errorResult, tool, z, type CallToolResult, type ToolDeclaration } from "codecall/host";
import type { Answers } from "../gate/dispatch.js";
import { toolErrorOf } from "../gate/failure.js";
import { Gate, type Settled } from "../gate/gate.js";
import type { JsonObject } from "../json.js";
import { messages } from "../messages.js";
import type { Settings } from "../options/settings.js";
import type { Access } from "../policy/access.js";
import { listedName, metaToolIdentity } from "../policy/meta-tools.js";
import { filteredBy } from "../policy/rules.js";
import { withProgress, type ProgressRelay } from "../runner/progress.js";
import { canAskClient, conduct, type Attempt, type Session } from "../runs/conduct.js";
import type { Run, RunRequest } from "../runs/run.js";
import { Runtime } from "../runtime.js";
import { readRound, relayQuestion, type Question } from "./relayed-question.js";

export function invokeTool(settings: Settings): ToolDeclaration {
  return tool({
    ...metaToolIdentity("invoke"),
    description: `Call one tool and get its own result or error. To combine calls or filter a large result, use ${listedName("execute", settings)}.`,
    inputSchema: {
      tool: z.string(),
      input: z.looseObject({}).meta({ description: "The tool's arguments", additionalProperties: true }),
    },
  })(async ({ tool: name, input }, context) => {
    const since = performance.now();
    const session = context.get(Runtime).sessionFor(context);
    const { answers, runState } = readRound(context);
    const conclusion = await withProgress(context, "one call", (onProgress) =>
      conduct(session, {
        face: "invoke",
        // A lone call is stored as a script that is only its tool's name.
        request: { script: name, input },
        keeps: false,
        state: runState,
        attempt: (request, run) => invoke(session, request, { run, onProgress, answers }),
      }),
    );
    if (conclusion.kind === "asking") return conclusion.result;
    const result =
      conclusion.kind === "ended"
        ? conclusion.end
        : conclusion.kind === "refused"
          ? errorResult(new PublicMcpError(conclusion.error.message, conclusion.error.code))
          : refusal(name, { ok: false, failure: { code: "APPROVAL_UNAVAILABLE" } }, settings);
    if (!("content" in result)) return result;
    session.trail("INVOKE_PERFORMED", { toolName: name, success: !result.isError }, since);
    return result;
  });
}

async function invoke(
  session: Session,
  { script: name, input }: RunRequest,
  { run, onProgress, answers }: { run: Run | undefined; onProgress: ProgressRelay; answers: Answers },
): Promise<Attempt<CallToolResult | Question>> {
  const { runtime, context } = session;
  const access = narrow(await runtime.policy.accessFor(context), runtime.settings);
  return new Promise((resolve) => {
    const end = (result: CallToolResult | Question): void => {
      context.signal.removeEventListener("abort", cancel);
      gate.close();
      resolve({ kind: "ended", end: result, whole: true });
    };
    const fail = ({ message, code }: { message: string; code: string }): void =>
      end(errorResult(new PublicMcpError(message, code)));
    const cancel = (): void => fail({ message: `The call to "${name}" was cancelled`, code: "CANCELLED" });
    const onAsked = (question: Question): void => end(relayQuestion(question, run?.stored ? run.id : undefined));
    const questions = canAskClient(context) ? { answers, onAsked } : undefined;
    const gate = new Gate(session, { access, run, onProgress, questions, onBreach: fail });
    void gate
      .call(name, input as JsonObject)
      .then((settled) => end(settled.ok ? JSON.parse(settled.answer.raw) : refusal(name, settled, runtime.settings)));
    if (gate.waiting.length > 0) resolve({ kind: "parked", waiting: gate.waiting });
    else context.signal.addEventListener("abort", cancel);
  });
}

function narrow(access: Access, { directCalls }: Settings): Access {
  if (!directCalls) return access;
  const { enabled, allowedTools, filter } = directCalls;
  return access
    .only(allowedTools, "directCalls.allowedTools")
    .restrict((entry) =>
      enabled ? filter && filteredBy("directCalls.filter", filter, entry) : "is refused by directCalls.enabled: false",
    );
}

function refusal(
  name: string,
  { failure, result }: Extract<Settled, { ok: false }>,
  settings: Settings,
): CallToolResult {
  const plain = (text: string): CallToolResult => ({ content: [{ type: "text", text }], isError: true });
  if (failure.code === "ACCESS_DENIED") return plain(messages.notAvailable(name, listedName("search", settings)));
  if (failure.code === "SELF_REFERENCE") return plain(messages.notInvokable(name, listedName("invoke", settings)));
  const reworded = failure.code === "INPUT_REQUIRED" || (failure.cause === "INVALID_INPUT" && settings.limits.assists);
  if (result && !reworded) return result;
  const { message, code } = toolErrorOf(failure, name, "public");
  return errorResult(new PublicMcpError(message, code));
}
