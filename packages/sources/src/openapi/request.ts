// Turns a script's input into a request. Whatever the input, the request goes to the operation's own origin and path, and
// has only the headers and cookies that the operation offers.
import { createHash, randomUUID } from "node:crypto";
import { unescape } from "node:querystring";
import { checkArguments, replaceLongIntegers } from "#schema";
import { own, type Data } from "./data.js";
import type { Endpoint } from "./endpoint.js";
import { leavesPath, METHOD_OVERRIDE, USER_AGENT, type ApiRequest } from "./http.js";
import type { Parameter } from "./parameters.js";
import { asPairs, asText, encodeKeepingReserved, joinPairs, percentEncode, Unsendable, type Pair } from "./styles.js";
import { writeBody } from "./write-body.js";

/** Throws `Unsendable` for input that does not fit. */
export function buildRequest(endpoint: Endpoint, given: Data, idempotencyKey?: string): ApiRequest {
  const { tool, method, base, body, bodySchema, replyType } = endpoint;
  const { offered, idempotency } = endpoint.parameters;
  const byField = new Map(offered.map((parameter) => [parameter.field, parameter]));
  // No style can say null, and models write it for "not set".
  const entries = Object.entries(given).filter(([field, value]) => value !== null || !byField.has(field));
  const input = Object.fromEntries(entries);
  check(tool.inputSchema, input);

  const values = new Map<Parameter, unknown>();
  for (const parameter of offered) {
    const value = own(input, parameter.field) ?? parameter.fallback;
    if (value !== undefined) values.set(parameter, parameter.isJson ? JSON.stringify(value) : value);
  }
  const at = (place: Parameter["place"]): [Parameter, unknown][] =>
    [...values].filter(([each]) => each.place === place);
  const url = urlOf(
    base,
    fillPath(endpoint.path, new Map(at("path"))),
    at("query").flatMap((each) => pairsOf(endpoint, ...each)),
  );
  const accept = replyType && replyType !== "*/*" ? `${replyType}, */*;q=0.1` : "application/json, */*;q=0.1";
  const headers = new Headers({ accept, "user-agent": USER_AGENT });
  for (const [parameter, value] of at("header")) {
    const text = asText(parameter.name, value, parameter, String);
    if (/[^\t -~\xa0-\xff]/.test(text))
      throw new Unsendable(
        `"${parameter.field}" is a header, which cannot hold a line break or a character outside Latin-1.`,
      );
    headers.set(parameter.name, text);
  }
  if (idempotency) headers.set(idempotency.name, asUuid(idempotencyKey));

  const fields = entries.filter(([field]) => !byField.has(field));
  const stated =
    body?.field === undefined ? (fields.length > 0 ? Object.fromEntries(fields) : undefined) : own(input, body.field);
  const value = stated === undefined && body?.required ? {} : stated;
  if (body && body.field === undefined && value !== undefined) check(bodySchema, value);
  const payload = body && value !== undefined ? writeBody(body, bodySchema, value) : undefined;
  if (payload) headers.set("content-type", payload.type);
  return {
    method,
    url,
    headers,
    cookies: at("cookie").flatMap((each) => pairsOf(endpoint, ...each)),
    body: payload?.bytes,
  };
}

function check(schema: Data, value: unknown): void {
  const mistake = checkArguments(schema, replaceLongIntegers(schema, value, Number), { bounds: true });
  if (mistake !== undefined) throw new Unsendable(mistake);
}

function fillPath(template: string, values: ReadonlyMap<Parameter, unknown>): string {
  const filled = template.replace(/\{([^{}]+)\}/g, (_, name: string) => {
    const [parameter, value] = [...values].find(([each]) => each.name === name) ?? [];
    const text = parameter ? asText(name, value, parameter, percentEncode) : "";
    // An empty segment would turn a request about one thing into one about all of them.
    if (/^(%(2F|5C|20))*$/.test(text)) throw new Unsendable(`"${name}" is part of the path, and cannot be empty.`);
    if (leavesPath(text))
      throw new Unsendable(`"${name}" is part of the path, and cannot hold "." or ".." as a segment.`);
    return text;
  });
  if (leavesPath(filled.replace(/\?.*/s, ""))) throw new Unsendable('The path cannot hold "." or ".." as a segment.');
  return filled;
}

function pairsOf({ parameters }: Endpoint, parameter: Parameter, value: unknown): Pair[] {
  const { name, field, place, allowReserved } = parameter;
  const pairs = asPairs(
    name,
    value,
    parameter,
    allowReserved && place === "query" ? encodeKeepingReserved : percentEncode,
  );
  // A script's list of ids may turn out empty, and the request would then be about all of them.
  if (pairs.length === 0 && Array.isArray(value))
    throw new Unsendable(`"${field}" is an empty list, which the API would take for no filter. To mean that, omit it.`);
  // The keys of an exploded object become names of their own.
  const isAnother = (key: string): boolean =>
    key !== name &&
    (METHOD_OVERRIDE.test(key) || parameters.offered.some((each) => each.place === place && each.name === key));
  const stray = pairs.map(([key]) => unescape(key.replace(/=.*/s, ""))).find(isAnother);
  if (stray !== undefined) throw new Unsendable(`"${field}" cannot have the key ${JSON.stringify(stray)}.`);
  return pairs;
}

function urlOf(base: URL, path: string, query: readonly Pair[]): URL {
  const [pathname = "", ...fixed] = path.split("?");
  const url = new URL(base.origin);
  url.pathname = base.pathname.replace(/\/+$/, "") + pathname;
  url.search = [fixed.join("?"), joinPairs(query)].filter(Boolean).join("&");
  return url;
}

/** The one form that every API takes for a key. The same key gives the same UUID. */
function asUuid(key: string = randomUUID()): string {
  const hex = createHash("sha256").update(key).digest("hex");
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
}
