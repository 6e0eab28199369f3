import type { AuthProvider, OAuthClientProvider } from "@modelcontextprotocol/client";
import type { OAuthSettings } from "./options.js";

/** What a login is for: an MCP server on either of its transports, or an API. */
export interface LoginTarget {
  readonly kind: "http" | "sse" | "api";
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly oauth?: OAuthSettings | false;
  readonly authProvider?: AuthProvider | OAuthClientProvider;
  readonly declared?: DeclaredLogin;
}

/** What an API's document says of its OAuth, in place of what an MCP server announces. It is not trusted. */
export interface DeclaredLogin {
  readonly authorizationUrl?: string;
  readonly tokenUrl?: string;
  readonly metadataUrl?: string;
  readonly scopes: readonly string[];
}
