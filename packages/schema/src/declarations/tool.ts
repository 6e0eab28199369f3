export interface DeclaredTool {
  name: string;
  description?: string;
  inputSchema: unknown;
  outputSchema?: unknown;
  /** The type of the results seen so far, from `printShape`. An output schema wins, unless this names a text's form. */
  observed?: string;
  /** Where a script can also call it, as `namespace.method(input)`. */
  path?: readonly [namespace: string, method: string];
}

export function observedType(tool: DeclaredTool): string | undefined {
  return tool.observed && (tool.outputSchema == null || tool.observed.includes("string /*"))
    ? tool.observed
    : undefined;
}
