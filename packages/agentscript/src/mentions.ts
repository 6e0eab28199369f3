import type { CompileOptions, Program, ToolMention } from "./contract.js";
import { isOfferedNamespace } from "./names.js";
import { memberName, staticText } from "./nodes.js";
import type { Script } from "./script.js";

export function offersNamespace(options: CompileOptions, name: string): boolean {
  return options.namespaces.includes(name) && isOfferedNamespace(name, options.dialect);
}

/** Globals that may no longer be the runner's by the time they are called. */
function replacedGlobals(script: Script): Set<string> {
  const names = new Set<string>();
  for (const reference of script.free) if (reference.isWrite()) names.add(reference.identifier.name);
  // In sloppy mode a function declared in a block is also a variable outside it, which the analyser does not model.
  for (const node of script.all("FunctionDeclaration")) {
    const block = script.parentOf(node);
    const owner = block && script.parentOf(block);
    if (node.id && owner && !("params" in owner)) names.add(node.id.name);
  }
  for (const { left } of script.all("AssignmentExpression")) {
    if (left.type !== "MemberExpression") continue;
    const owner = script.globalName(left.object);
    const name = owner === "globalThis" ? memberName(left) : owner;
    if (name !== undefined) names.add(name);
  }
  return names;
}

/** The namespaces that a script refers to, and the tools that it names, in the order of its text. */
export function findMentions(script: Script, options: CompileOptions): Pick<Program, "namespaces" | "tools"> {
  const freeNames = new Set(script.free.map(({ identifier }) => identifier.name));
  for (const member of script.all("MemberExpression")) {
    const name = script.globalName(member.object) === "globalThis" ? memberName(member) : undefined;
    if (name !== undefined) freeNames.add(name);
  }
  const namespaces = [...freeNames].filter((name) => offersNamespace(options, name));
  const replaced = replacedGlobals(script);
  const withBlocks = script.all("WithStatement");

  const tools: ToolMention[] = [];
  for (const { callee, arguments: args, start } of script.all("CallExpression").toSorted((a, b) => a.start - b.start)) {
    const global = script.globalName(callee.type === "MemberExpression" ? callee.object : callee);
    if (global === undefined || replaced.has(global)) continue;
    if (withBlocks.some(({ body }) => body.start <= start && start < body.end)) continue;
    const method = memberName(callee);
    const name = staticText(args[0]);
    if (global === "callTool" && callee.type === "Identifier" && name !== undefined) {
      tools.push({ kind: "name", name, line: script.lineAt(start) });
    } else if (method !== undefined && namespaces.includes(global)) {
      tools.push({ kind: "method", namespace: global, method, line: script.lineAt(start) });
    }
  }
  return { namespaces, tools };
}
