// Puts the user's headers and credentials on a request, where the document's security schemes say. They go over whatever
// a script has set.
import { unescape } from "node:querystring";
import { suggestion } from "#schema";
import type { ToolCallContext } from "codecall/core";
import { findCredentials, findSecrets } from "../upstream/find-secrets.js";
import { headersSchema } from "../upstream/options.js";
import { listOf, own, recordOf, textOf, type Data } from "./data.js";
import type { Document } from "./document.js";
import { credentialsSchema, type Credentials, type Settings } from "./options.js";
import { keyOf, type Place } from "./parameters.js";
import type { ApiRequest } from "./http.js";
import { joinPairs, percentEncode, type Pair } from "./styles.js";
import { upgradeScheme } from "./swagger.js";

/** What one call carries for its caller. */
export interface Grant {
  readonly headers: Readonly<Record<string, string>>;
  /** Percent-encoded. */
  readonly query: readonly Pair[];
  readonly cookies: readonly Pair[];
  /** What is certainly secret, and so is masked even in a successful reply. */
  readonly credentials: readonly string[];
  /** What may be, and is masked in failures. */
  readonly secrets: readonly string[];
  /** Why something that the user gave is not sent. */
  readonly unsent: readonly string[];
}

export class Security {
  readonly schemes = new Map<string, Data>();
  readonly #supplied = new Set<string>();
  readonly #reported = new Set<string>();

  /** Throws for credentials that the document has no place for. */
  constructor(
    document: Document,
    private readonly settings: Settings,
    private readonly base: URL,
    warn: (text: string) => void,
  ) {
    const { root, isSwagger } = document;
    for (const [name, given] of Object.entries(
      recordOf(isSwagger ? root.securityDefinitions : own(root.components, "securitySchemes")),
    )) {
      try {
        const scheme = isSwagger ? upgradeScheme(document.resolve(given)) : document.resolve(given);
        this.schemes.set(name, scheme);
        if (scheme.type === "apiKey") this.#supplied.add(keyOf(scheme.in, scheme.name));
      } catch {
        warn(`The security scheme ${JSON.stringify(name)} is left out, since its reference cannot be followed`);
      }
    }
    for (const name of Object.keys(settings.headers)) this.#supplied.add(keyOf("header", name));
    for (const name of base.searchParams.keys()) this.#supplied.add(keyOf("query", name));
    if (typeof settings.credentials !== "function")
      this.#place(settings.credentials, Object.keys(settings.credentials), {});
  }

  /** Whether a parameter is the user's to fill, and not a script's. */
  readonly supplies = (place: Place, name: string): boolean => this.#supplied.has(keyOf(place, name));

  /** `security` is the operation's. Throws if a function of the user's does, or gives what cannot be sent. */
  async grant(security: unknown, { caller, context, signal }: ToolCallContext): Promise<Grant> {
    const [givenHeaders, givenCredentials] = await Promise.all(
      [this.settings.headers, this.settings.credentials].map(async (each) =>
        typeof each === "function" ? each({ caller, context, signal }) : each,
      ),
    );
    const headers = headersSchema.safeParse(givenHeaders).data;
    const credentials = credentialsSchema.safeParse(givenCredentials).data;
    if (!headers) throw new TypeError("headers() must give names and texts that HTTP headers can hold");
    if (!credentials)
      throw new TypeError("credentials() must give a text, or a username and a password, for each scheme");
    const isMet = (name: string): boolean => {
      const { type, in: place, name: header } = this.schemes.get(name) ?? {};
      return (
        Object.hasOwn(credentials, name) ||
        (place === "header" &&
          type === "apiKey" &&
          Object.keys(headers).some((each) => keyOf(place, each) === keyOf(place, header)))
      );
    };
    // Many documents declare their schemes, and never say where they apply.
    const choices =
      security === undefined ? [Object.keys(credentials)] : listOf(security).map((each) => Object.keys(recordOf(each)));
    const usable = choices.filter((names) => names.some((name) => Object.hasOwn(credentials, name)));
    // Documents list as alternatives what works together, such as a token and the user to act as. So all are sent, and
    // a requirement that is met only comes first.
    const named = [...(usable.find((names) => names.every(isMet)) ?? []), ...usable.flat()];
    return this.#place(credentials, named, headers);
  }

