import { tool, z, type ToolDeclaration, type ToolEntry } from "codecall/host";
import { declaredTool, descriptionOf } from "../catalogue/describe.js";
import { MIN_RELEVANCE, queryFields, rank, type Warning } from "../catalogue/rank.js";
import { signature } from "#schema";
import type { Settings } from "../options/settings.js";
import { listedName, metaToolIdentity } from "../policy/meta-tools.js";
import { appIdOf } from "../policy/rules.js";
import { Runtime } from "../runtime.js";
import { clip } from "../text.js";
import { LIST, READ_ONLY, outline } from "./listing.js";

const MAX_APPS_NAMED = 50;
/** With a signature beside it, a hit needs no more. Describe has the rest. */
const MAX_ASSISTED_DESCRIPTION = 400;

export function searchTool(settings: Settings): ToolDeclaration {
  const { assists } = settings.limits;
  const topK = Math.ceil(settings.topK);
  const [describe, execute, invoke] = (["describe", "execute", "invoke"] as const).map((name) =>
    listedName(name, settings),
  );
  return tool({
    ...metaToolIdentity("search"),
    description:
      "Find this server's tools, most of which are not listed. Start here, with one short query per action, like " +
      `["close ticket","refund invoice"]. Gives the top ${topK} per query that score ${MIN_RELEVANCE} or more. ` +
      `Then ${assists ? "use a hit's signature, or " : ""}${describe}, then ${invoke} or ${execute}.`,
    inputSchema: {
      ...queryFields(topK),
      appIds: z.array(z.string()).max(10).optional().describe("Search only these apps"),
      excludeToolNames: z.array(z.string()).max(50).optional().describe("Tools you already know"),
    },
    rawOutputSchema: outline({ tools: LIST, warnings: LIST, totalAvailableTools: { type: "number" } }),
    annotations: READ_ONLY,
  })(async (input, context) => {
    const since = performance.now();
    const { runtime, trail } = context.get(Runtime).sessionFor(context);
    const { catalogue, shapes } = runtime;
    const access = await runtime.policy.accessFor(context);
    const { queries, appIds = [], excludeToolNames = [] } = input;

    const answer = await runtime.cache.answer(context, access, async () => {
      const excluded = new Set(excludeToolNames.map((name) => access.find(name)));
      const accept = (entry: ToolEntry): boolean =>
        (appIds.length === 0 || appIds.includes(appIdOf(entry) ?? "")) && !excluded.has(entry) && access.sees(entry);
      await catalogue.refresh();
      const index = catalogue.toolsFor(access);
      const totalAvailableTools = catalogue.count(access);
      const noResults = (): string => {
        const apps = assists ? catalogue.apps(access, MAX_APPS_NAMED) : [];
        const where = appIds.length > 0 ? ` in apps: ${appIds.join(", ")}` : "";
        const known = apps.length > 0 ? `. Apps with tools: ${apps.join(", ")}` : "";
        return `No tools found for queries: ${queries.join(", ")}${where}${known}`;
      };
      const pool = assists ? undefined : catalogue.indexed;
      const { matches, warnings, degraded } = await rank(index, input, accept, noResults, pool);
      const missing = excludeToolNames.filter((name) => !access.find(name));
      const unknown: Warning = {
        type: "excluded_tool_not_found",
        message: `Excluded tools not found: ${missing.join(", ")}`,
        affectedTools: missing,
      };
      const tools = matches.map(({ key: entry, ...match }) => ({
        name: access.nameOf(entry),
        ...(appIdOf(entry) !== undefined && { appId: appIdOf(entry) }),
        description: clip(descriptionOf(entry), assists ? MAX_ASSISTED_DESCRIPTION : Infinity),
        ...(assists && { signature: signature(declaredTool(entry, access, shapes?.of(context.caller, entry))) }),
        ...match,
      }));
      return {
        answer: { tools, warnings: missing.length > 0 ? [unknown, ...warnings] : warnings, totalAvailableTools },
        lasting: !degraded,
      };
    });
    trail(
      "SEARCH_PERFORMED",
      { queryLength: queries.join(" ").length, resultCount: (answer.tools as unknown[]).length },
      since,
    );
    return answer;
  });
}
