import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";

export type TransportKind = "stdio" | "http" | "direct";

/** Who is calling, as whoever signed them in states it. The host does not verify it. */
export interface AuthContext {
  sessionId?: string;
  clientId?: string;
  token?: string;
  scopes?: readonly string[];
  user?: { sub: string; [claim: string]: unknown };
  extra?: Record<string, unknown>;
}

export interface AuthInfo extends Readonly<AuthContext> {
  readonly scopes: readonly string[];
  readonly extra: Record<string, unknown>;
}

export interface RequestMetadata {
  readonly clientIp?: string;
  readonly userAgent?: string;
}

/** One client request's view of its sender. The calls nested in it share it. */
export interface RequestContext {
  readonly sessionId: string | undefined;
  readonly authInfo: AuthInfo;
  readonly metadata: RequestMetadata;
  readonly transport: TransportKind;
  /** The token's issuer and subject, else the API key, else the connection. An anonymous HTTP caller has none. */
  readonly caller: string | undefined;
  readonly signedIn: boolean;
  /** Over HTTP, aborts when the client goes away before its answer. In the older protocol era that cancels nothing. */
  readonly disconnected?: AbortSignal;
}

export function identify(
  transport: TransportKind,
  auth: AuthContext = {},
  metadata: RequestMetadata = {},
  connectionId?: string,
): RequestContext {
  const sessionId = auth.sessionId ?? connectionId;
  const signedInAs = credentialName(auth);
  const user = auth.user ?? (transport === "direct" && signedInAs === undefined ? { sub: "direct" } : undefined);
  return {
    sessionId,
    authInfo: { ...auth, sessionId, user, scopes: auth.scopes ?? [], extra: auth.extra ?? {} },
    metadata,
    transport,
    caller: signedInAs ?? (transport === "http" ? undefined : `${transport}:${sessionId}`),
    signedIn: signedInAs !== undefined,
  };
}

/** Names reach logs, so a key appears only as its hash. The subject is escaped so that it cannot spell an issuer. */
function credentialName({ user, token }: AuthContext): string | undefined {
  if (user === undefined) return token ? `key:${bytesToHex(sha256(utf8ToBytes(token))).slice(0, 32)}` : undefined;
  if (typeof user.sub !== "string" || user.sub === "") throw new TypeError("A signed-in user needs a string `sub`");
  const subject = user.sub.replace(/[%#]/g, encodeURIComponent);
  return typeof user.iss === "string" ? `user:${subject}#${user.iss}` : `user:${subject}`;
}

/** The names in a claim. A string is a list with spaces between its names, as OAuth's `scope` is. */
export function namesIn(claim: unknown): string[] {
  if (typeof claim === "string") return claim.split(" ").filter(Boolean);
  return Array.isArray(claim) ? claim.filter((each) => typeof each === "string") : [];
}
