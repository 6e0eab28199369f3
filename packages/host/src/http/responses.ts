export const MCP_PATH = "/mcp";

/** Without a closing slash. */
export function pathOf(url: string): string {
  return new URL(url).pathname.replace(/\/$/, "");
}

export function rpcError(status: number, code: number, message: string, headers?: Record<string, string>): Response {
  return Response.json({ jsonrpc: "2.0", error: { code, message }, id: null }, { status, headers });
}

/** Nothing was done, and the request may be sent again. */
export function unavailable(message: string, headers?: Record<string, string>): Response {
  return rpcError(503, -32000, message, { "retry-after": "1", ...headers });
}
