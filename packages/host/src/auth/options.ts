import { z } from "zod";
import { callback, text } from "../declare/declarations.js";
import type { AuthContext } from "../identity.js";
import { isRecord } from "../json.js";
import type { MaybePromise } from "../maybe.js";

type Claims = { sub: string; [claim: string]: unknown };

/** Signs callers in with OAuth bearer tokens. Give either `jwks` or `verify`. */
export interface BearerAuth {
  /** The authorization server, exactly as its tokens spell it in `iss`. */
  issuer: string;
  /** What a token's `aud` must name. Usually the server's public URL, such as `https://mcp.example.com/mcp`. */
  audience: string;
  /** The URL of the issuer's public keys, or the keys themselves. */
  jwks?: string | { keys: readonly object[] };
  /** Checks a token that is no JWT, also its audience and expiry. Gives its claims, or nothing to refuse it. */
  verify?: (token: string) => MaybePromise<Claims | undefined>;
  /** Scopes that every token must have. Default none. */
  scopes?: readonly string[];
  /** The server's public URL. Default: `audience` if that is an HTTP URL, else the address that a request came to. */
  resource?: string;
}

/**
 * Gives who is calling, `"anonymous"` to let them in unnamed, or the `Response` that refuses. Nothing means 401.
 * `context` is Node's request, with what the app's middleware put on it, or the `context` given to a fetch handler.
 */
// A method's type, so that an app may declare `context` as what its framework passes.
export type AuthFunction = {
  signIn(request: Request, context?: unknown): MaybePromise<AuthContext | "anonymous" | Response | undefined>;
}["signIn"];

/** FrontMCP's spelling of `"anonymous"`. Its other fields do nothing here, and the log says so. */
export interface PublicAuth {
  mode: "public";
  [field: string]: unknown;
}

export type AuthConfig = BearerAuth | AuthFunction | "anonymous";

export function isPublicAuth(auth: unknown): auth is PublicAuth {
  return isRecord(auth) && auth.mode === "public";
}

export function asksToSignIn(auth: AuthConfig | PublicAuth | undefined): auth is BearerAuth | AuthFunction {
  return auth !== undefined && auth !== "anonymous" && !isPublicAuth(auth);
}

const httpUrl = z.url({ protocol: /^https?$/, error: "Expected an http or https URL" });
/** RFC 6749's grammar, which also keeps a scope safe inside a quoted header value. */
const scope = z.string().regex(/^[!#-[\]-~]+$/, "Expected one scope, without spaces or quotes");

const bearerAuthSchema = z
  .strictObject({
    issuer: httpUrl,
    audience: text,
    jwks: z.union([httpUrl, z.object({ keys: z.array(z.looseObject({ kty: text })).min(1) })]).optional(),
    verify: callback.optional(),
    scopes: z.array(scope).optional(),
    resource: httpUrl.optional(),
  })
  .refine(({ jwks, verify }) => (jwks === undefined) !== (verify === undefined), "Expected either jwks or verify");

/** Not a union, whose error would not name the field that is wrong. */
export const authSchema = z.unknown().superRefine((auth, ctx) => {
  if (auth === "anonymous" || typeof auth === "function") return;
  if (!isRecord(auth)) return ctx.addIssue('Expected { issuer, audience, jwks }, a function or "anonymous"');
  if (isPublicAuth(auth)) {
    const asked = Object.keys(bearerAuthSchema.shape).find((field) => field in auth);
    return asked ? ctx.addIssue(`The mode "public" lets everyone in, so it cannot have ${asked}`) : undefined;
  }
  if ("mode" in auth) {
    return ctx.addIssue('The only mode is "public". To check tokens, give { issuer, audience, jwks } or a function');
  }
  for (const { path, message } of bearerAuthSchema.safeParse(auth).error?.issues ?? []) {
    ctx.addIssue({ code: "custom", path, message });
  }
});
