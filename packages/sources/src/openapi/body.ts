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
  /** The fields that the document names. */
  readonly declaredFields: ReadonlySet<string>;
  readonly files: ReadonlySet<string>;
  /** The field of the input that holds it. Undefined when its fields sit beside the parameters. */
  readonly field: string | undefined;
  /** Its part of the input's schema. */
  readonly shown: Omit<Fields, "isPartial">;
}

/** `taken` has the parameters' fields. `isUsual` says that the method usually has a body. */
export function bodyOf(
  document: Document,
  given: unknown,
  schemas: Schemas,
  taken: ReadonlySet<string>,
  isUsual: boolean,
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
    const forms = kind === "multipart" ? fileFormsOf(schema, schemas) : undefined;
    if (!forms) return [name, schema];
    files.add(name);
    return [name, described(forms, schemas.keyword(schema, "description"))];
  });
  const own = fields && { ...fields, properties: Object.fromEntries(properties) };
  const whole =
    own && files.size > 0 ? { type: "object", properties: own.properties, required: own.required } : declared;
  const text = { type: "string", description: `The text of the body, as ${mediaType}` };
  const schema = kind === "binary" ? FILE : kind === "text" ? text : whole;
  // Many documents never say that a body is required, though their API refuses a request without one.
  const seemsRequired =
    isUsual &&
    own !== undefined &&
    !isNullable(declared, schemas) &&
    (own.required.length > 0 || (kind === "json" && !own.isPartial && properties.length > 0));
  const required = isRequired === undefined ? seemsRequired : isRequired === true;
  const declaredFields = new Set(Object.keys(fields?.properties ?? {}));
  const common = { mediaType, kind, required, schema, declaredFields, files, encoding: recordOf(media.encoding) };
  if (own && !own.isPartial && properties.length > 0 && !properties.some(([name]) => taken.has(String(name))))
    return { ...common, field: undefined, shown: { ...own, required: required ? own.required : [] } };
  let field = "body";
  while (taken.has(field)) field = `request_${field}`;
  const shown = { [field]: kind === "text" ? schema : described(schema, description) };
  // An object whose fields are all optional need not be given. A map must be, since an empty one may erase what is there.
  const isMap = properties.length === 0 && schemas.keyword(declared, "additionalProperties") !== false;
  const isNeeded = required && (!own || own.isPartial || own.required.length > 0 || isMap);
  return { ...common, field, shown: { properties: shown, required: isNeeded ? [field] : [], others: undefined } };
}

function choicesOf(schema: unknown, schemas: Schemas): unknown[] {
  const choices = listOf(schemas.keyword(schema, "anyOf"));
  return choices.length > 0 ? choices : [schema];
}

function isNullable(schema: unknown, schemas: Schemas): boolean {
  return [schema, ...choicesOf(schema, schemas)].some((each) =>
    [schemas.keyword(each, "type")].flat().includes("null"),
  );
}

/** What a script may give for a field that holds a file or a list of them. Undefined for any other field. */
function fileFormsOf(schema: unknown, schemas: Schemas): Data | undefined {
  const isBytes = (each: unknown): boolean => schemas.keyword(each, "format") === "binary";
  const withoutNull = (each: unknown): unknown[] =>
    isBytes(each) ? [each] : choicesOf(each, schemas).filter((choice) => schemas.keyword(choice, "type") !== "null");
  const isList = (each: unknown): boolean => withoutNull(schemas.keyword(each, "items")).some(isBytes);
  const choices = withoutNull(schema);
  if (choices.length === 0 || !choices.every((each) => isBytes(each) || isList(each))) return undefined;
  const forms = [
    ...(choices.some(isBytes) ? listOf(FILE.anyOf) : []),
    ...(choices.some(isList) ? [{ type: "array", items: FILE }] : []),
    ...(isNullable(schema, schemas) ? [{ type: "null" }] : []),
  ];
  return forms.length === 1 ? recordOf(forms[0]) : { anyOf: forms };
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
