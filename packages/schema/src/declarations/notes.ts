import { isRecord } from "../json.js";
import { allowedValues, declaredTypes, listOf, type Schema } from "./schema.js";
import { clip, commentText, smallJson } from "./text.js";

const MAX_DESCRIPTION_CHARS = 8_000;
const MAX_VALUE_CHARS = 500;
const MAX_EXAMPLES = 3;
/** Past this length, a pattern beside a `format` is a library's spelling of that format. */
const MAX_FORMAT_PATTERN_CHARS = 40;

const COUNTS = [
  ["minLength", "maxLength", "chars"],
  ["minItems", "maxItems", "items"],
  ["minProperties", "maxProperties", "keys"],
] as const;

/** Rules that a TypeScript type cannot state, shown as the schema has them. */
const QUOTED_RULES = [
  "multipleOf",
  "contentEncoding",
  "contentMediaType",
  "contains",
  "minContains",
  "maxContains",
  "dependentRequired",
  "dependentSchemas",
  "dependencies",
  "not",
  "if",
  "then",
  "else",
];

/** What a schema says beyond its type, as phrases that are safe in a comment. `name` is its field's. */
export function notesOf(schema: Schema, name: string): string[] {
  const types = declaredTypes(schema) ?? [];
  const { format, pattern } = schema;
  const showsPattern = typeof pattern === "string" && (!format || pattern.length <= MAX_FORMAT_PATTERN_CHARS);
  const examples = [...listOf(schema.examples).slice(0, MAX_EXAMPLES), schema.example].flatMap((v) => json(v) ?? []);
  const prose = summary(schema, name) ?? "";
  const isInteger = types.includes("integer") && !types.includes("number") && !allowedValues(schema);
  return [
    prose,
    schema.deprecated === true && "deprecated",
    schema.readOnly === true && "read-only",
    isInteger && !/\b(?:an|positive|negative) integer\b/i.test(prose) && "integer",
    typeof format === "string" && `format ${clip(format, MAX_VALUE_CHARS)}`,
    showsPattern && `pattern ${clip(pattern, MAX_VALUE_CHARS)}`,
    bound(">", schema.minimum, schema.exclusiveMinimum),
    bound("<", schema.maximum, schema.exclusiveMaximum),
    ...COUNTS.map(([min, max, unit]) => count(schema[min], schema[max], unit)),
    schema.uniqueItems === true && "unique",
    keyRule(schema),
    ...QUOTED_RULES.map((keyword) => labelled(keyword, schema[keyword])),
    schema.default !== null && !statesDefault(prose, schema.default) && labelled("default", schema.default),
    examples.length > 0 && `e.g. ${examples.join(", ")}`,
  ]
    .map((note) => (note ? commentText(note) : ""))
    .filter(Boolean);
}

/** Generators title each field after its own name, which says nothing. */
function summary({ description, title }: Schema, name: string): string | undefined {
  if (typeof description === "string" && description) return clip(description, MAX_DESCRIPTION_CHARS);
  if (typeof title !== "string" || name === "") return undefined;
  const letters = (text: string): string => text.toLowerCase().replace(/[\s_-]/g, "");
  return letters(title) === letters(name) ? undefined : clip(title, MAX_VALUE_CHARS);
}

/** Whether a description already gives this very default, as in "(default: 10)" or "Defaults to 'asc'." */
function statesDefault(prose: string, value: unknown): boolean {
  if (typeof value === "object" || value === undefined) return false;
  const stated = /\bdefaults?(?: value)?(?: is| to|:| =)? (?:["'`]([^"'`]*)["'`]|(\S+?)(?=[.,;]?(?:\)|$)|[.;] ))/i.exec(
    prose,
  );
  return (stated?.[1] ?? stated?.[2]) === String(value);
}

function bound(sign: string, inclusive: unknown, exclusive: unknown): string {
  // Zod gives every integer the bounds of a safe one.
  const matters = (limit: unknown): boolean => typeof limit === "number" && Math.abs(limit) !== Number.MAX_SAFE_INTEGER;
  const bounds = matters(inclusive) ? [`${sign}${exclusive === true ? "" : "="} ${inclusive}`] : [];
  if (matters(exclusive)) bounds.push(`${sign} ${exclusive}`);
  return bounds.join("; ");
}

function count(min: unknown, max: unknown, unit: string): string | undefined {
  const hasMin = typeof min === "number" && min > 0;
  if (typeof max !== "number") return hasMin ? `${min}+ ${unit}` : undefined;
  if (!hasMin) return `up to ${max} ${unit}`;
  return min === max ? `${max} ${unit}` : `${min}-${max} ${unit}`;
}

function keyRule({ propertyNames, patternProperties }: Schema): string | undefined {
  if (isRecord(patternProperties)) return labelled("keys match", Object.keys(patternProperties));
  if (!isRecord(propertyNames) || Object.keys(propertyNames).every((keyword) => keyword === "type")) return undefined;
  return labelled("keys", propertyNames.enum ?? propertyNames);
}

function labelled(label: string, value: unknown): string | undefined {
  const text = json(value);
  return text && `${label} ${text}`;
}

function json(value: unknown): string | undefined {
  const text = value === undefined ? undefined : smallJson(value);
  return text && clip(text, MAX_VALUE_CHARS);
}
