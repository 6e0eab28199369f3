// Which of an operation's parameters a script may set, and under which names.
import { clip } from "#core/sources";
import { listOf, proseOf, recordOf, textOf, type Data } from "./data.js";
import { kindOf } from "./media.js";
import type { Schemas } from "./schemas.js";
import { styleOf, type Style } from "./styles.js";

const PLACES = ["path", "query", "header", "cookie"] as const;
export type Place = (typeof PLACES)[number];

/** Whatever a document offers, these are ours or the user's. They pick the host or the method, or frame the message. */
const RESERVED_HEADER =
  /^(host|authorization|cookie|accept|accept-encoding|content-(type|length)|transfer-encoding|connection|keep-alive|upgrade|expect|te|trailer|forwarded|proxy-.*|x-forwarded-.*|x-(original|rewrite)-url|x-(http-)?method(-override)?)$/i;
const IDEMPOTENCY_HEADER = /^(x-)?idempotency[-_]?key$/i;
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

export interface Parameter extends Style {
  /** In the tool's input. */
  readonly field: string;
  readonly name: string;
  readonly place: Place;
  readonly required: boolean;
  /** It is sent as JSON, not in a style. */
  readonly isJson: boolean;
  readonly schema: Data;
  /** What is sent for a required one that is left out. */
  readonly fallback: unknown;
}

export interface Parameters {
  readonly offered: readonly Parameter[];
  /** The header that takes a write's key. */
  readonly idempotency: Parameter | undefined;
}

/** `isSupplied` tells the parameters that the user's headers or credentials fill. Throws for one that makes no sense. */
export function parametersOf(
  operation: Data,
  { path, isWrite }: { readonly path: string; readonly isWrite: boolean },
  schemas: Schemas,
  isSupplied: (place: Place, name: string) => boolean,
): Parameters {
  const declared = listOf(operation.parameters).map(recordOf);
  const inPath = [...new Set(Array.from(path.matchAll(/\{([^{}]+)\}/g), ([, name]) => name))];
  const all = [
    // A path's variable that is not declared is needed all the same.
    ...inPath.map((name) => declared.find((each) => each.in === "path" && each.name === name) ?? { name, in: "path" }),
    ...declared.filter((each) => each.in !== "path"),
  ].map((given) => read(given, schemas));
  const idempotency = all.find(({ place, name }) => isWrite && place === "header" && IDEMPOTENCY_HEADER.test(name));
  const open = all
    .filter((each) => each !== idempotency && !isSupplied(each.place, each.name))
    .filter(({ place, name }) => place !== "header" || !RESERVED_HEADER.test(name))
    .sort((a, b) => PLACES.indexOf(a.place) - PLACES.indexOf(b.place));
  const names = new Set(open.map(({ name }) => name));
  const used = new Set<string>();
  const offered = open.map((parameter) => {
    let field = parameter.name;
    if (used.has(field)) while (names.has(field)) field = `${parameter.place}_${field}`;
    used.add(field);
    names.add(field);
    return { ...parameter, field };
  });
  return { offered, idempotency };
}

/** The same for two parameters that take one place in a request. */
export function keyOf(place: unknown, name: unknown): string {
  return `${place} ${place === "header" ? String(name).toLowerCase() : name}`;
}

function read(given: Data, schemas: Schemas): Parameter {
  const name = typeof given.name === "number" ? String(given.name) : textOf(given.name);
  const place = PLACES.find((each) => each === given.in);
  if (!name) throw new Error("one of its parameters has no name");
  const subject = `its parameter ${JSON.stringify(clip(name, 100))}`;
  if (!place) throw new Error(`${subject} is not in the path, the query, a header or a cookie`);
  if ((place === "header" || place === "cookie") && !TOKEN.test(name))
    throw new Error(`${subject} cannot be a ${place}'s name`);
  const [type, media] = Object.entries(recordOf(given.content))[0] ?? [];
  const typed = schemas.convert(given.schema ?? recordOf(media).schema);
  const description = proseOf(given.description);
  const required = place === "path" || given.required === true;
  return {
    ...styleOf(given, place === "query" || place === "cookie" ? "form" : "simple"),
    field: name,
    name,
    place,
    required,
    isJson: type !== undefined && kindOf(type) === "json",
    schema: { ...typed, ...(description && { description }), ...(given.deprecated === true && { deprecated: true }) },
    fallback: required ? (schemas.keyword(typed, "default") ?? undefined) : undefined,
  };
}
