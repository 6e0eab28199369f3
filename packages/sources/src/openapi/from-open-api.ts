import { clip, parseOptions } from "#core/sources";
import { proseOf, recordOf, type Data } from "./data.js";
import { Document, type DocumentInput } from "./document.js";
import { offeredEndpoints } from "./endpoints.js";
import { loginTargetOf } from "./oauth.js";
import { optionsSchema, type OpenApiOptions, type Settings } from "./options.js";
import { Schemas } from "./schemas.js";
import { Security } from "./security.js";
import { Servers } from "./servers.js";
import { ApiSource, type OpenApiSource, type ApiDescription } from "./source.js";

const MAX_WARNINGS = 50;
const MAX_ABOUT_CHARS = 300;

/**
 * The operations of an OpenAPI 3 or Swagger 2.0 document as tools, each named `<name>.<operationId>`. The document is a
 * path, an address or an object, which is not changed. Rejects for a wrong option, or a document that cannot be read.
 * An operation that cannot be used is left out, with a warning.
 *
 * @example
 * await fromOpenApi("./github.json", { name: "github", baseUrl: "https://api.github.com", headers: { Authorization } })
 */
export async function fromOpenApi(document: DocumentInput, options: OpenApiOptions): Promise<OpenApiSource> {
  const settings = parseOptions(optionsSchema, options, "options of fromOpenApi");
  if (!settings.logins && settings.oauth && settings.oauth.grant === "authorization_code")
    throw new TypeError(`A person logs in to "${settings.name}", so the options need logins: { store }`);
  return new ApiSource(settings, read(await Document.open(document, settings), settings));
}

function read(document: Document, settings: Settings): ApiDescription {
  const { name } = settings;
  const noted = new Set<string>();
  const warn = (text: string): void => void noted.add(text.replace(/\p{Cc}/gu, " "));
  const servers = new Servers(document, settings);
  const security = new Security(document, settings, servers.base, warn);
  const [inputs, outputs] = [new Schemas(document, "input", warn), new Schemas(document, "output", warn)];
  const { endpoints, withheld } = offeredEndpoints(
    { name, document, servers, security, inputs, outputs, warn },
    settings,
  );
  const more = noted.size > MAX_WARNINGS ? [`There are ${noted.size - MAX_WARNINGS} more warnings`] : [];
  return {
    security,
    endpoints,
    withheld,
    warnings: [...[...noted].slice(0, MAX_WARNINGS), ...more],
    instructions: instructionsOf(name, recordOf(document.root.info)),
    loginTarget: loginTargetOf(settings, servers.base, security.schemes, endpoints),
  };
}

function instructionsOf(name: string, { title, description }: Data): string {
  const about = [title, description].flatMap((text) => proseOf(text)?.split(/\n\s*\n/, 1) ?? []).join(": ");
  return [
    `"${name}" is an HTTP API${about && ` (${clip(about.replace(/\s+/g, " "), MAX_ABOUT_CHARS)})`}.`,
    "A call gives the reply's body. An HTTP error throws, with details.status.",
    "With {raw:true} it gives {structuredContent: body, _meta: {status, headers, next}}. next is the input for the page that a Link header names:",
    "for (let q = input; q; ) { const r = await callTool(name, q, {raw:true}); pages.push(r.structuredContent); q = r._meta.next }",
    "Without Link, page by the operation's own parameters.",
  ].join("\n");
}
