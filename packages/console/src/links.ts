import { z } from "zod";

/** A credential goes in the fragment, which a browser sends to no server and no proxy. */
export interface Links {
  /** Works for as long as the console runs. */
  readonly lasting: string;
  readonly once: string;
}

const ANSWER_MS = 5000;

export function linksWith(origin: string, key: string, ticket: string): Links {
  return { lasting: `${origin}/#key=${key}`, once: `${origin}/#ticket=${ticket}` };
}

/** The links to a console in another process. Undefined unless it answers as one. */
export async function linksOf({ origin, key }: { origin: string; key: string }): Promise<Links | undefined> {
  try {
    const response = await fetch(`${origin}/api/tickets`, {
      method: "POST",
      headers: { authorization: `Bearer ${key}` },
      redirect: "error",
      signal: AbortSignal.timeout(ANSWER_MS),
    });
    return linksWith(origin, key, z.object({ ticket: z.base64url() }).parse(await response.json()).ticket);
  } catch {
    return undefined; // Its process has gone, and the caller starts a console of its own.
  }
}
