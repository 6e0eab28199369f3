// An entry that is an address: an MCP server's, or an API's.
import { existsSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import { z } from "codecall/host";
import { fromMcpServers } from "codecall/mcp";
import { LoginFolder } from "../login-folder.js";
import { mapTexts } from "../values.js";
import { ConfigError, type Path } from "./document.js";
import { names, oauthSchema, type ServerFields } from "./fields.js";
import { headersFrom } from "./headers-helper.js";
import { type Address, type Api, type EntryContext, OWN_KEY, cwdOf, expandTable, expandAt } from "./entry.js";

const MCP_FIELDS = ["command", "args", "env", "headersHelper", "roots"] as const;
const allowSchema = z
  .strictObject(
    { refs: names, servers: names, redirects: names },
    { error: 'expected lists under "refs", "servers" or "redirects"' },
  )
  .partial();

export function addressOf(
  name: string,
  kind: Address["kind"],
  field: string,
  written: string,
  fields: ServerFields,
  context: EntryContext,
): Address {
  const { document, path } = context;
  const text = expandAt(context, [field], written);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw document.error([...path, field], "expected an address that begins with http:// or https://");
  }
  const headers = expandTable(context, "headers", fields.headers);
  for (const [header, value] of Object.entries(headers)) {
    // Checked here because fetch would quote the value, which is often a secret, in its error.
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(header) || !/^[\t\x20-\x7e\x80-\xff]*$/.test(value.trim())) {
      throw document.error([...path, "headers", header], "this holds a character that an HTTP header cannot");
    }
  }
  if (url.username || url.password) {
    const credentials = `${unescape(url.username)}:${unescape(url.password)}`;
    if (!new Headers(headers).has("authorization")) headers.Authorization = `Basic ${btoa(credentials)}`;
    url.username = url.password = "";
  }
  const oauth = oauthOf(fields, url, new Headers(headers).has("authorization"), context);
  if (!fields.headersHelper) return { kind, url, headers, oauth };
  const env = Object.fromEntries(Object.entries(context.variables.environment).filter(([key]) => !OWN_KEY.test(key)));
  Object.assign(env, { CLAUDE_CODE_MCP_SERVER_NAME: name, CLAUDE_CODE_MCP_SERVER_URL: url.href });
  return {
    kind,
    url,
    headers,
    oauth,
    getHeaders: headersFrom(fields.headersHelper, { env, cwd: cwdOf(fields, context) }),
  };
}

/** A relative path starts in the config file's folder. */
export function apiOf(
  name: string,
  written: string,
  urlField: "httpUrl" | "serverUrl" | "url" | undefined,
  fields: ServerFields,
  context: EntryContext,
): Api {
  const { document, path } = context;
  const stray = MCP_FIELDS.find((field) => fields[field] !== undefined);
  if (stray) throw document.error([...path, stray], 'this does not go with "openapi"');
  const placeAt = (field: Path, text: string): string => {
    const place = expandAt(context, field, text).trim();
    return /^(https?|file):\/\//i.test(place) ? place : resolve(dirname(document.file), place);
  };
  const place = placeAt(["openapi"], written);
  if (isAbsolute(place) && !existsSync(place)) throw document.error([...path, "openapi"], `there is no file ${place}`);
  const { refs = [], ...origins } = document.parse(allowSchema, fields.allow ?? {}, [...path, "allow"]);
  if (!urlField && !/^https?:/i.test(place) && !origins.servers)
    throw document.error(path, 'this server needs a "url": the address to which the document\'s paths are appended');
  // Without a url, the headers and the OAuth options are checked all the same.
  const address = (urlField && fields[urlField]) ?? "https://api.invalid";
  const { url, headers, oauth } = addressOf(name, "http", urlField ?? "url", address, fields, context);
  const expandAll = <Value>(field: string, value: Value): Value =>
    // Only texts are replaced, by texts.
    mapTexts(value, (text) => expandAt(context, [field], text)) as Value;
  return {
    kind: "openapi",
    document: place,
    url: urlField && url,
    headers,
    oauth,
    credentials: expandAll("credentials", fields.credentials),
    allow: { ...expandAll("allow", origins), refs: refs.map((each, index) => placeAt(["allow", "refs", index], each)) },
    maxReplyBytes: fields.max_reply_size_mb && Math.ceil(fields.max_reply_size_mb * 2 ** 20),
  };
}

function oauthOf({ oauth: given }: ServerFields, url: URL, hasToken: boolean, context: EntryContext): Address["oauth"] {
  if (given === undefined || given === false) return given;
  const { document } = context;
  const path = [...context.path, "oauth"];
  try {
    const oauth = document.parse(
      oauthSchema,
      mapTexts(given, (text) => expandAt(context, ["oauth"], text)),
      path,
    );
    // It checks its options at once, and starts nothing.
    fromMcpServers({ server: { url, oauth } }, { logins: { store: new LoginFolder("") } });
    return oauth;
  } catch (cause) {
    const error =
      cause instanceof z.ZodError
        ? document.error(path, cause.message.replace(/^.*\n\s*|server\.oauth[.:] ?/g, ""))
        : cause;
    if (!hasToken || !(error instanceof ConfigError)) throw error;
    context.warnings?.push(`${error.message}. Only its Authorization header is used`);
    return false;
  }
}
