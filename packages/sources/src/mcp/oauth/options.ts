import { z } from "zod";

const webAddress = z.url({ protocol: /^https?$/ });
/** The flow's own parameters. Its safety rests on their values. */
const RESERVED = new Set(
  "client_id client_secret code code_challenge code_challenge_method code_verifier grant_type redirect_uri refresh_token response_type state".split(
    " ",
  ),
);

export const oauthSchema = z
  .strictObject({
    /** `client_credentials` needs no person. Default `authorization_code`. */
    grant: z.enum(["authorization_code", "client_credentials"]).default("authorization_code"),
    /** Default: a client is registered at the login. */
    clientId: z.string().min(1).optional(),
    clientSecret: z.string().min(1).optional(),
    /** Default: those that the server names. An empty list asks for none. */
    scopes: z.array(z.string()).readonly().optional(),
    /** As it is registered for the client. Default: `http://127.0.0.1:<a free port>/callback`. */
    redirectUri: webAddress.optional(),
    /** Makes the redirect address `http://localhost:<port>/callback`. With `redirectUri`, only where to listen. */
    callbackPort: z.int().min(1).max(65_535).optional(),
    /** Added to each authorization request and token request, such as `audience`. */
    extraParams: z.record(z.string(), z.string()).default({}),
    /** The authorization server's metadata, in place of what the server points to. */
    authServerMetadataUrl: webAddress.optional(),
    /** The only authorization server that may get the client's secret or a login. */
    issuer: webAddress.optional(),
    /** The `resource` parameter, or false for none. Default: what the server's metadata names, else its address. */
    resource: z.union([z.string().min(1), z.literal(false)]).optional(),
  })
  .superRefine(({ grant, clientId, clientSecret, extraParams }, check) => {
    const refuse = (path: string[], message: string): void => check.addIssue({ code: "custom", path, message });
    if (clientSecret && !clientId) refuse(["clientSecret"], "This needs a clientId");
    if (grant === "client_credentials" && !clientSecret) refuse(["grant"], "This needs a clientId and a clientSecret");
    for (const name of Object.keys(extraParams))
      if (RESERVED.has(name)) refuse(["extraParams", name], "The login sets this parameter itself");
  });

export type McpOAuthOptions = z.input<typeof oauthSchema>;
export type OAuthSettings = z.output<typeof oauthSchema>;
