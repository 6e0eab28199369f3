// The spellings that mean the same in every client that has them. They are read in any file, so a copy keeps them.
import { isRecord } from "../../values.js";
import { names } from "../fields.js";
import type { Draft } from "./draft.js";

const OAUTH_SPELLINGS = {
  clientId: ["client_id", "CLIENT_ID"],
  clientSecret: ["client_secret", "CLIENT_SECRET"],
  scopes: ["scope"],
  redirectUri: ["redirect_uri", "callback_url"],
  callbackPort: ["callback_port"],
  extraParams: ["extra_params"],
};

/** Before a dialect has its turn. */
export function unnest(server: Draft): void {
  // Cline's command writes the first, older Zed the second, and OpenCode a list.
  server.lift("transport");
  if (isRecord(server.fields.command)) {
    server.lift("command");
    server.move("path", "command");
  }
  const { command, args, auth, oauth } = server.fields;
  if (Array.isArray(command) && args == null) {
    server.set("command", command[0], "command");
    server.set("args", command.slice(1), "command");
  }
  if (isRecord(auth) && oauth == null && ("CLIENT_ID" in auth || "scopes" in auth)) server.move("auth", "oauth");
  respellOAuth(server);
}

function respellOAuth(server: Draft): void {
  if (server.fields.oauth === true) server.drop("oauth");
  const { oauth } = server.fields;
  if (!isRecord(oauth)) return;
  for (const [own, spellings] of Object.entries(OAUTH_SPELLINGS))
    for (const spelling of spellings) server.move(["oauth", spelling], ["oauth", own]);
  if (typeof oauth.scopes === "string") oauth.scopes = oauth.scopes.split(/\s+/).filter(Boolean);
  // Programs write an empty list where none is set, and every login here uses PKCE.
  if (oauth.pkce_enabled !== undefined && Array.isArray(oauth.scopes) && oauth.scopes.length === 0) delete oauth.scopes;
  delete oauth.pkce_enabled;
  if (oauth.enabled === false) server.fields.oauth = false;
  delete oauth.enabled;
}

/** These stay in the entry as fields without effect: only `codecall init` turns them into rules. */
export const ALWAYS_ALLOWED = ["autoApprove", "alwaysAllow", "trust"] as const;

export function allowAlways(server: Draft): void {
  for (const field of ALWAYS_ALLOWED) {
    const value = server.fields[field];
    server.rule("allow", ...(value === true ? ["*"] : (names.safeParse(value).data ?? [])));
  }
}
