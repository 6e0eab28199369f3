import { z } from "zod";
import type { Cached } from "../../catalogue/answer-cache.js";
import { describeEntry, type ToolDescription } from "../../catalogue/describe.js";
import { messages } from "../../model/messages.js";
import type { EngineRequest } from "../../model/request.js";
import type { Settings } from "../../model/settings.js";
import { Namespaces } from "../../policy/namespaces.js";
import type { Services } from "../services.js";
import { LIST, READ_ONLY, outline, type MetaToolDefinition } from "./definition.js";

export interface DescribeInput {
  toolNames: string[];
  /** Default: `typescript` under the `full` preset, else `json`. */
  format?: "json" | "typescript";
}

export interface DescribeResult {
  readonly tools: readonly ToolDescription[];
  readonly notFound?: readonly string[];
}

export function defineDescribe({ profile, maxDefinitions }: Settings): MetaToolDefinition<Required<DescribeInput>> {
  const { signatures } = profile.features;
  const names = z.array(z.string()).min(1);
  return {
    description: `Get tools' ${signatures ? "input and result types" : "schemas and usage examples"} by exact name, all in one call.`,
    inputSchema: z.object({
      toolNames: (maxDefinitions === undefined ? names : names.max(Math.ceil(maxDefinitions))).superRefine(
        (given, check) => {
          const seen = new Set<string>();
          const repeated = new Set(given.filter((name) => seen.size === seen.add(name).size));
          if (repeated.size > 0) check.addIssue({ code: "custom", message: messages.duplicateNames([...repeated]) });
        },
      ),
      format: z.enum(["json", "typescript"]).default(signatures ? "typescript" : "json"),
    }),
    outputSchema: outline({ tools: LIST, notFound: { type: "array", items: { type: "string" } } }),
    annotations: READ_ONLY,
  };
}

export async function describe(
  { registry, policy, cache, shapes, settings }: Services,
  request: EngineRequest,
  input: Required<DescribeInput>,
): Promise<Cached<DescribeResult>> {
  await registry.ready(request.signal);
  const since = performance.now();
  const { toolNames, format } = input;
  const { id } = request.caller;
  const access = await policy.accessFor(request);
  const answer = await cache.answer(id, access, ["describe", input], async () => {
    const namespaces = new Namespaces(access, settings.profile.language.dialect);
    const notFound = toolNames.filter((name) => !access.find(name));
    const tools = toolNames
      .flatMap((name) => access.find(name) ?? [])
      .map((tool) => describeEntry(tool, access, { format, namespaces, observed: shapes?.of(id, tool) }));
    return { answer: { tools, ...(notFound.length > 0 && { notFound }) }, lasting: true };
  });
  request.emit({ type: "describe", toolNames }, since);
  return answer;
}
