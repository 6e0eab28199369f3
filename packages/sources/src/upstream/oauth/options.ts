import type { AuthProvider, OAuthClientProvider } from "@modelcontextprotocol/client";
import { z } from "zod";
import type { SchemasOf } from "../options.js";

const webAddress = z.url({ protocol: /^https?$/ });
/** The flow's own parameters. Its safety rests on their values. */
const RESERVED = new Set(
  "client_id client_secret code code_challenge code_challenge_method code_verifier grant_type redirect_uri refresh_token response_type scope state".split(
    " ",
  ),
);

export interface McpOAuthOptions {
  /** `client_credentials` needs no person. Default `authorization_code`. */
  grant?: "authorization_code" | "client_credentials";
  /** Default: a client is registered at the login. */
  clientId?: string;
  /** It needs a `clientId`. */
  clientSecret?: string;
  /** Default: those that the server names. An empty list asks for none. */
  scopes?: readonly string[];
  /** As it is registered for the client. Default: `http://127.0.0.1:<a free port>/callback`. */
  redirectUri?: string;
  /** Makes the redirect address `http://localhost:<port>/callback`. With `redirectUri`, only where to listen. */
  callbackPort?: number;
  /** Added to each authorization request and token request, such as `audience`. */
  extraParams?: Record<string, string>;
  /** The authorization server's metadata, in place of what the server points to. */
  authServerMetadataUrl?: string;
  /** The only authorization server that may get the client's secret or a login. */
  issuer?: string;
  /** The `resource` parameter, or false for none. Default: what the server's metadata names, else its address. */
  resource?: string | false;
}

export const oauthSchema = z
  .strictObject({
    grant: z.enum(["authorization_code", "client_credentials"]).default("authorization_code"),
    clientId: z.string().min(1).optional(),
    clientSecret: z.string().min(1).optional(),
    scopes: z.array(z.string()).readonly().optional(),
    redirectUri: webAddress.optional(),
    callbackPort: z.int().min(1).max(65_535).optional(),
    extraParams: z.record(z.string(), z.string()).default({}),
    authServerMetadataUrl: webAddress.optional(),
    issuer: webAddress.optional(),
    resource: z.union([z.string().min(1), z.literal(false)]).optional(),
  } satisfies SchemasOf<McpOAuthOptions>)
  .superRefine(({ grant, clientId, clientSecret, extraParams }, check) => {
    const refuse = (path: string[], message: string): void => check.addIssue({ code: "custom", path, message });
    if (clientSecret && !clientId) refuse(["clientSecret"], "This needs a clientId");
    if (grant === "client_credentials" && !clientSecret) refuse(["grant"], "This needs a clientId and a clientSecret");
    for (const name of Object.keys(extraParams))
      if (RESERVED.has(name)) refuse(["extraParams", name], "The login sets this parameter itself");
  });

export type OAuthSettings = z.output<typeof oauthSchema>;

/** Where logins are kept. A key holds letters, digits, `_` and `-`. A text holds tokens: keep it from others. */
export interface McpLoginStore {
  read(key: string): Promise<string | undefined>;
  /**
   * Replaces the text with what `change` makes of it, in one step, and undefined removes it. No other update of that key,
   * in any process, may run meanwhile. `change` may take as long as a few requests to an issuer.
   */
  update(key: string, change: (text: string | undefined) => Promise<string | undefined>): Promise<void>;
}

export interface LoginsOptions {
  store: McpLoginStore;
  /** What the user runs to log in to a server, for the model to pass on. */
  command?: (server: string) => string;
}

const hasMethods = (value: unknown, ...names: string[]): boolean =>
  names.every((name) => typeof Object(value)[name] === "function");

export const loginsSchema = z.strictObject({
  store: z.custom<McpLoginStore>((value) => hasMethods(value, "read", "update"), "Expected read and update methods"),
  command: z
    .custom<(server: string) => string>((value) => typeof value === "function", "Expected a function")
    .optional(),
} satisfies SchemasOf<LoginsOptions>);

export const authProviderSchema = z
  .custom<AuthProvider | OAuthClientProvider>(
    (value) => hasMethods(value, "token") || hasMethods(value, "tokens", "clientInformation"),
    "Expected an AuthProvider or an OAuthClientProvider of the MCP SDK",
  )
  .refine((provider) => !hasMethods(provider, "dpop"), "Only bearer tokens are sent, so dpop cannot be used");

export type Logins = z.output<typeof loginsSchema>;
