import { z } from "zod";
import type { Cached } from "../../catalogue/answer-cache.js";
import { describePart, describeWithinBudget } from "../../catalogue/describe-budget.js";
import type { WithInstructions } from "../../catalogue/instructions.js";
import { describeEntry, type ToolDescription } from "../../catalogue/describe.js";
import { messages } from "../../model/messages.js";
import type { EngineRequest } from "../../model/request.js";
import type { Settings } from "../../model/settings.js";
import { Namespaces } from "../../policy/namespaces.js";
import type { Services } from "../services.js";
import { LIST, READ_ONLY, outputOutline, type MetaToolDefinition } from "./definition.js";

/** The arguments of describe. */
export interface DescribeInput {
  toolNames: string[];
  /** Default: `typescript` under the `full` preset, else `json`. */
  format?: "json" | "typescript";
  /** Gives only this part of each tool: a JSON Pointer from an entry's `cut`, or `/instructions`. */
  path?: string;
  /** How many characters or members to skip at `path`. Default 0. */
  offset?: number;
}

type Parsed = DescribeInput & Required<Pick<DescribeInput, "format">>;

const MAX_PATH_CHARS = 4_000;

/** An entry for each name. One that is unknown, or that the caller may not use, is in `notFound`. */
export interface DescribeResult extends WithInstructions {
  readonly tools: readonly ToolDescription[];
  readonly notFound?: readonly string[];
}

export function defineDescribe(settings: Settings): MetaToolDefinition<Parsed> {
  const { profile, maxDefinitions } = settings;
  const { signatures } = profile.features;
  const names = z.array(z.string()).min(1);
  return {
    description: signatures
      ? "Get tools' full types by exact name."
      : "Get tools' schemas and usage examples by exact name, all in one call.",
    inputSchema: z
      .object({
        toolNames: (maxDefinitions === undefined ? names : names.max(Math.ceil(maxDefinitions))).superRefine(
          (given, check) => {
            const seen = new Set<string>();
            const repeated = new Set(given.filter((name) => seen.size === seen.add(name).size));
            if (repeated.size > 0) check.addIssue({ code: "custom", message: messages.duplicateNames([...repeated]) });
          },
        ),
        format: z.enum(["json", "typescript"]).default(signatures ? "typescript" : "json"),
        path: z.string().max(MAX_PATH_CHARS).optional(),
        offset: z.number().int().min(0).optional(),
      })
      .refine(({ path, offset }) => !offset || path, {
        path: ["offset"],
        error: "Invalid input: offset needs a `path`",
      }),
    outputSchema: outputOutline(settings, { tools: LIST, notFound: { type: "array", items: { type: "string" } } }),
    annotations: READ_ONLY,
  };
}

export async function describe(
  { registry, policy, cache, catalogue, shapes, settings }: Services,
  request: EngineRequest,
  input: Parsed,
): Promise<Cached<DescribeResult>> {
  await registry.ready(request.signal);
  const since = performance.now();
  const { toolNames, format, path, offset = 0 } = input;
  const { id } = request.caller;
  const access = await policy.accessFor(request);
  const { answer, cached } = await cache.answer(id, access, ["describe", input], async () => {
    const namespaces = new Namespaces(access, settings.profile.language.dialect);
    const notFound = toolNames.filter((name) => !access.find(name));
    const tools = toolNames
      .flatMap((name) => access.find(name) ?? [])
      .map((tool) => {
        const options = { format, namespaces, observed: shapes?.of(id, tool) };
        if (path)
          return describePart(tool, access, { ...options, path, offset, instructions: registry.instructionsFor(tool) });
        return (settings.savesTokens ? describeWithinBudget : describeEntry)(tool, access, options);
      });
    // A source's instructions may change while its tools do not.
    return { answer: { tools, ...(notFound.length > 0 && { notFound }) }, lasting: !path };
  });
  request.emit({ type: "describe", toolNames }, since);
  return {
    answer: path ? answer : { ...answer, ...catalogue.instructions.for(request, access, answer.tools) },
    cached,
  };
}
