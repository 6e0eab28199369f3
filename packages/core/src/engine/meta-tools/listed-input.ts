import { isRecord } from "../../data/json.js";
import type { MetaToolName } from "../../model/meta-tools.js";
import type { Settings } from "../../model/settings.js";
import type { JsonSchema } from "../../model/tool.js";

/** What a model needs of an input beside its type. It rarely meets the other bounds, and a refusal then names them. */
const WORTH_LISTING: Readonly<Record<string, readonly string[]>> = {
  queries: ["maxItems"],
  topK: ["default"],
  toolNames: ["maxItems"],
  input: ["additionalProperties", "properties"],
  timeoutMs: ["minimum", "maximum"],
  allowedTools: ["description"],
  background: ["description"],
};

/** Query takes all that execute does, and its description points there. */
const LISTED_FOR_QUERY = ["script", "resume"];

/** A meta-tool's input schema as it is listed. Its input is still checked against the whole one. */
export function listedInput<Schema extends JsonSchema>(
  { savesTokens, profile, approvals }: Settings,
  metaTool: MetaToolName,
  schema: Schema,
): Schema {
  if (!isRecord(schema.properties)) return schema;
  if (metaTool === "query") {
    const names = Object.keys(schema.properties).filter((name) => LISTED_FOR_QUERY.includes(name));
    return { ...schema, properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])) };
  }
  const unlisted = [
    // No description is cut under the AgentScript presets. A reply that cuts instructions names the first two itself.
    ...(savesTokens ? [] : ["path", "offset", "dryRun"]),
    ...(metaTool === "invoke" ? ["dryRun", approvals?.waitMs === undefined && "resume"] : []),
  ];
  const fields = Object.entries(schema.properties).filter(([name]) => !unlisted.includes(name));
  if (!savesTokens) return { ...schema, properties: Object.fromEntries(fields) };
  const brief = (field: unknown, extras: readonly string[] = []): JsonSchema => {
    const entries = Object.entries(field as JsonSchema).filter(([key]) =>
      ["type", "enum", "items", ...extras].includes(key),
    );
    return Object.fromEntries(entries.map(([key, value]) => [key, key === "items" ? brief(value) : value]));
  };
  // Where calls are metered, the length of a script is one of the limits that a model is promised.
  const extrasOf = (name: string): readonly string[] | undefined =>
    name === "script" && profile.features.reportsApiCalls ? ["minLength", "maxLength"] : WORTH_LISTING[name];
  const properties = fields.map(([name, field]) => [name, brief(field, extrasOf(name))]);
  return { ...schema, properties: Object.fromEntries(properties) };
}
