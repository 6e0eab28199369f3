import { weigh } from "../memory/weigh.js";

export interface Body {
  /** Undefined unless it is JSON. */
  readonly json: unknown;
  /** What it takes as text and parsed. Infinity if it is nested too deep. */
  readonly bytes: number;
}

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
