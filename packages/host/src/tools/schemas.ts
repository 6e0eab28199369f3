import { z } from "zod";
import { type ToolMetadata, isZodSchema } from "../declare/tool.js";
import type { JsonSchema } from "../json.js";

/** How a tool's `outputSchema` maps its value to `structuredContent`, which older clients need to be an object. */
export interface OutputRule {
  readonly form: "object" | "value" | "text";
  /** Parses what the tool returns. */
  readonly returned: z.ZodType;
  /** Describes `structuredContent`. */
  readonly structured: z.ZodType;
}

export function outputRuleOf(declared: ToolMetadata["outputSchema"]): OutputRule | undefined {
  if (declared === undefined) return undefined;
  if (declared === "string")
    return { form: "text", returned: z.string(), structured: z.object({ content: z.string() }) };
  const returned = isZodSchema(declared) ? declared : z.object(declared);
  if (givesObject(returned)) return { form: "object", returned, structured: returned };
  return { form: "value", returned, structured: z.object({ value: returned }) };
}

function givesObject(schema: z.core.$ZodType): boolean {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  switch (def.type) {
    case "object":
    case "record":
      return true;
    case "union":
      return def.options.every(givesObject);
    case "intersection":
      return givesObject(def.left) || givesObject(def.right);
    case "pipe":
      return givesObject(def.out._zod.def.type === "transform" ? def.in : def.out);
    case "lazy":
      return givesObject(def.getter());
    case "readonly":
    case "default":
    case "catch":
      return givesObject(def.innerType);
    default:
      return false;
  }
}

type Override = (found: { zodSchema: z.core.$ZodTypes; jsonSchema: z.core.JSONSchema.BaseSchema }) => void;

/** JSON Schema has no date or bigint, so Zod says nothing of them. A model needs to know how they travel. */
const describeAsJson: Override = ({ zodSchema, jsonSchema }) => {
  const { def } = zodSchema._zod;
  if (def.type === "date") Object.assign(jsonSchema, { type: "string", format: "date-time" });
  if (def.type === "bigint" && def.coerce) jsonSchema.anyOf = [{ type: "integer" }, { type: "string" }];
};

/** The root always says `type: "object"`, also beside a union: without it, clients refuse or rewrap the schema. */
export function toJsonSchema(
  schema: z.ZodType,
  io: "input" | "output",
  override: Override = describeAsJson,
): JsonSchema {
  // MCP's default dialect is the one that Zod writes, so naming it would only cost tokens.
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io, override, unrepresentable: "any" });
  return { type: "object", ...rest };
}
