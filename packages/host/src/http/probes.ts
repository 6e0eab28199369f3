import type { Runtime } from "../runtime.js";
import { pathOf } from "./responses.js";

/**
 * Answers /healthz and /readyz, and nothing else. A prober has no token and addresses the instance by its IP, so
 * these come before every check, and tell nothing but the state.
 */
export function answerProbe(runtime: Runtime, { url, method }: Request): Promise<Response> | Response | undefined {
  if (method !== "GET" && method !== "HEAD") return undefined;
  const path = pathOf(url);
  if (path === "/healthz") return report(200, { status: "ok" });
  return path === "/readyz" ? readiness(runtime) : undefined;
}

async function readiness({ requests, redis }: Runtime): Promise<Response> {
  if (requests.draining) return report(503, { status: "draining" });
  if (!redis) return report(200, { status: "ready" });
  if (await redis.answers()) return report(200, { status: "ready", redis: "up" });
  return redis.countsLocallyWhileDown
    ? report(200, { status: "ready", redis: "down" })
    : report(503, { status: "unready", redis: "down" });
}

function report(status: number, body: object): Response {
  return Response.json(body, { status, headers: { "cache-control": "no-store" } });
}
