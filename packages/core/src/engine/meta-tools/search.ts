import { signature } from "#schema";
import type { SearchIndex } from "#search";
import { z } from "zod";
import type { Cached } from "../../catalogue/answer-cache.js";
import { demotingDeprecated } from "../../catalogue/deprecation.js";
import type { WithInstructions } from "../../catalogue/instructions.js";
import { declaredTool, descriptionOf } from "../../catalogue/describe.js";
import { MIN_RELEVANCE, queryFields, rank, type SearchWarning } from "../../catalogue/rank.js";
import { clipProse } from "../../data/text.js";
import { listedName } from "../../model/meta-tools.js";
import type { EngineRequest } from "../../model/request.js";
import type { Settings } from "../../model/settings.js";
import { describeOutage } from "../../model/source.js";
import type { Tool } from "../../model/tool.js";
import type { Access } from "../../policy/access.js";
import type { SearchLessons } from "../learning.js";
import type { Services } from "../services.js";
import { LIST, READ_ONLY, outputOutline, type MetaToolDefinition } from "./definition.js";

/** The arguments of search. */
export interface SearchInput {
  /** One short query for each action: up to 10, of 2 to 256 characters. */
  queries: string[];
  /** Hits for each query. Default: the option `topK`. */
  topK?: number;
  /** Default 0.1. */
  minRelevanceScore?: number;
  /** Searches only these apps, up to 10. */
  appIds?: string[];
  /** Leaves out these tools, up to 50. */
  excludeToolNames?: string[];
}

/** The hits of all the queries: each tool once, best first. */
export interface SearchResult extends WithInstructions {
  readonly tools: readonly {
    readonly name: string;
    readonly appId?: string;
    readonly description: string;
    /** TypeScript, under the `full` preset. */
    readonly signature?: string;
    readonly relevanceScore: number;
    readonly matchedQueries: readonly string[];
  }[];
  readonly warnings: readonly SearchWarning[];
  /** How many tools the caller may use. */
  readonly totalAvailableTools: number;
}

type Parsed = SearchInput & { topK: number; minRelevanceScore: number };

const MAX_APPS_NAMED = 50;
/** With a signature beside it, a hit needs no more. Describe has the rest. */
const MAX_CONCISE_DESCRIPTION = 400;

export function defineSearch(settings: Settings, scriptsEnabled: boolean): MetaToolDefinition<Parsed> {
  const topK = Math.ceil(settings.topK);
  const [describe, execute, invoke] = ["describe", "execute", "invoke"].map((name) => listedName(name, settings));
  const { savesTokens, profile } = settings;
  const call = scriptsEnabled ? `${invoke} or ${execute}` : invoke;
  return {
    description: savesTokens
      ? 'Start here: find unlisted tools, with one short query per action, like ["close ticket"]. ' +
        (profile.features.signatures
          ? "A hit's signature is usually enough to call it."
          : `Then ${describe}, then ${call}.`)
      : "Find this server's tools, most of which are not listed. Start here, with one short query per action, like " +
        `["close ticket","refund invoice"]. Gives the top ${topK} per query that score ${MIN_RELEVANCE} or more. ` +
        `Then ${describe}, then ${call}.`,
    inputSchema: z.object({
      ...queryFields(topK),
      appIds: z.array(z.string()).max(10).optional().describe("Search only these apps"),
      excludeToolNames: z.array(z.string()).max(50).optional().describe("Tools you already know"),
    }),
    outputSchema: outputOutline(settings, { tools: LIST, warnings: LIST, totalAvailableTools: { type: "number" } }),
    annotations: READ_ONLY,
  };
}

export async function search(services: Services, request: EngineRequest, input: Parsed): Promise<Cached<SearchResult>> {
  const { registry, policy, cache, catalogue, learning } = services;
  await registry.ready(request.signal);
  const since = performance.now();
  const access = await policy.accessFor(request);
  const { id } = request.caller;
  const learned = await learning.forSearch(request.caller, access);
  const question = learned ? ["search", input, learned.version] : ["search", input];
  const { answer, cached } = await cache.answer(id, access, question, () => find(services, access, id, input, learned));
  request.emit({ type: "search", queries: input.queries, resultCount: answer.tools.length }, since);
  // Without these, a model would take a server that is down for one that has no such tool.
  const outages = registry.reportedOutages().map((outage) => ({
    type: outage.state === "needs-login" ? "server_needs_login" : "server_unavailable",
    message: describeOutage(outage),
  }));
  const instructions = catalogue.instructions.for(request, access, answer.tools);
  return { answer: { ...answer, warnings: [...answer.warnings, ...outages], ...instructions }, cached };
}

async function find(
  { catalogue, shapes, settings }: Services,
  access: Access,
  caller: string | undefined,
  input: Parsed,
  learned: SearchLessons | undefined,
): Promise<{ answer: SearchResult; lasting: boolean }> {
  const { signatures, conciseSearch } = settings.profile.features;
  const { queries, appIds = [], excludeToolNames = [] } = input;
  const excluded = new Set(excludeToolNames.map((name) => access.find(name)));
  const accept = (tool: Tool): boolean =>
    (appIds.length === 0 || appIds.includes(tool.appId ?? "")) && !excluded.has(tool) && access.sees(tool);
  await catalogue.refresh();
  const all = catalogue.toolsFor(access);
  const ranker = settings.savesTokens ? demotingDeprecated(all, access) : all;
  const index: Pick<SearchIndex<Tool>, "search"> = {
    async search(query, limit) {
      const ranking = await ranker.search(query, limit, accept, learned?.lessons);
      learned?.showed(
        query,
        ranking.hits.filter(({ score }) => score >= input.minRelevanceScore),
      );
      return ranking;
    },
  };
  const totalAvailableTools = catalogue.count(access);
  const noResults = (): string => {
    const apps = conciseSearch ? catalogue.apps(access, MAX_APPS_NAMED) : [];
    const where = appIds.length > 0 ? ` in apps: ${appIds.join(", ")}` : "";
    const known = apps.length > 0 ? `. Apps with tools: ${apps.join(", ")}` : "";
    return `No tools found for queries: ${queries.join(", ")}${where}${known}`;
  };
  const pool = conciseSearch ? undefined : catalogue.indexed;
  const { matches, warnings, degraded } = await rank(index, input, accept, noResults, pool);
  const missing = excludeToolNames.filter((name) => !access.find(name));
  const unknown: SearchWarning = {
    type: "excluded_tool_not_found",
    message: `Excluded tools not found: ${missing.join(", ")}`,
    affectedTools: missing,
  };
  const tools = matches.map(({ key: tool, ...match }) => ({
    name: access.nameOf(tool),
    ...(tool.appId !== undefined && { appId: tool.appId }),
    description: clipProse(descriptionOf(tool), conciseSearch ? MAX_CONCISE_DESCRIPTION : Infinity),
    ...(signatures && { signature: signature(declaredTool(tool, access, shapes?.of(caller, tool))) }),
    ...match,
  }));
  return {
    answer: { tools, warnings: missing.length > 0 ? [unknown, ...warnings] : warnings, totalAvailableTools },
    lasting: !degraded,
  };
}
