export const MCP_PATH = "/mcp";

/** Without a closing slash. */
export function pathOf(url: string): string {
  return new URL(url).pathname.replace(/\/$/, "");
}

/** A handler that is mounted in an app is given MCP requests alone. `serve` has other routes too. */
export function isForMcp(url: string, mounted: boolean): boolean {
  return mounted || pathOf(url) === MCP_PATH;
}

/** Not `instanceof`: Hono's Node server replaces the global class with one that `Response.json` need not make. */
export function isResponse(value: unknown): value is Response {
  return Object.prototype.toString.call(value) === "[object Response]";
}

export function isEventStream(contentType: string | null | undefined): boolean {
  return contentType?.startsWith("text/event-stream") ?? false;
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

export function refused(isMcp: boolean, refusal: Refusal, headers?: Record<string, string>): Response {
  return Response.json(refusalBody(isMcp, refusal), { status: refusal.status, headers });
}

/** Nothing was done, and the request may be sent again. */
export function unavailable(isMcp: boolean, code: string, message: string, more?: Record<string, string>): Response {
  return refused(isMcp, { status: 503, code, message }, { "retry-after": "1", ...more });
}

export const CROWDED: Refusal = {
  status: 503,
  code: "SERVER_BUSY",
  message: "Too many requests are arriving at once. Nothing was run; try again shortly",
};
export const FAILED: Refusal = { status: 500, code: "SERVER_ERROR", message: "Internal server error" };
