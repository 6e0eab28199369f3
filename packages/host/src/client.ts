import type {
  CallToolResult,
  GetPromptResult,
  InputRequiredResult,
  ListPromptsResult,
  ListResourceTemplatesResult,
  ListResourcesResult,
  Progress,
  ReadResourceResult,
  Tool,
} from "@modelcontextprotocol/server";
import { callTool, requireComplete } from "./flows/call-tool.js";
import { listTools } from "./flows/list-tools.js";
import type { RequestContext } from "./identity.js";
import { type Invocation, clientRequest } from "./request.js";
import type { Runtime } from "./runtime.js";

export interface RequestOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => unknown;
}

/** A client without a transport. Where an MCP client would get a failure, these reject with the error itself. */
export interface LocalClient<Options = RequestOptions> {
  callTool(name: string, args?: object, options?: Options): Promise<CallToolResult>;
  listTools(options?: Options): Promise<{ tools: Tool[] }>;
  listResources(): Promise<ListResourcesResult>;
  listResourceTemplates(): Promise<ListResourceTemplatesResult>;
  readResource(uri: string, options?: Options): Promise<ReadResourceResult>;
  listPrompts(): Promise<ListPromptsResult>;
  getPrompt(name: string, args?: Record<string, string>, options?: Options): Promise<GetPromptResult>;
}

/** `open` gives the runtime, or throws once it is closed. */
export function createLocalClient<Options extends RequestOptions>(
  open: () => Runtime,
  identify: (options: Options | undefined) => RequestContext,
  signals: readonly AbortSignal[] = [],
): LocalClient<Options> {
  const run = async <Result>(
    name: string,
    options: Options | undefined,
    task: (runtime: Runtime, invocation: Invocation) => Promise<Result | InputRequiredResult>,
  ): Promise<Result> => {
    const runtime = open();
    const invocation: Invocation = {
      request: clientRequest(identify(options)),
      signals: options?.signal ? [...signals, options.signal] : signals,
      onProgress: options?.onProgress,
    };
    const start = (): ReturnType<typeof task> => task(runtime, invocation);
    // Only a served request, which has a signal of its own, is ever drained.
    return requireComplete(
      name,
      await (signals.length > 0 ? runtime.requests.run(invocation, start) : runtime.requests.count(start)),
    );
  };
  return {
    callTool: (name, args, options) =>
      run<CallToolResult>(name, options, async (runtime, call) => (await callTool(runtime, call, name, args)).outcome),
    listTools: async (options) => listTools(open(), clientRequest(identify(options))),
    listResources: async () => open().resources.list(),
    listResourceTemplates: async () => open().resources.listTemplates(),
    readResource: (uri, options) =>
      run<ReadResourceResult>(uri, options, ({ resources }, call) => resources.read(call, uri)),
    listPrompts: async () => open().prompts.list(),
    getPrompt: (name, args, options) =>
      run<GetPromptResult>(name, options, ({ prompts }, call) => prompts.get(call, name, args)),
  };
}
