import { compileValidator, isRecord } from "#schema";
import { type JsonSchema, type ToolMetadata, z } from "codecall/host";

type Side = "input" | "output";

const WORDED = { worded: true };

type SchemaFields = Pick<ToolMetadata, "rawInputSchema" | "outputSchema" | "rawOutputSchema"> & {
  inputSchema: z.ZodType<Record<string, unknown>>;
};

/**
 * The fields of a host tool whose JSON Schemas are listed as given and enforced, as `createCodeCall` enforces them.
 * Values pass unchanged: no default is filled in. Throws for a schema that is not an object's or cannot be enforced.
 *
 * @example
 * tool({ name: "close", ...jsonSchemas({ input: { type: "object", required: ["id"] } }) })(({ id }) => close(id));
 */
export function jsonSchemas({ input, output }: { input: JsonSchema; output?: JsonSchema }): SchemaFields {
  return {
    inputSchema: enforcing(input, "input"),
    rawInputSchema: input,
    ...(output !== undefined && { outputSchema: enforcing(output, "output"), rawOutputSchema: output }),
  };
}

/** The message of an issue from `jsonSchemas`, which is already whole and worded for a model. */
export function wordedProblem([issue]: readonly z.core.$ZodIssue[]): string | undefined {
  return issue?.code === "custom" && issue.params === WORDED ? issue.message : undefined;
}

function enforcing(schema: JsonSchema, side: Side): z.ZodType<Record<string, unknown>> {
  if (!isRecord(schema) || schema.type !== "object" || "~standard" in schema) {
    throw new TypeError(`jsonSchemas() needs an ${side} that is a JSON Schema with type: "object"`);
  }
  const validate = compileValidator(schema, side);
  return z.looseObject({}).superRefine((value, ctx) => {
    const problem = validate(value);
    if (problem !== undefined) ctx.addIssue({ code: "custom", message: problem, params: WORDED });
  });
}
