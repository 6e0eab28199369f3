import { describeOffer } from "../../catalogue/offer.js";
import { clip } from "../../data/text.js";
import { META_TOOL_NAMES, listedName, metaToolsOf, type MetaToolName } from "../../model/meta-tools.js";
import type { EngineRequest } from "../../model/request.js";
import type { Tool } from "../../model/tool.js";
import type { ClientQuestion } from "../../runs/approvals.js";
import type { TicketedRun } from "../../runs/tickets.js";
import type { Engine } from "../engine.js";
import type { MetaToolDefinition } from "../meta-tools/definition.js";
import { defineDescribe, describe } from "../meta-tools/describe.js";
import type { ExecuteReply } from "../meta-tools/execute-result.js";
import { defineExecute, execute } from "../meta-tools/execute.js";
import { defineInvoke, invoke, resumeInvoke } from "../meta-tools/invoke.js";
import { defineQuery, query } from "../meta-tools/query.js";
import { defineSearch, search } from "../meta-tools/search.js";
import type { AgentTool, CodeCall, InvokeResult, RequestOptions } from "./code-call.js";
import { invokeResultOf } from "./invoke-result.js";
import { OpenRequests } from "./open-requests.js";
import { defineApprovalTool, grantSdkAccess, type ListedTool, type SdkRequest } from "./sdk-access.js";
import { checkToolsOptions, serveMetaTool, type ServedTool } from "./served-tool.js";

const MAX_INSTRUCTION_CHARS = 8000;

export function serveInProcess(engine: Engine): CodeCall {
  const { settings, registry, policy } = engine;
  const requests = new OpenRequests();
  const serve = <Input, Result extends object>(
    name: MetaToolName,
    definition: MetaToolDefinition<Input>,
    run: (request: EngineRequest, input: Input) => Promise<Result>,
  ): ServedTool<Result> => serveMetaTool(engine, requests, name, definition, run);
  const served = {
    search: serve("search", defineSearch(settings, true), async (...args) => (await search(engine, ...args)).answer),
    describe: serve("describe", defineDescribe(settings), async (...args) => (await describe(engine, ...args)).answer),
    invoke: serve("invoke", defineInvoke(settings, true), async (...args) =>
      invokeResultOf(answered(await invoke(engine, ...args))),
    ),
    execute: serve("execute", defineExecute(settings), async (...args) => withMedia(await execute(engine, ...args, 0))),
    query: serve("query", defineQuery(settings), async (...args) => withMedia(await query(engine, ...args, 0))),
  };
  // The listing is the same for every caller, so it names no tool that some of them may not use.
  const isForAll = (tool: Tool): boolean =>
    policy.barredFor(tool) === undefined && !policy.permissions.dependsOnCaller(tool);
  const offer = (): string => describeOffer(registry, isForAll, Boolean(settings.includeTools));
  const list = (strict = false): ListedTool[] => {
    return metaToolsOf(settings).map((name) => {
      const tool = served[name].forAgent(strict);
      return name === "search" && settings.savesTokens ? { ...tool, description: tool.description + offer() } : tool;
    });
  };
  const resume = ({ metaTool, runId }: TicketedRun, summary: string, given: SdkRequest): Promise<object> => {
    const options = { ...given, takesTickets: true };
    if (metaTool !== "invoke") return served[metaTool].forAgent(false).run({ resume: runId }, options);
    const name = summary.replace(/, once$/, "");
    const work = async (request: EngineRequest): Promise<InvokeResult> =>
      invokeResultOf(answered(await resumeInvoke(engine, request, name, runId)));
    return served.invoke.perform(work, options);
  };
  let closing: Promise<void> | undefined;
  const codeCall: CodeCall = {
    search: served.search.call,
    describe: served.describe.call,
    invoke: served.invoke.call,
    execute: served.execute.call,
    query: settings.query ? served.query.call : () => Promise.reject(new TypeError("query() needs the option `query`")),
    tools(options = {}) {
      const { strict, ...bound } = checkToolsOptions(options);
      return list(strict).map((tool) => bind(tool, bound));
    },
    get instructions() {
      const [search, describe, execute, invoke, query] = META_TOOL_NAMES.map((name) => listedName(name, settings));
      const own =
        `You have more tools than are listed. Find them with ${search}, and read their details with ${describe}. ` +
        `Call one with ${invoke}, or several from one script with ${execute}, and return only what you need.` +
        (settings.query ? ` Send a script that only reads to ${query}.` : "");
      return [own, ...registry.instructions().map((text) => clip(text, MAX_INSTRUCTION_CHARS))].join("\n\n");
    },
    forgetSearches: (caller) => requests.run(undefined, () => engine.learning.forget(caller)),
    close: () => (closing ??= requests.close().then(() => engine.close())),
  };
  const approval = defineApprovalTool(engine, resume);
  const takesTickets = approval !== undefined;
  grantSdkAccess(codeCall, {
    approval,
    tools: ({ strict }) =>
      list(strict).map((tool) => ({ ...tool, run: (input, request) => tool.run(input, { ...request, takesTickets }) })),
  });
  return codeCall;
}

function bind({ run, ...tool }: ListedTool, bound: RequestOptions): AgentTool {
  return {
    ...tool,
    execute(input, options) {
      const signal = AbortSignal.any([bound.signal, options?.signal].filter((each) => each !== undefined));
      return run(input, { ...bound, signal });
    },
  };
}

function withMedia(reply: ExecuteReply | ClientQuestion): Awaited<ReturnType<CodeCall["execute"]>> {
  const { result, blocks } = answered(reply);
  return blocks.length > 0 ? { ...result, content: blocks } : result;
}

/** No request here says that it can ask a client, so the engine never has a question for one. */
function answered<Reply extends { kind: string }>(
  reply: Reply,
): Exclude<Reply, ClientQuestion | { kind: "tool-question" }> {
  return reply as never;
}
