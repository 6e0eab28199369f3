// Turns a reply's `Link: <...>; rel="next"` into the input of the call that gets that page.
import { createHmac, randomBytes } from "node:crypto";
import { own, type Data } from "./data.js";
import type { Endpoint } from "./endpoint.js";
import type { ApiRequest } from "./http.js";
import { buildRequest } from "./request.js";
import { Unsendable } from "./styles.js";

/**
 * Carries a link that the operation's own parameters cannot express. It is signed along with the rest of the input, so
 * a script can pass it back but cannot make one up.
 */
export const LINK_FIELD = "_next";
const KEY = randomBytes(32);

export function nextLinkOf(header: string | null, from: URL): URL | undefined {
  for (const [, address = "", parameters = ""] of (header ?? "").matchAll(/<([^<>]*)>((?:"[^"]*"|[^<"])*)/g)) {
    const [, quoted, bare] = /;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))/i.exec(parameters) ?? [];
    if (/(^|\s)next(\s|$)/i.test(quoted ?? bare ?? "") && URL.canParse(address, from)) return new URL(address, from);
  }
  return undefined;
}

/** Only the link's path and query count. Behind a proxy, its host is often one that cannot be reached. */
export function inputFor(endpoint: Endpoint, given: Data, link: URL, caller: string | undefined): Data {
  const { [LINK_FIELD]: _, ...input } = given;
  const plain = new Map(Object.entries(input));
  for (const { place, name, field, schema } of endpoint.parameters.offered) {
    const text = place === "query" ? link.searchParams.get(name) : null;
    if (text === null || typeof plain.get(field) === "object") continue;
    const types = [schema.type].flat();
    const isNumber = (types.includes("integer") || types.includes("number")) && String(Number(text)) === text;
    plain.set(field, isNumber ? Number(text) : types.includes("boolean") ? text === "true" : text);
  }
  if (leadsTo(endpoint, Object.fromEntries(plain), link)) return Object.fromEntries(plain);
  const target = link.pathname + link.search;
  return { ...input, [LINK_FIELD]: `${signature(endpoint, input, target, caller)}${target}` };
}

function leadsTo(endpoint: Endpoint, input: Data, link: URL): boolean {
  const formOf = ({ pathname, searchParams }: URL): string => JSON.stringify([pathname, [...searchParams].sort()]);
  try {
    return formOf(buildRequest(endpoint, input).url) === formOf(link);
  } catch {
    return false; // The link has a value that the operation's schema refuses.
  }
}

/** Like `buildRequest`, for input that may have come from {@link inputFor}. */
export function requestFor(
  endpoint: Endpoint,
  given: Data,
  call: { caller: string | undefined; idempotencyKey?: string },
): ApiRequest {
  const { [LINK_FIELD]: link, ...input } = given;
  if (typeof link !== "string" || own(endpoint.tool.inputSchema.properties, LINK_FIELD) || endpoint.method !== "GET")
    return buildRequest(endpoint, given, call.idempotencyKey);
  const target = link.replace(/^[^/]*/, "");
  if (link !== signature(endpoint, input, target, call.caller) + target)
    throw new Unsendable(
      `"${LINK_FIELD}" is not that of this input, or is from before a restart. Start at the first page, and pass each next input on unchanged.`,
    );
  return { ...buildRequest(endpoint, input), url: new URL(endpoint.base.origin + target) };
}

function signature({ tool, base }: Endpoint, input: Data, target: string, caller: string | undefined): string {
  const fields = Object.entries(input).sort(([a], [b]) => (a < b ? -1 : 1));
  return createHmac("sha256", KEY)
    .update(JSON.stringify([tool.name, base.href, caller, fields, target]))
    .digest("base64url")
    .slice(0, 22);
}
