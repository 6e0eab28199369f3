// Finds the transport and the protocol era in which a server answers.
import { findSecrets } from "../upstream/find-secrets.js";
import type { Problem } from "../upstream/problem.js";
import { Connection, type ConnectOptions, type Route } from "./connection.js";
import { withFreshHeaders } from "./fresh-headers.js";

/**
 * The ways to reach a server, best first. Asking a command for its era would start it twice, so the old handshake
 * comes first there. Over HTTP the new era comes first, since only it cancels calls on a server without sessions.
 */
const ROUTES: Record<Route["transport"], readonly Route[]> = {
  stdio: [
    { transport: "stdio", era: "legacy" },
    { transport: "stdio", era: "auto" },
  ],
  http: [
    { transport: "http", era: "auto", isBrief: true },
    { transport: "http", era: "legacy" },
    { transport: "sse", era: "legacy" },
  ],
  sse: [{ transport: "sse", era: "legacy" }],
};

/** For a server that has only the new era, and is slow to say so. */
const PATIENT: Route = { transport: "http", era: "auto" };

/** A connection whose tools have been listed, or why there is none. Never rejects. */
export async function connect(given: ConnectOptions): Promise<Connection | Problem> {
  const target = given.target.kind === "stdio" ? given.target : await withFreshHeaders(given.target, given);
  if ("reason" in target) return target;
  const options = { ...given, target };
  if (target !== given.target) given.secrets.add(...findSecrets(target));
  let first: Problem | undefined;
  let wasHasty = false;
  for (const route of ROUTES[options.target.kind]) {
    const connection = new Connection(route, options);
    const problem = await connection.open();
    if (!problem) return connection;
    // An old server may meet the question of its era with any refusal, or with silence. Only its handshake tells.
    const doubt = route.isBrief && !options.signal.aborted ? connection.probeFailure : undefined;
    if (doubt === "silence") wasHasty = true;
    else first = problem.state === "needs-login" ? problem : (first ?? problem);
    if (options.signal.aborted || !(problem.tryAnother || doubt)) return first ?? problem;
  }
  if (wasHasty) {
    const connection = new Connection(PATIENT, options);
    return (await connection.open()) ?? connection;
  }
  return first ?? { state: "down", reason: "it has no transport" };
}
