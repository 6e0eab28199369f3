// A login belongs to one entry: its name, its address and its OAuth options. If any of them differs, the login is not
// read, so no token follows an entry to another server. It holds its issuer's endpoints as they were at the login,
// so nothing that the server says later can send the refresh token elsewhere.
import { createHash } from "node:crypto";
import { z } from "zod";
import type { McpLoginStore, OAuthSettings } from "./options.js";

const VERSION = 1;

const issuerSchema = z.object({
  issuer: z.string(),
  authorization_endpoint: z.string().default(""),
  token_endpoint: z.string(),
  registration_endpoint: z.string().optional(),
  revocation_endpoint: z.string().optional(),
  response_types_supported: z.array(z.string()).default(["code"]),
  grant_types_supported: z.array(z.string()).optional(),
  scopes_supported: z.array(z.string()).optional(),
  code_challenge_methods_supported: z.array(z.string()).optional(),
  token_endpoint_auth_methods_supported: z.array(z.string()).optional(),
  authorization_response_iss_parameter_supported: z.boolean().optional(),
});

const clientSchema = z.object({
  client_id: z.string(),
  /** Only of a client that we registered. One from the options stays there. */
  client_secret: z.string().optional(),
  client_secret_expires_at: z.number().optional(),
  token_endpoint_auth_method: z.string().optional(),
});

const loginSchema = z.object({
  /** New at each login, and the same through its refreshes. */
  id: z.string(),
  /** A digest of the options that it was made with. */
  options: z.string(),
  issuer: issuerSchema,
  client: clientSchema,
  redirectUri: z.string().optional(),
  resource: z.string().optional(),
  /** What was asked for. */
  scope: z.string().optional(),
  /** Absent once the issuer has refused to renew them. `renewAt` is in milliseconds since 1970. */
  tokens: z.object({ access: z.string(), refresh: z.string().optional(), renewAt: z.number().optional() }).optional(),
  /** A later login with this client did not end, which is what happens when the issuer has forgotten the client. */
  clientInDoubt: z.boolean().optional(),
});

const savedSchema = z.object({
  login: loginSchema.optional(),
  /** What the server asked for when it refused a call. The next login asks for it. */
  wanted: z.object({ scope: z.string().optional(), resourceMetadataUrl: z.string().optional() }).optional(),
});

export type Issuer = z.output<typeof issuerSchema>;
export type OAuthClient = z.output<typeof clientSchema>;
export type Login = z.output<typeof loginSchema>;
export type Saved = z.output<typeof savedSchema>;
export type Challenge = NonNullable<Saved["wanted"]>;

export const parseIssuer = (metadata: unknown): Issuer => issuerSchema.parse(metadata);
export const parseClient = (registration: unknown): OAuthClient => clientSchema.parse(registration);

const digest = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 32);

/** One entry's place in a store. */
export class SavedLogin {
  readonly optionsDigest: string;
  readonly #key: string;

  constructor(
    private readonly store: McpLoginStore,
    private readonly name: string,
    private readonly url: URL,
    { grant, clientId, scopes, extraParams, authServerMetadataUrl, issuer, resource }: OAuthSettings,
  ) {
    this.#key = `${name.replace(/[^\w-]/g, "_").slice(0, 40)}-${digest([name, url.href])}`;
    const extras = Object.entries(extraParams).sort();
    this.optionsDigest = digest([grant, clientId, scopes?.toSorted(), extras, authServerMetadataUrl, issuer, resource]);
  }

  /** Throws if the store does, or if a later release wrote the record. */
  async read(): Promise<Saved> {
    return this.#parse(await this.store.read(this.#key));
  }

  /** The login, if it was made with today's options. */
  fitting({ login }: Saved): Login | undefined {
    return login?.options === this.optionsDigest ? login : undefined;
  }

  /** No other process changes the record while `change` runs. To leave it as it is, return what was given. */
  async update(change: (saved: Saved) => Saved | Promise<Saved>): Promise<Saved> {
    let after: Saved = {};
    await this.store.update(this.#key, async (text) => {
      const before = this.#parse(text);
      after = await change(before);
      if (after === before) return text;
      if (!after.login && !after.wanted) return undefined;
      return `${JSON.stringify({ version: VERSION, server: this.name, url: this.url.href, ...after }, undefined, 2)}\n`;
    });
    return after;
  }

  #parse(text: string | undefined): Saved {
    let record: Record<string, unknown>;
    try {
      record = Object(JSON.parse(text ?? "{}"));
    } catch {
      // A damaged record is no login, and the next one replaces it. The parser's message would quote it.
      return {};
    }
    if (typeof record.version === "number" && record.version > VERSION)
      throw new Error(`The login was saved by a later release of CodeCall, in format ${record.version}`);
    const isOurs = record.version === VERSION && record.server === this.name && record.url === this.url.href;
    return (isOurs && savedSchema.safeParse(record).data) || {};
  }
}

/** For client credentials with no store. Its one user makes one change at a time. */
export function memoryStore(): McpLoginStore {
  const texts = new Map<string, string | undefined>();
  return {
    read: async (key) => texts.get(key),
    update: async (key, change) => void texts.set(key, await change(texts.get(key))),
  };
}
