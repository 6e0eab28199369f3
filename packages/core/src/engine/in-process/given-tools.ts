// The option `tools`, whose entries are plain functions, tools of the AI SDK, or tools of OpenAI Agents.
import { isRecord } from "../../data/json.js";
import type { Source } from "../../model/source.js";
import { NO_RESTRICTIONS, type Permissions } from "../../policy/permissions.js";
import { fromFunctions, type FunctionTool } from "../../sources/functions.js";
import { fromOpenAiTools, isOpenAiTool, nameOfOpenAiTool } from "../../sources/sdk/openai-tools.js";

/** A list of tools that carry their names becomes a record. Anything else is left to the options' schema. */
export function withToolsByName(options: unknown): unknown {
  if (!isRecord(options) || !Array.isArray(options.tools)) return options;
  const byName = new Map<string, unknown>();
  for (const [index, tool] of options.tools.entries()) {
    if (!isOpenAiTool(tool)) {
      throw new TypeError(
        `tools[${index}] is no function tool of OpenAI Agents, and only those can be in a list. Give other functions by ` +
          "name, as in { get_ticket: { execute } }, and give a hosted tool to the agent itself, beside CodeCall's",
      );
    }
    const name = nameOfOpenAiTool(tool);
    if (byName.has(name)) throw new TypeError(`Two of the tools are named "${name}"`);
    byName.set(name, tool);
  }
  return { ...options, tools: Object.fromEntries(byName) };
}

/** A tool's own `needsApproval` needs a run to wait in under any preset, and lets `approvals` do without a rule. */
export function withOwnApprovals(options: unknown): unknown {
  if (!isRecord(options) || !isRecord(options.tools)) return options;
  const { tools, approvals = {} } = options;
  const mayAsk = Object.values(tools).some((tool) => isRecord(tool) && tool.needsApproval);
  return mayAsk && isRecord(approvals) ? { ...options, approvals: { rules: [], ...approvals } } : options;
}

/** Takes the objects as they were given, so that a method keeps its `this`. */
export async function sourcesOfTools(
  tools: Readonly<Record<string, unknown>>,
): Promise<{ sources: Source[]; permissions: Permissions }> {
  const entries = Object.entries(tools);
  const openAi = fromOpenAiTools(
    Object.fromEntries(entries.flatMap(([name, tool]) => (isOpenAiTool(tool) ? [[name, tool]] : []))),
  );
  // The options' schema has checked that each of the others is one.
  const functions = entries.filter(([, tool]) => !isOpenAiTool(tool)) as [string, FunctionTool][];
  const plain = await fromFunctions(Object.fromEntries(functions));
  if (openAi.tools().length === 0) return { sources: [plain], permissions: NO_RESTRICTIONS };
  const permissions: Permissions = {
    ...NO_RESTRICTIONS,
    dependsOnCaller: openAi.mayBeDisabled,
    async rightsOf(origin) {
      const disabled = new Set(await openAi.disabledFor(origin));
      const key = JSON.stringify([...disabled].map(({ name }) => name));
      return { key, refusalOf: (tool) => (disabled.has(tool) ? "is turned off by its isEnabled" : undefined) };
    },
  };
  return { sources: [plain, openAi], permissions };
}
