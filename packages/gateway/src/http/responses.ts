import { randomUUID } from "node:crypto";

export function restAnswer(body: object, status = 200, headers: Record<string, string> = {}): Response {
  return Response.json(
    { ...body, request_id: randomUUID() },
    { status, headers: { ...headers, "cache-control": "no-store" } },
  );
}

export function restFailure(status: number, code: string, message: string, headers?: Record<string, string>): Response {
  return restAnswer({ ok: false, error: { code, message } }, status, headers);
}
