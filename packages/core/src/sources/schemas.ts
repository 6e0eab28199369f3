// Gives every kind of schema that a plain function may have one form: JSON Schema to show, and a check to run.
import { compileValidator, explainIssues, isRecord } from "#schema";
import { z } from "zod";
import { zodToJsonSchema } from "zod-to-json-schema";
import type { JsonSchema } from "../model/tool.js";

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

export function isStandardSchema(schema: unknown): schema is StandardSchema {
  // ArkType's schemas are functions.
  return (isRecord(schema) || typeof schema === "function") && "~standard" in schema;
}

/** Throws for a JSON Schema that cannot be enforced. */
export function enforce(schema: StandardSchema | JsonSchema, side: Side): EnforcedSchema {
  if (!isStandardSchema(schema)) {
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
      const verdict = await schema["~standard"].validate(value);
      if (!verdict.issues) return verdict;
      const issues = verdict.issues.map((issue) => ({
        ...issue,
        message: issue.message,
        path: Array.from(issue.path ?? [], (step) => (typeof step === "object" ? step.key : step)),
      }));
      return { problem: explainIssues(json, value, issues, side) };
    },
  };
}

function toJsonSchema(schema: StandardSchema, side: Side): JsonSchema | undefined {
  const converted = convert(schema, side);
  if (!converted) return undefined;
  // Naming the dialect would only cost tokens.
  const { $schema: _dialect, ...rest } = converted;
  return rest;
}

/** Each cast follows the test that tells which library made the schema. */
function convert(schema: StandardSchema, side: Side): JsonSchema | undefined {
  if ("_zod" in schema) return z.toJSONSchema(schema as z.ZodType, { io: side, unrepresentable: "any" });
  const standard: { vendor: string; jsonSchema?: Record<Side, (options: object) => JsonSchema> } = schema["~standard"];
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

/** What a transform gives is not known, so it is not promised. */
const OUTPUT_STRATEGIES = { effectStrategy: "any", pipeStrategy: "output" } as const;
