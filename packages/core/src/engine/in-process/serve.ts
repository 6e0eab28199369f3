import { describeOffer } from "../../catalogue/offer.js";
import { clip } from "../../data/text.js";
import { META_TOOL_NAMES, listedName, metaToolsOf, type MetaToolName } from "../../model/meta-tools.js";
import type { EngineRequest } from "../../model/request.js";
import type { ClientQuestion } from "../../runs/approvals.js";
import type { Engine } from "../engine.js";
import type { MetaToolDefinition } from "../meta-tools/definition.js";
import { defineDescribe, describe } from "../meta-tools/describe.js";
import type { ExecuteReply } from "../meta-tools/execute-result.js";
import { defineExecute, execute } from "../meta-tools/execute.js";
import { defineInvoke, invoke } from "../meta-tools/invoke.js";
import { defineQuery, query } from "../meta-tools/query.js";
import { defineSearch, search } from "../meta-tools/search.js";
import type { CodeCall } from "./code-call.js";
import { invokeResultOf } from "./invoke-result.js";
import { OpenRequests } from "./open-requests.js";
import { checkRequestOptions, serveMetaTool, type ServedTool } from "./served-tool.js";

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
  // Here every caller may use the same tools.
  const offer = (): string =>
    describeOffer(registry, (tool) => policy.barredFor(tool) === undefined, Boolean(settings.includeTools));
  let closing: Promise<void> | undefined;
  return {
    search: served.search.call,
    describe: served.describe.call,
    invoke: served.invoke.call,
    execute: served.execute.call,
    query: settings.query ? served.query.call : () => Promise.reject(new TypeError("query() needs the option `query`")),
    tools: (options) =>
      metaToolsOf(settings).map((name) => {
        const tool = served[name].forAgent(checkRequestOptions(options));
        return name === "search" && settings.savesTokens ? { ...tool, description: tool.description + offer() } : tool;
      }),
    get instructions() {
      const [search, describe, execute, invoke, query] = META_TOOL_NAMES.map((name) => listedName(name, settings));
      const own =
        `You have more tools than are listed. Find them with ${search}, and read their details with ${describe}. ` +
        `Call one with ${invoke}, or several from one script with ${execute}, and return only what you need.` +
        (settings.query ? ` Send a script that only reads to ${query}.` : "");
      return [own, ...registry.instructions().map((text) => clip(text, MAX_INSTRUCTION_CHARS))].join("\n\n");
    },
    close: () => (closing ??= requests.close().then(() => engine.close())),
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
