import { readSchema } from "./read.js";
import { clip, propertyKey } from "./text.js";
import { observedType, type DeclaredTool } from "./tool.js";
import type { Type, TypeGraph } from "./type.js";

const MAX_INPUT_CHARS = 280;
const MAX_RESULT_CHARS = 180;
const MAX_STEPS = 600;

/** Levels of objects that are opened, fields shown of each, and members shown of a union. */
type Detail = readonly [depth: number, fields: number, members: number];

/** The first of these that fits is used. */
const DETAILS: readonly Detail[] = [
  [4, 32, 16],
  [3, 32, 8],
  [2, 32, 8],
  [2, 8, 6],
  [1, 32, 8],
  ...[16, 12, 10, 8, 6, 5, 4, 3, 2, 1].map((fields): Detail => [1, fields, 4]),
  [1, 1, 1],
  [0, 0, 2],
];

/** One line of at most 500 characters for a search hit. `...` stands for whatever was left out. */
export function signature(tool: DeclaredTool): string {
  const input = shorten(readSchema(tool.inputSchema, "Input"), MAX_INPUT_CHARS, true);
  const observed = observedType(tool);
  const result = observed
    ? `${shortenText(observed, MAX_RESULT_CHARS)} /* observed */`
    : shorten(readSchema(tool.outputSchema, "Result"), MAX_RESULT_CHARS, false);
  return `(input: ${input}) => ${result}`;
}

function shorten(graph: TypeGraph, maxChars: number, isInput: boolean): string {
  for (const detail of DETAILS) {
    // Every field that an input has matters more than the insides of one of them.
    if (isInput && detail[0] > 1 && detail[1] < 32) continue;
    const text = outline(graph, detail);
    if (text !== undefined && text.length <= maxChars) return text;
  }
  return "...";
}

function outline({ root, definitions }: TypeGraph, [maxDepth, maxFields, maxMembers]: Detail): string | undefined {
  const open = new Set<number>();
  let steps = 0;

  function operand(type: Type, depth: number): string {
    const [text, compound] = write(type, depth);
    return compound ? `(${text})` : text;
  }

  function write(type: Type, depth: number): [text: string, compound?: boolean] {
    if (++steps > MAX_STEPS) return ["..."];
    switch (type.kind) {
      case "atom":
        return [type.text];
      case "array":
        return [`${operand(type.item, depth)}[]`];
      case "tuple": {
        const items = some(type.items, Math.max(maxMembers, 4), (item) => write(item, depth)[0]);
        return [`[${items.join(", ")}]`];
      }
      case "reference": {
        const definition = definitions[type.id];
        if (!definition || open.has(type.id)) return ["{...}"];
        open.add(type.id);
        const written = write(definition.type, depth);
        open.delete(type.id);
        return written;
      }
      case "object": {
        if (depth >= maxDepth) return ["{...}"];
        if (type.fields.length === 0 && type.rest) return [`Record<string, ${write(type.rest, depth + 1)[0]}>`];
        const ordered = type.fields.toSorted((a, b) => Number(b.required) - Number(a.required));
        const fields = some(ordered, maxFields, (field) => {
          return `${propertyKey(field.name)}${field.required ? "" : "?"}: ${write(field.type, depth + 1)[0]}`;
        });
        return [`{ ${fields.join("; ")} }`];
      }
      case "union":
        return [[...new Set(some(type.members, maxMembers, (member) => write(member, depth)[0]))].join(" | "), true];
      case "intersection":
        return [some(type.members, maxMembers, (member) => operand(member, depth)).join(" & "), true];
    }
  }

  const [text] = write(root, 0);
  return steps > MAX_STEPS ? undefined : text;
}

function some<T>(items: T[], limit: number, write: (item: T) => string): string[] {
  return [...items.slice(0, limit).map(write), ...(items.length > limit ? ["..."] : [])];
}

/** Shortens a printed type by closing its deepest objects first. A comment in it stays a comment. */
function shortenText(type: string, maxChars: number): string {
  let text = type;
  for (let maxDepth = 4; maxDepth >= 1 && text.length > maxChars; maxDepth--) {
    let depth = 0;
    text = type.replace(/\/\*.*?\*\/|[{}/]|[^{}/]+/g, (token) => {
      if (token === "{") return ++depth <= maxDepth ? token : depth === maxDepth + 1 ? "{...}" : "";
      return (token === "}" ? depth-- : depth) <= maxDepth ? token : "";
    });
  }
  const clipped = clip(text, maxChars);
  return clipped !== text && clipped.lastIndexOf("/*") > clipped.lastIndexOf("*/") ? `${clipped} */` : clipped;
}
