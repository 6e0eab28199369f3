// The host turns what a tool returns into an MCP result. Where that hides data from a script, this says what is true.
import { isRecord } from "#core/plugin";
import type { ToolResult } from "#core/sources";
import type { JsonSchema } from "codecall/host";

const RESULT_FIELDS = new Set(["content", "_meta", "resultType"]);

/** A record that merely has a `content` list passes the host as a result. Its other fields show that it is data. */
export function withRecordAsData(result: ToolResult): ToolResult {
  if ("structuredContent" in result || "isError" in result) return result;
  if (Object.entries(result).every(([name, value]) => RESULT_FIELDS.has(name) || value === undefined)) return result;
  const { _meta, ...record } = result;
  return { ...result, structuredContent: record };
}

/** The host puts whatever is no object into `{ value }`, also where a tool's own JSON Schema promises it bare. */
export function asWrapped(schema: JsonSchema | undefined): JsonSchema | undefined {
  if (!isRecord(schema) || schema.type === undefined || [schema.type].flat().includes("object")) return schema;
  // References count from the root.
  const moved = JSON.stringify(schema).replaceAll('"$ref":"#', '"$ref":"#/properties/value');
  return { type: "object", properties: { value: JSON.parse(moved) }, required: ["value"] };
}
