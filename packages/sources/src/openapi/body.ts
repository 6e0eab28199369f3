// What an operation's body looks like in a tool's input.
import { isRecord } from "#schema";
import { listOf, recordOf, textOf, textsOf, type Data } from "./data.js";
import type { Document } from "./document.js";
import { bestOf, kindOf, type MediaKind } from "./media.js";
import type { Schemas } from "./schemas.js";

/** A binary reply has the same form, so it can be sent on as it is. */
const FILE: Data = {
  anyOf: [
    { type: "string" },
    ...["base64", "text"].map((key) => ({
      type: "object",
      properties: { [key]: { type: "string" }, filename: { type: "string" }, mimeType: { type: "string" } },
      required: [key],
      additionalProperties: false,
    })),
  ],
};

interface Fields {
  readonly properties: Data;
  readonly required: readonly string[];
  /** The schema of other fields, where the document says that it takes them. */
  readonly others: unknown;
  /** Whether a choice among its parts has fields that are not among `properties`. */
  readonly isPartial: boolean;
}

export interface Body {
  readonly mediaType: string;
  readonly kind: MediaKind;
  readonly required: boolean;
  readonly schema: Data;
  /** By field, for a form. */
  readonly encoding: Data;
  readonly files: ReadonlySet<string>;
  /** The field of the input that holds it. Undefined when its fields sit beside the parameters. */
  readonly field: string | undefined;
  /** Its part of the input's schema. */
  readonly shown: Omit<Fields, "isPartial">;
}

/** `taken` has the parameters' fields. */
export function bodyOf(
  document: Document,
  given: unknown,
  schemas: Schemas,
  taken: ReadonlySet<string>,
): Body | undefined {
  const { content, required: isRequired, description } = document.resolve(given);
  const offered = bestOf(Object.keys(recordOf(content)));
  if (offered === undefined) return undefined;
  if (!/^[ -~]+$/.test(offered)) throw new Error("its body's media type cannot be put in a header");
  const media = recordOf(recordOf(content)[offered]);
  const declared = schemas.convert(media.schema);
  const isBytes = (schema: unknown): boolean => schemas.keyword(schema, "format") === "binary";
  // Generators write `*/*` for a body that is JSON.
  const meansJson =
    offered.includes("*") && (kindOf(offered) === "json" || (offered === "*/*" && media.schema && !isBytes(declared)));
  const mediaType = meansJson ? "application/json" : offered;
  const kind = isBytes(declared) && kindOf(mediaType) !== "text" ? "binary" : kindOf(mediaType);
  const fields = kind === "text" || kind === "binary" ? undefined : fieldsOf(declared, schemas);

  const files = new Set<string>();
  const properties = Object.entries(fields?.properties ?? {}).map(([name, schema]) => {
    const isList = isBytes(schemas.keyword(schema, "items"));
    if (kind !== "multipart" || !(isList || isBytes(schema))) return [name, schema];
    files.add(name);
    return [name, described(isList ? { type: "array", items: FILE } : FILE, schemas.keyword(schema, "description"))];
  });
  const own = fields && { ...fields, properties: Object.fromEntries(properties) };
  const whole =
    own && files.size > 0 ? { type: "object", properties: own.properties, required: own.required } : declared;
  const text = { type: "string", description: `The text of the body, as ${mediaType}` };
  const schema = kind === "binary" ? FILE : kind === "text" ? text : whole;
  const required = isRequired === true;
  const common = { mediaType, kind, required, schema, files, encoding: recordOf(media.encoding) };
  if (own && !own.isPartial && properties.length > 0 && !properties.some(([name]) => taken.has(String(name))))
    return { ...common, field: undefined, shown: { ...own, required: required ? own.required : [] } };
  let field = "body";
  while (taken.has(field)) field = `request_${field}`;
  const shown = { [field]: kind === "text" ? schema : described(schema, description) };
  // An object that needs no field need not be given.
  const isNeeded = required && !(own && !own.isPartial && own.required.length === 0);
  return { ...common, field, shown: { properties: shown, required: isNeeded ? [field] : [], others: undefined } };
}

function described(schema: Data, description: unknown): Data {
  return textOf(description) ? { ...schema, description } : schema;
}

/** Undefined unless the schema is plainly that of an object. */
function fieldsOf(schema: Data, schemas: Schemas): Fields | undefined {
  const parts = schemas.parts(schema);
  const types = parts.flatMap(({ type }) => type ?? []);
  if (types.some((type) => type !== "object" && type !== "null")) return undefined;
  const choices = parts.flatMap(({ anyOf, oneOf }) => [...listOf(anyOf), ...listOf(oneOf)]);
  const branches = choices.filter((branch) => recordOf(branch).type !== "null");
  const isBare = types.length === 0 && !parts.some(({ properties }) => properties);
  // An optional body is often written as the choice of an object and null.
  if (isBare)
    return branches.length === 1 && choices.length === 2 && !schemas.keyword(branches[0], "anyOf")
      ? fieldsOf(recordOf(branches[0]), schemas)
      : undefined;
  const properties = new Map<string, unknown>();
  for (const [name, field] of parts.flatMap((part) => Object.entries(recordOf(part.properties))))
    properties.set(name, properties.has(name) ? { allOf: [properties.get(name), field] } : field);
  const required = [...new Set(parts.flatMap((part) => textsOf(part.required)))];
  for (const name of required) if (!properties.has(name)) properties.set(name, {});
  const addsFields = (part: Data): boolean =>
    Boolean(part.anyOf ?? part.oneOf) || Object.keys(recordOf(part.properties)).some((name) => !properties.has(name));
  const others = parts.map((part) => part.additionalProperties ?? (isRecord(part.patternProperties) || undefined));
  return {
    properties: Object.fromEntries(properties),
    required,
    others: others.includes(false) ? undefined : others.find(Boolean),
    isPartial: branches.some((branch) => schemas.parts(branch).some(addsFields)),
  };
}
