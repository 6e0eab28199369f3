import type { Program, ToolMention } from "#agentscript";
import type { Trail } from "../audit.js";
import { toolErrorOf } from "../gate/failure.js";
import { auditRefusal, type Access } from "../policy/access.js";
import type { Namespaces } from "../policy/namespaces.js";
import type { Ending } from "./ending.js";

/** The failure of the first tool that the script names and may not use, so that it fails before it has done anything. */
export function checkNames(
  { tools }: Program,
  access: Access,
  namespaces: Namespaces,
  trail: Trail,
): Ending | undefined {
  const nameOf = (mention: ToolMention): string => {
    if (mention.kind === "name") return mention.name;
    const tool = namespaces.methods(mention.namespace).get(mention.method);
    return tool ? access.nameOf(tool) : `${mention.namespace}.${mention.method}`;
  };
  for (const mention of tools) {
    const name = nameOf(mention).slice(0, 1000);
    const decision = access.decide(name);
    if ("tool" in decision) continue;
    auditRefusal(trail, name, decision);
    return { kind: "tool", error: toolErrorOf({ code: decision.code }, name, "generic"), line: mention.line };
  }
  return undefined;
}
