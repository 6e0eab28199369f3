import type { JsonSchema, ToolEntry } from "codecall/host";
import { declare, sampleInput, type DeclaredTool } from "#schema";
import { isRecord, type JsonObject } from "../json.js";
import type { Access } from "../policy/access.js";
import type { Namespaces } from "../policy/namespaces.js";
import { appIdOf } from "../policy/rules.js";

const MAX_EXAMPLES = 5;

/** What `getTool` gives a script. */
export function schemasOf(
  tool: ToolEntry,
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
    const names = [tool.name, tool.fullName, ...(tool.metadata.aliases ?? [])];
    try {
      return [[names.filter((name) => access.find(name) === tool), JSON.stringify(schemasOf(tool, access))]];
    } catch {
      return []; // A schema that has no JSON form must not fail the scripts that never ask for it.
    }
  });
}

export function descriptionOf({ name, metadata }: ToolEntry): string {
  return metadata.description || `Tool: ${name}`;
}

export function declaredTool(
  tool: ToolEntry,
  access: Access,
  observed?: string,
  namespaces?: Namespaces,
): DeclaredTool {
  const { metadata, inputSchema, outputSchema } = tool;
  const path = namespaces?.pathOf(tool);
  return { name: access.nameOf(tool), description: metadata.description, inputSchema, outputSchema, observed, path };
}

/** One entry of codecall:describe. `observed` is the type of what the tool has returned to this caller. */
export function describeEntry(
  tool: ToolEntry,
  access: Access,
  {
    format,
    observed,
    namespaces,
  }: { format: "json" | "typescript"; observed: string | undefined; namespaces: Namespaces },
): JsonObject {
  const { name, description, ...schemas } = schemasOf(tool, access);
  const { annotations, examples = [] } = tool.metadata;
  const head = { name, appId: appIdOf(tool) ?? "unknown", description };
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
