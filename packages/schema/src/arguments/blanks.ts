import { isRecord } from "../json.js";

/**
 * Leaves out the optional fields that hold `null` or the empty string, which is how many models say "not set". It is
 * for the meta-tools' plain schemas, and enters only objects whose fields are declared, so a tool's input is untouched.
 */
export function withoutBlanks(schema: unknown, value: unknown): unknown {
  if (!isRecord(schema) || !isRecord(schema.properties) || !isRecord(value)) return value;
  const { properties, required } = schema;
  const entries = Object.entries(value).flatMap(([key, member]) => {
    if (!Object.hasOwn(properties, key)) return [[key, member]];
    const isOptional = !(Array.isArray(required) && required.includes(key));
    return isOptional && (member === null || member === "") ? [] : [[key, withoutBlanks(properties[key], member)]];
  });
  return Object.fromEntries(entries);
}
