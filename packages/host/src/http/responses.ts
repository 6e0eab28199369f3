export const MCP_PATH = "/mcp";

/** Without a closing slash. */
export function pathOf(url: string): string {
  return new URL(url).pathname.replace(/\/$/, "");
}

export function rpcError(status: number, code: number, message: string, headers?: Record<string, string>): Response {
  return Response.json({ jsonrpc: "2.0", error: { code, message }, id: null }, { status, headers });
}

export interface Refusal {
  readonly status: number;
  readonly code: string;
  readonly message: string;
}

/** Only an MCP client wants a refusal said in JSON-RPC. */
export function refusalBody(isMcp: boolean, { status, code, message }: Refusal): object {
  if (!isMcp) return { ok: false, error: { code, message } };
  return { jsonrpc: "2.0", error: { code: status === 400 ? -32600 : -32000, message }, id: null };
}

export function refused({ url }: Request, refusal: Refusal, headers?: Record<string, string>): Response {
  return Response.json(refusalBody(pathOf(url) === MCP_PATH, refusal), { status: refusal.status, headers });
}

/** Nothing was done, and the request may be sent again. */
export function unavailable(request: Request, code: string, message: string, more?: Record<string, string>): Response {
  return refused(request, { status: 503, code, message }, { "retry-after": "1", ...more });
}
