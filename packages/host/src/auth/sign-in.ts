// Guarantees: under `auth`, a request goes on only with a credential, or because the operator said "anonymous".
import { isResponse } from "../http/responses.js";
import type { AuthContext } from "../identity.js";
import { isRecord } from "../json.js";
import type { Logger } from "../logger.js";
import { bearerSignIn } from "./bearer.js";
import { type AuthConfig, type PublicAuth, asksToSignIn } from "./options.js";

/** Gives who is calling, undefined for an anonymous caller, or the response that ends the request. */
export type SignIn = (request: Request, context: unknown) => Promise<AuthContext | Response | undefined>;

export async function createSignIn(
  auth: AuthConfig | PublicAuth | undefined,
  logger: Logger,
  mounted: boolean,
): Promise<SignIn> {
  if (!asksToSignIn(auth)) return async () => undefined;
  if (typeof auth !== "function") return bearerSignIn(auth, logger, mounted);
  return async (request, context) => {
    const caller = await auth(request, context);
    if (caller === "anonymous") return undefined;
    if (isResponse(caller) || (isRecord(caller) && (caller.user || caller.token))) return caller;
    if (caller) throw new TypeError('auth() must give { user }, { token }, "anonymous", a Response, or nothing');
    return Response.json({ error: "unauthorized" }, { status: 401, headers: { "www-authenticate": "Bearer" } });
  };
}
