export const MCP_PATH = "/mcp";

/** Without a closing slash. */
export function pathOf(url: string): string {
  return new URL(url).pathname.replace(/\/$/, "");
}

export function rpcError(status: number, code: number, message: string, headers?: Record<string, string>): Response {
  return Response.json({ jsonrpc: "2.0", error: { code, message }, id: null }, { status, headers });
}

/** Nothing was done, and the request may be sent again. Only an MCP client wants that said in JSON-RPC. */
export function unavailable({ url }: Request, code: string, message: string, more?: Record<string, string>): Response {
  const headers = { "retry-after": "1", ...more };
  if (pathOf(url) === MCP_PATH) return rpcError(503, -32000, message, headers);
  return Response.json({ ok: false, error: { code, message } }, { status: 503, headers });
}
