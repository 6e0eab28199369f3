import type { AnyNode, Node } from "acorn";
import { ACCESSOR_KEYS, DESCRIPTOR_METHODS, PROTOTYPE_KEYS } from "../names.js";
import { memberName, staticText } from "../nodes.js";
import type { Script } from "../script.js";
import type { Rule } from "./rule.js";

const META_METHODS = ["create", "getPrototypeOf", ...DESCRIPTOR_METHODS];

export const noPrototypeNames: Rule = (script, report) => {
  const refuse = (node: Node, name: string): void =>
    report(node, "DISALLOWED_IDENTIFIER", `Access to "${name}" is not allowed`);
  for (const { name, identifiers } of script.variables) {
    if (PROTOTYPE_KEYS.includes(name)) for (const identifier of identifiers) refuse(identifier, name);
  }
  for (const member of script.all("MemberExpression")) {
    const name = memberName(member) ?? "";
    if (PROTOTYPE_KEYS.includes(name) || ACCESSOR_KEYS.includes(name)) refuse(member.property, name);
    if (name !== "constructor") continue;
    report(member.property, "NO_CONSTRUCTOR_ACCESS", "Access to .constructor property is not allowed");
    const text = "Direct .constructor access is not allowed (potential sandbox escape vector)";
    report(member.property, "CONSTRUCTOR_ACCESS", text);
  }
};

/** The short text that `key` is sure to have. What this cannot work out meets the guard at run time. */
function foldKey(script: Script, key: AnyNode): string | undefined {
  // Locals can double a text with each line, so the work is bounded.
  let steps = 64;
  const join = (parts: readonly (AnyNode | null)[], separator: string | undefined): string | undefined => {
    if (parts.length > steps) return undefined;
    const texts = parts.map((part) => (part ? fold(part) : undefined));
    return separator === undefined || texts.includes(undefined) ? undefined : texts.join(separator);
  };
  const fold = (written: AnyNode): string | undefined => {
    if (--steps < 0) return undefined;
    const node = script.origin(written);
    if (node.type === "BinaryExpression") return node.operator === "+" ? join([node.left, node.right], "") : undefined;
    if (node.type === "ArrayExpression") return join(node.elements, ",");
    if (node.type === "TemplateElement") return node.value.cooked?.slice(0, 16);
    if (node.type === "TemplateLiteral") {
      const parts = [...node.quasis, ...node.expressions].sort((a, b) => a.start - b.start);
      return join(parts, "");
    }
    if (node.type !== "CallExpression") return staticText(node)?.slice(0, 16);
    const { callee, arguments: args } = node;
    if (script.globalName(callee) === "String") return join(args.slice(0, 1), "");
    if (callee.type !== "MemberExpression") return undefined;
    const owner = script.origin(callee.object);
    if (owner.type !== "ArrayExpression")
      return memberName(callee) === "concat" ? join([owner, ...args], "") : undefined;
    return memberName(callee) === "join" ? join(owner.elements, args[0] ? fold(args[0]) : ",") : undefined;
  };
  return fold(key);
}

export const noBuiltKeys: Rule = (script, report) => {
  for (const member of script.all("MemberExpression")) {
    if (!member.computed || memberName(member) !== undefined) continue;
    const { property } = member;
    const callee = property.type === "CallExpression" ? property.callee : undefined;
    const fromString = callee?.type === "MemberExpression" && script.globalName(callee.object) === "String";
    const name = foldKey(script, property) ?? "";
    let access;
    if (fromString && memberName(callee) === "fromCharCode") access = "Computed access with String.fromCharCode()";
    else if (PROTOTYPE_KEYS.includes(name)) access = `Computed access to "${name}"`;
    if (access) report(property, "CONSTRUCTOR_ACCESS", `${access} is not allowed (potential sandbox escape vector)`);
  }
};

export const noMetaProgramming: Rule = (script, report) => {
  for (const member of script.all("MemberExpression")) {
    const name = memberName(member) ?? "";
    if (META_METHODS.includes(name) && script.globalName(script.origin(member.object)) === "Object") {
      report(member, "NO_META_PROGRAMMING", `Use of Object.${name}() is not allowed`);
    }
  }
};
