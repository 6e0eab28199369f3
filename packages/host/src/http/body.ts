import { TOO_DEEP, weigh } from "../memory/weigh.js";
import type { Refusal } from "./responses.js";

export interface Body {
  /** Undefined unless it is JSON. */
  readonly json: unknown;
  /** What it takes as text and parsed. Infinity if it is nested too deep. */
  readonly bytes: number;
}

export const NESTED_TOO_DEEP: Refusal = { status: 400, code: "INVALID_REQUEST", message: TOO_DEEP };
const ALREADY_READ: Refusal = {
  status: 500,
  code: "SERVER_ERROR",
  message: "The app read this request's body before the MCP handler did. Mount the handler first, or pass it the body",
};

/** A body that the app's parser has read, as bytes again, so that it meets the same limits as any other. */
export function restoreBody(parsed: unknown): Uint8Array | Refusal {
  if (parsed === undefined) return ALREADY_READ;
  if (parsed instanceof Uint8Array) return parsed;
  if (weigh(parsed) === Infinity) return NESTED_TOO_DEEP;
  return new TextEncoder().encode(typeof parsed === "string" ? parsed : JSON.stringify(parsed));
}

/** They describe a body as it travelled, and not as it is restored. */
export const WIRE_HEADERS = ["content-length", "content-encoding", "transfer-encoding"];

/** Leaves the request readable, for a route or for the SDK's own answer to a body that is not JSON. */
export async function readBody(request: Request): Promise<Body> {
  if (request.body === null || request.bodyUsed) return { json: undefined, bytes: 0 };
  const text = await request.clone().text();
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    // Whoever reads it next says what is wrong with it.
  }
  return { json, bytes: text.length * 2 + weigh(json) };
}
