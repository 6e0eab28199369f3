import { declare, sampleInput, type DeclaredTool } from "#schema";
import { isRecord } from "../data/json.js";
import { fullNameOf, type JsonSchema, type Tool, type ToolAnnotations } from "../model/tool.js";
import type { Access } from "../policy/access.js";
import type { Namespaces } from "../policy/namespaces.js";

/** The `typescript` format has `declaration` in place of the two schemas. */
export interface ToolDescription {
  readonly name: string;
  readonly appId: string;
  readonly description: string;
  /** TypeScript. */
  readonly declaration?: string;
  readonly inputSchema?: JsonSchema;
  readonly outputSchema?: JsonSchema | null;
  /** The type of what a tool without an output schema has returned to this caller. */
  readonly observedOutput?: string;
  readonly annotations?: ToolAnnotations;
  readonly usageExamples?: readonly { readonly description: string; readonly code: string }[];
}

const MAX_EXAMPLES = 5;

/** What `getTool` gives a script. */
export function schemasOf(
  tool: Tool,
  access: Access,
): { name: string; description: string; inputSchema: JsonSchema; outputSchema: JsonSchema | null } {
  return {
    name: access.nameOf(tool),
    description: descriptionOf(tool),
    inputSchema: tool.inputSchema,
    outputSchema: tool.outputSchema ?? null,
  };
}

/** The JSON of {@link schemasOf} for every usable tool, with the names that resolve to it. */
export function definitionsOf(access: Access): [names: string[], json: string][] {
  return access.list().flatMap((tool) => {
    const names = [tool.name, fullNameOf(tool), ...(tool.aliases ?? [])];
    try {
      return [[names.filter((name) => access.find(name) === tool), JSON.stringify(schemasOf(tool, access))]];
    } catch {
      return []; // A schema that has no JSON form must not fail the scripts that never ask for it.
    }
  });
}

export function descriptionOf({ name, description }: Tool): string {
  return description || `Tool: ${name}`;
}

export function declaredTool(tool: Tool, access: Access, observed?: string, namespaces?: Namespaces): DeclaredTool {
  const { description, inputSchema, outputSchema } = tool;
  const path = namespaces?.pathOf(tool);
  return { name: access.nameOf(tool), description, inputSchema, outputSchema, observed, path };
}

/** One entry of codecall:describe. `observed` is the type of what the tool has returned to this caller. */
export function describeEntry(
  tool: Tool,
  access: Access,
  {
    format,
    observed,
    namespaces,
  }: { format: "json" | "typescript"; observed: string | undefined; namespaces: Namespaces },
): ToolDescription {
  const { name, description, ...schemas } = schemasOf(tool, access);
  const { annotations, examples = [] } = tool;
  const head = { name, appId: tool.appId ?? "unknown", description };
  const usageExamples = examples.slice(0, MAX_EXAMPLES).map((example) => ({
    description: example.description || "Example usage",
    code: exampleScript(name, example.input),
  }));
  if (format === "typescript") {
    const declaration = declare(declaredTool(tool, access, observed, namespaces));
    return {
      ...head,
      declaration,
      ...(annotations && { annotations }),
      ...(usageExamples.length > 0 && { usageExamples }),
    };
  }
  if (usageExamples.length === 0) {
    usageExamples.push({
      description: `Call ${name}`,
      code: exampleScript(name, limitLast(sampleInput(tool.inputSchema))),
    });
  }
  return {
    ...head,
    ...schemas,
    ...(observed && { observedOutput: observed }),
    ...(annotations && { annotations }),
    usageExamples,
  };
}

/** Four digits anywhere after a `limit`, such as the year of a date, would stop the example as a bulk operation. */
function limitLast(input: unknown): unknown {
  if (!isRecord(input)) return input;
  const rankOf = ([key]: [string, unknown]): number => (/limit/i.test(key) ? 1 : 0);
  return Object.fromEntries(Object.entries(input).sort((a, b) => rankOf(a) - rankOf(b)));
}

function exampleScript(name: string, input: unknown): string {
  const quoted = JSON.stringify(name).slice(1, -1).replaceAll("'", "\\'");
  return `const result = await callTool('${quoted}', ${JSON.stringify(input)});\nreturn result;`;
}
