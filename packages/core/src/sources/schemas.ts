// Gives every kind of schema that a plain function may have one form: JSON Schema to show, and a check to run.
import { compileValidator, explainIssues, isRecord } from "#schema";
import { z } from "zod";
import { zodToJsonSchema } from "zod-to-json-schema";
import { messageOf } from "../data/text.js";
import type { JsonSchema } from "../model/tool.js";
import { isWrapped, unwrap, type WrappedSchema } from "./sdk/ai-schema.js";

type Issue = { readonly message: string; readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] };
type Verdict<Output> = { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** A schema of Zod 3 or 4, Valibot, ArkType, or any other library that follows https://standardschema.dev. */
export interface StandardSchema<Output = unknown> {
  readonly "~standard": {
    readonly vendor: string;
    readonly validate: (value: unknown) => Verdict<Output> | Promise<Verdict<Output>>;
  };
}

type Side = "input" | "output";

export interface EnforcedSchema {
  /** Undefined when the schema's library cannot describe it. */
  readonly json: JsonSchema | undefined;
  /** The value as the schema parses it, or what is wrong with it. */
  check(value: unknown): Promise<{ value: unknown } | { problem: string }>;
}

/** Before 3.24, Zod had no `~standard`. */
export interface OldZodSchema<Output = unknown> {
  readonly _output: Output;
  safeParseAsync(value: unknown): Promise<{ data?: Output; error?: { issues: readonly Issue[] } }>;
}

export type ToolSchema = StandardSchema | OldZodSchema | WrappedSchema | JsonSchema;

/** At least one of them stands at the root of any JSON Schema that asks for something. */
const KEYWORDS = "type properties required $ref allOf anyOf oneOf not if enum const items additionalProperties".split(
  " ",
);

/** Why a value is no schema, if it is none. Taken for JSON Schema, it would let everything through. */
export function whyNoSchema(value: unknown): string | undefined {
  if (isLibrarySchema(value) || isWrapped(value)) return undefined;
  if (!isRecord(value)) return "expected a Standard Schema, such as Zod's, or a JSON Schema";
  if (Object.values(value).some(isLibrarySchema))
    return "expected one schema, not an object of fields. Wrap the fields, as in z.object({ ... })";
  if (Reflect.ownKeys(value).length === 0 || KEYWORDS.some((keyword) => Object.hasOwn(value, keyword)))
    return undefined;
  return 'this is neither a Standard Schema nor a JSON Schema. A JSON Schema has { type: "object", properties: { ... } }';
}

function isLibrarySchema(schema: unknown): schema is StandardSchema | OldZodSchema {
  return isStandardSchema(schema) || (isRecord(schema) && "_def" in schema && "safeParseAsync" in schema);
}

async function judge(schema: StandardSchema | OldZodSchema, value: unknown): Promise<Verdict<unknown>> {
  if (isStandardSchema(schema)) return schema["~standard"].validate(value);
  const { data, error } = await schema.safeParseAsync(value);
  return error ? { issues: error.issues } : { value: data };
}

function isStandardSchema(schema: unknown): schema is StandardSchema {
  // ArkType's schemas are functions.
  return (isRecord(schema) || typeof schema === "function") && "~standard" in schema;
}

/** Throws for a JSON Schema that cannot be enforced. */
export async function enforce(schema: ToolSchema, side: Side): Promise<EnforcedSchema> {
  if (isWrapped(schema)) return enforceWrapped(schema, side);
  if (!isLibrarySchema(schema)) {
    const validate = compileValidator(schema, side);
    return {
      json: schema,
      async check(value) {
        const problem = validate(value);
        return problem === undefined ? { value } : { problem };
      },
    };
  }
  const json = toJsonSchema(schema, side);
  return {
    json,
    async check(value) {
      const verdict = await judge(schema, value);
      return verdict.issues ? { problem: explain(json, value, verdict.issues, side) } : verdict;
    },
  };
}

/** The AI SDK lets anything through a schema without `validate`, since a provider holds its model to it. A script is not. */
async function enforceWrapped(schema: WrappedSchema, side: Side): Promise<EnforcedSchema> {
  const { json: whole, validate } = await unwrap(schema);
  const { $schema: _dialect, ...json } = whole;
  if (!validate) return { ...(await enforce(whole, side)), json };
  return {
    json,
    async check(value) {
      const verdict = await validate(value);
      if (verdict.success) return { value: verdict.value };
      const { error } = verdict;
      const issues = "issues" in error ? error.issues : error.cause;
      return { problem: Array.isArray(issues) ? explain(json, value, issues, side) : messageOf(error) };
    },
  };
}

function explain(json: JsonSchema | undefined, value: unknown, issues: readonly Issue[], side: Side): string {
  const plain = issues.map((issue) => ({
    ...issue,
    message: issue.message,
    path: Array.from(issue.path ?? [], (step) => (typeof step === "object" ? step.key : step)),
  }));
  return explainIssues(json, value, plain, side);
}

function toJsonSchema(schema: StandardSchema | OldZodSchema, side: Side): JsonSchema | undefined {
  const converted = convert(schema, side);
  if (!converted) return undefined;
  // Naming the dialect would only cost tokens.
  const { $schema: _dialect, ...rest } = converted;
  return rest;
}

/** Each cast follows the test that tells which library made the schema. */
function convert(schema: StandardSchema | OldZodSchema, side: Side): JsonSchema | undefined {
  if ("_zod" in schema)
    return z.toJSONSchema(schema as unknown as z.ZodType, {
      io: side,
      unrepresentable: "any",
      override: describeAsJson,
    });
  const standard: { vendor: string; jsonSchema?: Record<Side, (options: object) => JsonSchema> } = isStandardSchema(
    schema,
  )
    ? schema["~standard"]
    : { vendor: "zod" };
  if (standard.jsonSchema) return standard.jsonSchema[side]({ target: "draft-2020-12" });
  if (standard.vendor !== "zod") return undefined;
  const strategies =
    side === "input" ? ({ effectStrategy: "input", pipeStrategy: "input" } as const) : OUTPUT_STRATEGIES;
  return zodToJsonSchema(schema as never, {
    ...strategies,
    removeAdditionalStrategy: "strict",
    allowedAdditionalProperties: undefined,
  });
}

/** Zod says nothing of a date or a bigint, though both have a form in JSON. */
function describeAsJson({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodTypes; jsonSchema: JsonSchema }): void {
  const { def } = zodSchema._zod;
  if (def.type === "date") Object.assign(jsonSchema, { type: "string", format: "date-time" });
  if (def.type === "bigint" && def.coerce)
    Object.assign(jsonSchema, { anyOf: [{ type: "integer" }, { type: "string" }] });
}

/** What a transform gives is not known, so it is not promised. */
const OUTPUT_STRATEGIES = { effectStrategy: "any", pipeStrategy: "output" } as const;
