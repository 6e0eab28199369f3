// Tells when an HTTP server has forgotten our session, as it does when it restarts.
import type { FailedOutcome } from "#core/sources";
import { SSEClientTransport, type Client } from "@modelcontextprotocol/client";
import { z } from "zod";
import { httpStatusOf } from "./problem.js";

const GONE = "not found|expired|terminated|closed|unknown|invalid|does not exist|no longer";
const LOST = new RegExp(
  [
    String.raw`session\b.{0,60}\b(${GONE})`,
    String.raw`\b(unknown|invalid|expired|missing|no( valid| such| active)?) (mcp[ -])?session`,
    "not initiali[sz]ed|before initiali[sz]ation|no transport found",
  ].join("|"),
  "i",
);
const MAX_READ_CHARS = 2000;
const CHECK_MS = 5000;

/**
 * `turned-away` is the transport's refusal, so the call was surely not made. `reported` came as the call's answer,
 * which a server could also give after the work.
 */
export type SessionLoss = "turned-away" | "reported";

export async function sessionLossOf(client: Client, failure: FailedOutcome): Promise<SessionLoss | undefined> {
  const { transport } = client;
  if (transport?.sessionId === undefined && !(transport instanceof SSEClientTransport)) return undefined;
  if (isTurnedAway(failure.cause)) return failure.effect === "none" ? "turned-away" : "reported";
  if (!saysSo(failure.message) && !saysSo(failure.cause)) return undefined;
  // A tool may have sessions of its own, such as a browser's. Only ours can fail a listing. A ping would show less,
  // since some servers answer it without looking at the session.
  return client.request({ method: "tools/list" }, z.unknown(), { timeout: CHECK_MS }).then(
    () => undefined,
    (error: unknown) => (isTurnedAway(error) || saysSo(error) ? "reported" : undefined),
  );
}

/** The protocol asks for 404. Servers that follow the first SDK's examples answer 400. */
function isTurnedAway(error: unknown): boolean {
  const status = httpStatusOf(error);
  return status === 404 || (status === 400 && saysSo(error));
}

function saysSo(error: unknown): boolean {
  const text = error instanceof Error ? error.message : error;
  return typeof text === "string" && LOST.test(text.slice(0, MAX_READ_CHARS));
}
