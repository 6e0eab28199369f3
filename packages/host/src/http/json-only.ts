import {
  type HandleRequestOptions,
  type Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";

export function takesOnlyJson({ method, headers }: Request): boolean {
  return method === "POST" && !headers.get("accept")?.includes("text/event-stream");
}

/**
 * Answers an older client that cannot read an event stream. Nothing can be sent to it during a call, so it gets no
 * session and is asked no questions. Hanging up is its only way to cancel.
 */
export async function answerInJson(server: Server, request: Request, options: HandleRequestOptions): Promise<Response> {
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  // The transport insists on both, whichever it then sends.
  request.headers.set("accept", "application/json, text/event-stream");
  const { signal } = request;
  const gone = (): Response => new Response(null, { status: 499 });
  await server.connect(transport);
  try {
    if (signal.aborted) return gone();
    const hungUp = new Promise<Response>((resolve) => signal.addEventListener("abort", () => resolve(gone())));
    return await Promise.race([transport.handleRequest(request, options), hungUp]);
  } finally {
    await server.close();
  }
}
