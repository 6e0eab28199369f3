import type {
  CallToolResult,
  GetPromptResult,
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
  const invocationOf = (options: Options | undefined): Invocation => ({
    request: clientRequest(identify(options)),
    signals: options?.signal ? [...signals, options.signal] : signals,
    onProgress: options?.onProgress,
  });
  return {
    callTool: async (name, args, options) =>
      requireComplete(name, (await callTool(open(), invocationOf(options), name, args)).outcome),
    listTools: async (options) => listTools(open(), clientRequest(identify(options))),
    listResources: async () => open().resources.list(),
    listResourceTemplates: async () => open().resources.listTemplates(),
    readResource: async (uri, options) => requireComplete(uri, await open().resources.read(invocationOf(options), uri)),
    listPrompts: async () => open().prompts.list(),
    getPrompt: async (name, args, options) =>
      requireComplete(name, await open().prompts.get(invocationOf(options), name, args)),
  };
}
