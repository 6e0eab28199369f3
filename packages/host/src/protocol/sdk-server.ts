// The one place where the protocol's two eras differ for a request: where the client's capabilities are found.
import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  PROTOCOL_VERSION_META_KEY,
  type Progress,
  type ProgressToken,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
  createRequestStateCodec,
  isInputRequiredResult,
} from "@modelcontextprotocol/server";
import { InvalidInputError, McpError, ResourceNotFoundError, clientView, errorResult } from "../errors.js";
import { callTool } from "../flows/call-tool.js";
import { listTools } from "../flows/list-tools.js";
import type { RequestContext } from "../identity.js";
import type { Logger } from "../logger.js";
import { type ClientChannel, type Invocation, clientRequest, combinedSignal } from "../request.js";
import type { Runtime } from "../runtime.js";
import type { ContentKind } from "../scope.js";
import { clientsSpan, inClientsTrace } from "./trace-parent.js";

/**
 * An SDK server over the runtime. It holds nothing of its own, so one is made for each connection or request. `hold`
 * counts a request's memory until its result is called, or throws to refuse the request.
 */
export function createSdkServer(
  runtime: Runtime,
  identify: (ctx: ServerContext) => RequestContext,
  hold?: (ctx: ServerContext, params: object) => () => void,
): Server {
  const { config, scope, resources, prompts } = runtime;
  const codec =
    config.requestState &&
    createRequestStateCodec<string>({ ...config.requestState, bind: (ctx) => identify(ctx).caller ?? "" });
  const seal = async <Result>(result: Result, ctx: ServerContext): Promise<Result> =>
    codec && isInputRequiredResult(result) && result.requestState !== undefined
      ? { ...result, requestState: await codec.mint(result.requestState, ctx) }
      : result;
  const server = new Server(config.info, {
    capabilities: { tools: { listChanged: true }, resources: {}, prompts: {}, logging: {} },
    instructions: config.instructions,
    requestState: codec && { verify: codec.verify },
  });
  server.onerror = (error) => scope.logger.debug("A protocol error", { error });

  const invocationOf = (ctx: ServerContext): Invocation => {
    const { signal, _meta, inputResponses } = ctx.mcpReq;
    const sender = identify(ctx);
    const channel = channelOf(server, ctx, sender, scope.logger);
    const token = _meta?.progressToken;
    return {
      request: clientRequest(sender, channel),
      signals: [signal],
      onProgress: token === undefined ? undefined : (progress) => channel.progress(token, progress),
      inputResponses,
      requestState: ctx.mcpReq.requestState<string>(),
    };
  };

  const served = async <Result>(
    ctx: ServerContext,
    params: object,
    task: (invocation: Invocation) => Promise<Result>,
  ): Promise<Result> => {
    const invocation = invocationOf(ctx);
    const release = hold?.(ctx, params);
    try {
      return await inClientsTrace(ctx, () => runtime.requests.run(invocation, () => task(invocation)));
    } finally {
      release?.();
    }
  };

  server.setRequestHandler("tools/list", (_request, ctx) =>
    listTools(runtime, clientRequest(identify(ctx))).catch(asProtocolError),
  );
  server.setRequestHandler("tools/call", async ({ params }, ctx) => {
    try {
      const { outcome, tool } = await served(ctx, params, (call) =>
        callTool(runtime, call, params.name, params.arguments),
      );
      if (isInputRequiredResult(outcome)) return await seal(outcome, ctx);
      // A raw schema or an upstream's result may have a root that older clients need to have wrapped.
      return server.projectCallToolResult(outcome, tool?.metadata.rawOutputSchema);
    } catch (error) {
      return errorResult(error);
    }
  });
  server.setRequestHandler("resources/list", () => resources.list());
  server.setRequestHandler("resources/templates/list", () => resources.listTemplates());
  server.setRequestHandler("resources/read", ({ params }, ctx) =>
    served(ctx, params, (call) => resources.read(call, params.uri)).then(
      (result) => seal(result, ctx),
      asProtocolError,
    ),
  );
  server.setRequestHandler("prompts/list", () => prompts.list());
  server.setRequestHandler("prompts/get", ({ params }, ctx) =>
    served(ctx, params, (call) => prompts.get(call, params.name, params.arguments)).then(
      (result) => seal(result, ctx),
      asProtocolError,
    ),
  );
  config.onSdkServer?.(server, identify, (ctx, params, task) =>
    served(ctx, params, ({ signals }) => task({ signal: combinedSignal(signals), trace: clientsSpan(ctx) })).catch(
      (error: unknown) => (error instanceof ProtocolError ? Promise.reject(error) : asProtocolError(error)),
    ),
  );
  return server;
}

