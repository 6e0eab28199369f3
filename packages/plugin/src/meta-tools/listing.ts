import { defineInvoke, defineSearch, describeOffer, listedInput, listedName, metaToolsOf } from "#core/plugin";
import type { FlowCtxOf, Scope } from "codecall/host";
import type { HostedEngine } from "../hosted-engine.js";
import { SKILL_TOOL_NAMES } from "./search-skills.js";

type ListState = FlowCtxOf<"tools:list-tools">["state"];

const runsScripts = (name: string): boolean => name === "execute" || name === "query";

/** Fits the listed meta-tools to this caller, and to what the server has now. One that is unlisted can still be called. */
export async function fitListing(hosted: HostedEngine, scope: Scope, state: ListState): Promise<void> {
  const { settings, registry, policy } = hosted.engine;
  const scriptsEnabled = hosted.executeDisabled === undefined;
  const named = (name: string): string => listedName(name, settings);
  const unlisted = [
    ...(scriptsEnabled ? [] : metaToolsOf(settings).filter(runsScripts)),
    ...(settings.savesTokens && scope.skills.list().length === 0 ? SKILL_TOOL_NAMES : []),
  ].map(named);
  let offer = "";
  if (settings.savesTokens) {
    const { sees } = await policy.accessFor({ context: { authInfo: state.authInfo, surface: state.surface } });
    offer = describeOffer(registry, sees, Boolean(settings.includeTools) || hosted.options.mode === "codecall_opt_in");
  }
  const descriptions = new Map<string, string>();
  if (!scriptsEnabled) {
    descriptions.set(named("search"), defineSearch(settings, false).description);
    descriptions.set(named("invoke"), defineInvoke(settings, false).description);
  }
  const own = new Map(metaToolsOf(settings).map((name) => [named(name), name]));
  const tools = state.required.output.tools
    .filter(({ name }) => !unlisted.includes(name))
    .map((tool) => {
      const metaTool = own.get(tool.name);
      if (!metaTool) return tool;
      const description =
        (descriptions.get(tool.name) ?? tool.description) + (tool.name === named("search") ? offer : "");
      return { ...tool, description, inputSchema: listedInput(settings, metaTool, tool.inputSchema) };
    });
  state.output = { tools };
}
