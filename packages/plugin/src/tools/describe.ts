import { tool, z, type ToolDeclaration } from "codecall/host";
import { describeEntry } from "../catalogue/describe.js";
import { messages } from "../messages.js";
import type { Settings } from "../options/settings.js";
import { metaToolIdentity } from "../policy/meta-tools.js";
import { Namespaces } from "../policy/namespaces.js";
import { Runtime } from "../runtime.js";
import { LIST, READ_ONLY, outline } from "./listing.js";

export function describeTool({ limits, maxDefinitions }: Settings): ToolDeclaration {
  const names = z.array(z.string()).min(1);
  return tool({
    ...metaToolIdentity("describe"),
    description: `Get tools' ${limits.assists ? "input and result types" : "schemas and usage examples"} by exact name, all in one call.`,
    inputSchema: {
      toolNames: (maxDefinitions === undefined ? names : names.max(Math.ceil(maxDefinitions))).superRefine(
        (given, check) => {
          const seen = new Set<string>();
          const repeated = new Set(given.filter((name) => seen.size === seen.add(name).size));
          if (repeated.size > 0) check.addIssue({ code: "custom", message: messages.duplicateNames([...repeated]) });
        },
      ),
      format: z.enum(["json", "typescript"]).default(limits.assists ? "typescript" : "json"),
    },
    rawOutputSchema: outline({ tools: LIST, notFound: { type: "array", items: { type: "string" } } }),
    annotations: READ_ONLY,
  })(async ({ toolNames, format }, context) => {
    const since = performance.now();
    const { runtime, trail } = context.get(Runtime).sessionFor(context);
    const access = await runtime.policy.accessFor(context);
    const answer = await runtime.cache.answer(context, access, async () => {
      const namespaces = new Namespaces(access, limits.dialect);
      const notFound = toolNames.filter((name) => !access.find(name));
      const tools = toolNames
        .flatMap((name) => access.find(name) ?? [])
        .map((entry) =>
          describeEntry(entry, access, { format, namespaces, observed: runtime.shapes?.of(context.caller, entry) }),
        );
      return { answer: { tools, ...(notFound.length > 0 && { notFound }) }, lasting: true };
    });
    trail("DESCRIBE_PERFORMED", { toolCount: toolNames.length, toolNames: toolNames.slice(0, 10) }, since);
    return answer;
  });
}
