import type { Node } from "acorn";
import { offersNamespace } from "../mentions.js";
import { AGENTSCRIPT_GLOBALS, isOfferedNamespace } from "../names.js";
import { memberName } from "../nodes.js";
import { excerpt, type Rule } from "./rule.js";

const GLOBAL_OBJECTS = new Set(["window", "self", "global", "globalThis"]);

export const noConsole: Rule = (script, report) => {
  for (const { identifier } of script.free) {
    if (identifier.name !== "console") continue;
    const text = "console is not available in CodeCall scripts; use mcpLog(level, message)";
    report(identifier, "DISALLOWED_IDENTIFIER", text);
  }
};

export const noDisabledNames: Rule = (script, report, options) => {
  const check = (node: Node, name: string): void => {
    const list = (["disabledBuiltins", "disabledGlobals"] as const).find((key) => options[key].includes(name));
    if (list) report(node, "DISALLOWED_IDENTIFIER", `${name} is disabled by vm.${list}`);
  };
  for (const { identifier } of script.free) check(identifier, identifier.name);
  if (options.dialect !== "javascript") return;
  for (const member of script.all("MemberExpression")) {
    if (script.globalName(member.object) === "globalThis") check(member.property, memberName(member) ?? "");
  }
};

export const knownGlobals: Rule = (script, report, options) => {
  let allowed: string | undefined;
  for (const { identifier } of script.free) {
    const { name } = identifier;
    if (AGENTSCRIPT_GLOBALS.includes(name) || offersNamespace(options, name)) continue;
    if (name === "arguments") {
      report(identifier, "DISALLOWED_IDENTIFIER", 'Access to "arguments" is not allowed');
      continue;
    }
    allowed ??= [...AGENTSCRIPT_GLOBALS, ...options.namespaces.filter((n) => isOfferedNamespace(n, options.dialect))]
      .filter((global) => !options.disabledBuiltins.includes(global) && !options.disabledGlobals.includes(global))
      .sort()
      .join(", ");
    report(
      identifier,
      "UNKNOWN_GLOBAL",
      `Unknown identifier "__safe_${name}". All identifiers must be either declared locally or in the allowed globals list. Allowed globals: ${allowed}`,
    );
  }
};

export const noGlobalObject: Rule = (script, report) => {
  for (const member of script.all("MemberExpression")) {
    const owner = member.object.type === "ThisExpression" ? "this" : script.globalName(member.object);
    if (owner === undefined || (owner !== "this" && !GLOBAL_OBJECTS.has(owner))) continue;
    const key = memberName(member) ?? excerpt(script, member.property);
    const access = member.computed ? `Computed access to ${owner}[${key}]` : `Access to ${owner}.${key}`;
    report(member, "NO_GLOBAL_ACCESS", `${access} is not allowed`);
  }
  // With only arrow functions, `this` is the global object, and an alias of it would pass the check above.
  for (const node of script.all("ThisExpression")) {
    const parent = script.parentOf(node);
    if (parent?.type === "MemberExpression" && parent.object === node) continue;
    report(node, "NO_GLOBAL_ACCESS", "Access to this is not allowed");
  }
};
