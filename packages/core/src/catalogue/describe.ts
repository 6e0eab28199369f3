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
  /** Set when the entry is over its budget: the `path` and `offset` that read each part that was left out. */
  readonly cut?: readonly { readonly path: string; readonly offset?: number }[];
  /** Set when the entry is only the part at this path: a `declaration`, or else a `value`. */
  readonly path?: string;
  readonly value?: unknown;
  readonly hint?: string;
}

export interface DescribeOptions {
  readonly format: "json" | "typescript";
  /** The type of what the tool has returned to this caller. */
  readonly observed: string | undefined;
  readonly namespaces: Namespaces;
}

type UsageExamples = NonNullable<ToolDescription["usageExamples"]>;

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

/** One entry of codecall:describe. `shown` replaces the tool's own texts, schemas and examples. */
export function describeEntry(
  tool: Tool,
  access: Access,
  { format, observed, namespaces }: DescribeOptions,
  shown?: { excerpt: Tool; usageExamples: UsageExamples },
): ToolDescription {
  const { excerpt, usageExamples } = shown ?? { excerpt: tool, usageExamples: usageExamplesOf(tool, access, format) };
  const { description, inputSchema, outputSchema, annotations } = excerpt;
  const head = { name: access.nameOf(tool), appId: tool.appId ?? "unknown", description: descriptionOf(excerpt) };
  if (format === "typescript") {
    const declared = { ...declaredTool(tool, access, observed, namespaces), description, inputSchema, outputSchema };
    return {
      ...head,
      declaration: declare(declared),
      ...(annotations && { annotations }),
      ...(usageExamples.length > 0 && { usageExamples }),
    };
  }
  return {
    ...head,
    inputSchema,
    outputSchema: outputSchema ?? null,
    ...(observed && { observedOutput: observed }),
    ...(annotations && { annotations }),
    usageExamples,
  };
}

/** The tool's own. Beside JSON Schema, which is harder to read, one is made up where it has none. */
export function usageExamplesOf(tool: Tool, access: Access, format: DescribeOptions["format"]): UsageExamples {
  const name = access.nameOf(tool);
  const { examples = [] } = tool;
  if (examples.length === 0 && format === "json")
    return [{ description: `Call ${name}`, code: exampleScript(name, limitLast(sampleInput(tool.inputSchema))) }];
  return examples.slice(0, MAX_EXAMPLES).map((example) => ({
    description: example.description || "Example usage",
    code: exampleScript(name, example.input),
  }));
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
