// The AI SDK's own wrappers of a schema: `jsonSchema()`, `zodSchema()` and lazy ones. They are known by their shape,
// so the SDK is not loaded.
import { isRecord } from "#schema";
import type { JsonSchema } from "../../model/tool.js";

const MARK = Symbol.for("vercel.ai.schema");

export interface AiSchema<Output = unknown> {
  readonly _type: Output;
  readonly jsonSchema: object;
  readonly validate?: (value: unknown) => AiVerdict<Output> | PromiseLike<AiVerdict<Output>>;
}

type AiVerdict<Output> = { success: true; value: Output } | { success: false; error: Error };

export type WrappedSchema = AiSchema | (() => AiSchema);

/** ArkType's schemas are functions too. A lazy schema takes no argument. */
export function isWrapped(schema: unknown): schema is WrappedSchema {
  if (typeof schema === "function") return !("~standard" in schema) && schema.length === 0 && !schema.prototype;
  return isRecord(schema) && MARK in schema;
}

export async function unwrap(wrapped: WrappedSchema): Promise<{ json: JsonSchema } & Pick<AiSchema, "validate">> {
  const schema = typeof wrapped === "function" ? wrapped() : wrapped;
  if (!isRecord(schema) || !(MARK in schema))
    throw new TypeError("it is a function, and gives no schema of the AI SDK");
  return { json: (await schema.jsonSchema) as JsonSchema, validate: schema.validate };
}
