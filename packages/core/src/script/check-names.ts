import type { ToolMention } from "#agentscript";
import { toolErrorOf } from "../model/failure.js";
import type { ScriptEnd } from "../model/script-end.js";
import type { Access, Refusal } from "../policy/access.js";
import type { Namespaces } from "../policy/namespaces.js";

/** The failure of the first tool that the script names and may not use, so that it fails before it has done anything. */
export function findRefusedName(
  mentions: readonly ToolMention[],
  access: Access,
  namespaces: Namespaces,
): { end: Extract<ScriptEnd, { kind: "tool" }>; refusal: Refusal } | undefined {
  const nameOf = (mention: ToolMention): string => {
    if (mention.kind === "name") return mention.name;
    const tool = namespaces.find(mention.namespace, mention.method);
    return tool ? access.nameOf(tool) : `${mention.namespace}.${mention.method}`;
  };
  for (const mention of mentions) {
    const name = nameOf(mention).slice(0, 1000);
    const decision = access.decideCall(name);
    if ("tool" in decision) continue;
    const error = toolErrorOf({ code: decision.code }, name, "generic");
    return { end: { kind: "tool", error, line: mention.line }, refusal: decision };
  }
  return undefined;
}
