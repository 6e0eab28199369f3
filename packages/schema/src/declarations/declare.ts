import { alias, commented, prefixed, printGraph, typeNamer, type Printed } from "./print.js";
import { readSchema } from "./read.js";
import { commentText, isIdentifier, propertyKey, stringLiteral } from "./text.js";
import { observedType, type DeclaredTool } from "./tool.js";

const OBSERVED = "observed, not promised";

/** Names that a module cannot declare as a constant. */
const UNDECLARABLE = new Set(
  `arguments await break callTool case catch class const continue debugger default delete do else enum eval export
  extends false finally for function globalThis if implements import in instanceof interface let new null package
  private protected public return static super switch this throw true try typeof undefined var void while with
  yield`.split(/\s+/),
);

/** TypeScript that tells a model how to call one tool. A part of a schema that makes no sense is `unknown`. */
export function declare(tool: DeclaredTool): string {
  const { input, result, aliases } = printTool(tool, typeNamer(tool.name, new Set()));
  const lines = [...aliases, overload(tool, input, result)];
  if (tool.path) {
    const [namespace, method] = tool.path;
    const access = isIdentifier(method) ? `.${method}` : `[${stringLiteral(method)}]`;
    lines.push(`// or ${commentText(namespace + access)}(input)`);
  }
  return lines.join("\n");
}

/** TypeScript for one part of a tool's schema. */
export function declareType(toolName: string, schema: unknown): string {
  const nameType = typeNamer(toolName, new Set());
  const name = nameType("Part");
  const printed = printGraph(readSchema(schema, "Node"), nameType);
  return [...printed.aliases, alias(name, printed)].join("\n");
}

/**
 * One file for a catalogue: `callTool`'s overloads, and a constant for each namespace. It is a module, so that a
 * namespace such as `fetch` or `history` does not collide with a global of the project that compiles it.
 */
export function declareAll(tools: readonly DeclaredTool[]): string {
  const taken = new Set<string>();
  const types: string[] = [];
  const overloads: string[] = [];
  const namespaces = new Map<string, Map<string, string>>();

  for (const tool of tools) {
    const nameType = typeNamer(tool.name, taken);
    const printed = printTool(tool, nameType);
    for (const statement of printed.aliases) types.push(statement);
    const path = tool.path && isIdentifier(tool.path[0]) && !UNDECLARABLE.has(tool.path[0]) ? tool.path : undefined;
    const share = (type: Printed, role: string): Printed => {
      if (!path || (isIdentifier(type.text) && type.notes.length === 0)) return type;
      const name = nameType(role);
      types.push(alias(name, type));
      return { text: name, notes: [] };
    };
    const input = share(printed.input, "Input");
    const result = share(printed.result, "Result");
    const description = commentText(tool.description ?? "");
    const doc = description && `/** ${description} */\n`;
    overloads.push(`${doc}export ${overload(tool, input, result)}`);
    if (!path) continue;

    const [namespace, method] = path;
    const methods = namespaces.get(namespace) ?? new Map<string, string>();
    namespaces.set(namespace, methods);
    // Unquoted, `new(...)` would declare a constructor.
    const key = method === "new" ? '"new"' : propertyKey(method);
    if (!methods.has(method)) methods.set(method, `${doc}${key}(input: ${input.text}): Promise<${result.text}>`);
  }

  const constants = [...namespaces].map(([namespace, methods]) => {
    return `export declare const ${namespace}: {\n ${[...methods.values()].join("\n").replaceAll("\n", "\n ")}\n}`;
  });
  return `${[...types.map((type) => `export ${type}`), ...overloads, ...constants].join("\n\n") || "export {}"}\n`;
}

function printTool(
  tool: DeclaredTool,
  nameType: (name: string) => string,
): { input: Printed; result: Printed; aliases: string[] } {
  const input = printGraph(readSchema(tool.inputSchema, "Input"), nameType);
  const result = printGraph(readSchema(tool.outputSchema, "Result"), nameType);
  const description = commentText(tool.description ?? "");
  const observed = observedType(tool);
  return {
    input: { text: input.text, notes: input.notes.filter((note) => note !== description) },
    result: observed ? { text: observed, notes: [OBSERVED] } : result,
    aliases: [...input.aliases, ...result.aliases],
  };
}

function overload(tool: DeclaredTool, input: Printed, result: Printed): string {
  const head = `declare function callTool(name: ${stringLiteral(tool.name)}, input: ${input.text}`;
  const tail = `): Promise<${result.text}>`;
  const resultNotes = prefixed("result", result.notes);
  if (head.includes("\n")) return commented(head, input.notes) + commented(tail, resultNotes);
  return commented(head + tail, [...prefixed("input", input.notes), ...resultNotes]);
}
