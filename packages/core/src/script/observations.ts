import { isRecord, type JsonObject } from "../data/json.js";
import { clip } from "../data/text.js";
import type { Tool } from "../model/tool.js";

const MAX_RESULTS = 3;
const MAX_NOTES = 3;
const OPEN_ENDED = ["additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref"];

/** What a script's calls have shown that may explain its result, kept for `vm.diagnostics`. */
export class Observations {
  /** The JSON of the latest result of the last few tools, oldest first. */
  readonly results = new Map<string, string>();
  readonly notes = new Set<string>();

  result(name: string, json: string): void {
    this.results.delete(name);
    this.results.set(name, json);
    for (const oldest of this.results.keys()) if (this.results.size > MAX_RESULTS) this.results.delete(oldest);
  }

  input(name: string, tool: Tool, input: JsonObject): void {
    const note = this.notes.size < MAX_NOTES ? strayFieldNote(name, tool, input) : undefined;
    if (note) this.notes.add(note);
  }
}

/** A tool drops the fields that it does not know, so a misspelt filter would give a wrong answer and no error. */
export function strayFieldNote(name: string, { inputSchema }: Tool, input: JsonObject): string | undefined {
  const { properties } = inputSchema;
  if (!isRecord(properties) || OPEN_ENDED.some((key) => key in inputSchema)) return undefined;
  const stray = Object.keys(input).find((field) => !Object.hasOwn(properties, field));
  if (stray === undefined) return undefined;
  const fields = clip(Object.keys(properties).join(", ") || "none", 300);
  return `"${name}" has no field ${JSON.stringify(clip(stray, 60))}. Its fields: ${fields}.`;
}
