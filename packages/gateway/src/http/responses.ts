import { randomUUID } from "node:crypto";

/** An answer as plain data. A command prints it as it is, since the first `Response` loads all of Node's fetch. */
export interface RestReply {
  readonly status: number;
  readonly body: Record<string, unknown>;
}

export function failure(status: number, code: string, message: string): RestReply {
  return { status, body: { ok: false, error: { code, message } } };
}

export function restAnswer({ status, body }: RestReply, headers: Record<string, string> = {}): Response {
  return Response.json(
    { ...body, request_id: randomUUID() },
    { status, headers: { ...headers, "cache-control": "no-store" } },
  );
}

export function restFailure(status: number, code: string, message: string, headers?: Record<string, string>): Response {
  return restAnswer(failure(status, code, message), headers);
}