  /** The grant's reasons for not sending something, without those that were given before. */
  newWarnings({ unsent }: Grant): string[] {
    const fresh = unsent.filter((text) => !this.#reported.has(text));
    for (const text of fresh) this.#reported.add(text);
    return fresh;
  }

  /** Of two in `used` that need the same place, the earlier has it. */
  #place(credentials: Credentials, used: readonly string[], given: Readonly<Record<string, string>>): Grant {
    const headers = new Headers(given);
    const query = this.base.search.slice(1).split("&").filter(Boolean).map(pairOf);
    const cookies = (headers.get("cookie") ?? "").split(/;\s*/).filter(Boolean).map(pairOf);
    const certain = findSecrets({ headers: {}, url: new URL(`/${this.base.search}`, this.base) });
    certain.push(...findCredentials(Object.fromEntries(this.base.searchParams)));
    const unsent: string[] = [];
    const holders = new Map<string, string>();
    const inOrder = Object.entries(credentials).toSorted(([a], [b]) => used.indexOf(a) - used.indexOf(b));
    for (const [name, credential] of inOrder) {
      const scheme = this.schemes.get(name);
      const known = [...this.schemes.keys()];
      if (!scheme)
        throw new TypeError(
          `The document has no security scheme "${name}"${suggestion(name, known) || `. It has ${known.join(", ") || "none, so use headers"}`}`,
        );
      const { place, key, value } = placed(name, scheme, credential);
      certain.push(...(typeof credential === "string" ? [credential] : [credential.password || credential.username]));
      const holder = holders.get(keyOf(place, key));
      if (!used.includes(name) || holder !== undefined) {
        const why = used.includes(name)
          ? `"${holder}" takes the ${keyOf(place, key)}`
          : "an operation's security does not name it. What every request needs belongs in headers";
        unsent.push(`The credential for "${name}" is not sent where ${why}`);
        continue;
      }
      holders.set(keyOf(place, key), name);
      if (place === "header" && (headers.get(key) ?? value) !== value)
        unsent.push(`The header ${key} is replaced by the credential for "${name}"`);
      if (place === "header") headers.set(key, value);
      else if (place === "cookie") cookies.push([key, value]);
      else query.push([percentEncode(key), percentEncode(value)]);
    }
    const all = Object.fromEntries(headers);
    for (const [name, value] of headers)
      if ([...this.schemes.values()].some((each) => keyOf(each.in, each.name) === keyOf("header", name)))
        certain.push(value);
    certain.push(...findCredentials(all));
    return {
      headers: all,
      query,
      cookies,
      unsent,
      credentials: certain,
      secrets: [...certain, ...findSecrets({ headers: all, url: this.base })],
    };
  }
}

function pairOf(text: string): Pair {
  const [name = "", ...value] = text.split("=");
  return [name, value.join("=")];
}

function placed(
  name: string,
  scheme: Data,
  credential: Credentials[string],
): { place: unknown; key: string; value: string } {
  const refuse = (why: string): never => {
    throw new TypeError(`The credential for "${name}" ${why}`);
  };
  const kind = scheme.type === "http" ? textOf(scheme.scheme)?.toLowerCase() : scheme.type;
  if (kind === "basic") {
    const pair = typeof credential === "string" ? credential : `${credential.username}:${credential.password}`;
    if (!pair.includes(":")) refuse("needs a username and a password");
    return { place: "header", key: "authorization", value: `Basic ${Buffer.from(pair).toString("base64")}` };
  }
  if (typeof credential !== "string") return refuse("must be one text");
  const value = credential.trim();
  if (scheme.in !== "query" && (scheme.in === "cookie" ? /[^!-:<-~]/ : /[^ -~]/).test(value))
    refuse("holds a character that an HTTP header cannot");
  if (kind === "apiKey")
    return {
      place: scheme.in,
      key: textOf(scheme.name) ?? refuse("has no place, since its scheme has no name"),
      value,
    };
  if (kind === "digest" || kind === "mutualTLS" || typeof kind !== "string")
    refuse(`cannot be sent: ${kind} is not supported`);
  const word = scheme.type === "http" && kind !== "bearer" ? textOf(scheme.scheme) : "Bearer";
  return { place: "header", key: "authorization", value: `${word} ${value.replace(/^Bearer /i, "")}` };
}

/** The address without the parameters that the grant sets. */
export function withoutGrant(given: URL, { query }: Grant): URL {
  const ours = new Set(query.map(([name]) => unescape(name)));
  const pairs = given.search.slice(1).split("&");
  return Object.assign(new URL(given), {
    search: pairs.filter((pair) => !ours.has(unescape(pairOf(pair)[0]))).join("&"),
  });
}

export function withGrant(request: ApiRequest, grant: Grant): { url: URL; headers: Headers } {
  const url = withoutGrant(request.url, grant);
  url.search = [url.search.slice(1), joinPairs(grant.query)].filter(Boolean).join("&");
  const headers = new Headers(request.headers);
  // A body's type is the body's own, and that of a form with files holds its boundary.
  for (const [name, value] of Object.entries(grant.headers))
    if (name !== "content-type" || !request.body) headers.set(name, value);
  const cookies = [
    ...grant.cookies,
    ...request.cookies.filter(([name]) => !grant.cookies.some(([ours]) => ours === name)),
  ];
  if (cookies.length > 0) headers.set("cookie", joinPairs(cookies, "; "));
  return { url, headers };
}