/** Calls `announce` once for all the changes of one turn. Returns the function that stops it. */
export function onToolsChanged({ tools, scope }: Runtime, announce: () => unknown): () => void {
  let due = false;
  return tools.subscribe(() => {
    if (due) return;
    due = true;
    Promise.resolve()
      .then(() => {
        due = false;
        return announce();
      })
      .catch((error: unknown) => scope.logger.debug("A client was not told that the tools changed", { error }));
  });
}

/** Calls `announce` for each change of resources or prompts. Returns the function that stops it. */
export function onContentChanged(
  { contentListeners, scope }: Runtime,
  announce: (kind: ContentKind) => unknown,
): () => void {
  const listener = (kind: ContentKind): void =>
    void (async () => announce(kind))().catch((error: unknown) =>
      scope.logger.debug(`A client was not told that the ${kind} changed`, { error }),
    );
  contentListeners.add(listener);
  return () => void contentListeners.delete(listener);
}

function channelOf(server: Server, ctx: ServerContext, { transport }: RequestContext, logger: Logger): ClientChannel {
  const { mcpReq } = ctx;
  // The SDK's envelope type does not name its keys.
  const envelope = mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined;
  const elicitation = (envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities())?.elicitation;
  const version: unknown = envelope?.[PROTOCOL_VERSION_META_KEY];
  // A client that has gone away must not fail the tool that was talking to it.
  const undelivered = (error: unknown): void => logger.debug("A notification was not delivered", { error });
  let reached: Map<ProgressToken, number> | undefined;
  return {
    canElicit: elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined),
    canOpenUrls: elicitation?.url !== undefined,
    rpc: {
      id: mcpReq.id,
      protocolVersion: typeof version === "string" ? version : server.getNegotiatedProtocolVersion(),
      transport,
      trace: clientsSpan(ctx),
    },
    elicit: envelope?.[CLIENT_CAPABILITIES_META_KEY]
      ? undefined
      : (params, signal) =>
          mcpReq
            .send({ method: "elicitation/create", params }, { signal, timeout: 2 ** 31 - 1 })
            .catch((error: unknown) => void logger.debug("A form got no answer", { error })),
    log: (level, data) => mcpReq.log(level, data).catch(undelivered),
    async progress(progressToken: ProgressToken, report: Progress) {
      // The protocol wants each value to be above the last.
      if (!(report.progress > (reached?.get(progressToken) ?? -Infinity))) return;
      (reached ??= new Map()).set(progressToken, report.progress);
      await mcpReq
        .notify({ method: "notifications/progress", params: { ...report, progressToken } })
        .catch(undelivered);
    },
  };
}

/** Only a tool call has a result for failure. The SDK would send any other error's own message. */
function asProtocolError(error: unknown): never {
  const { text, ...data } = clientView(error);
  if (error instanceof ResourceNotFoundError) {
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, text, { uri: error.uri });
  }
  const isBadRequest = error instanceof InvalidInputError || (error instanceof McpError && error.statusCode === 404);
  throw new ProtocolError(isBadRequest ? ProtocolErrorCode.InvalidParams : ProtocolErrorCode.InternalError, text, data);
}
