import type { AnyNode } from "acorn";
import type { NodeOf } from "./script.js";

export const LOOP_KINDS = {
  ForStatement: "for",
  WhileStatement: "while",
  DoWhileStatement: "do-while",
  ForInStatement: "for-in",
  ForOfStatement: "for-of",
} as const;

export type Loop = NodeOf<keyof typeof LOOP_KINDS>;
export type FunctionNode = NodeOf<"FunctionDeclaration" | "FunctionExpression" | "ArrowFunctionExpression">;

export function isLoop(node: AnyNode): node is Loop {
  return node.type in LOOP_KINDS;
}

export function isFunction(node: AnyNode): node is FunctionNode {
  return (
    node.type === "ArrowFunctionExpression" || node.type === "FunctionExpression" || node.type === "FunctionDeclaration"
  );
}

/** The text of a string literal, or of a template without `${}`. */
export function staticText(node: AnyNode | undefined): string | undefined {
  if (node?.type === "Literal") return typeof node.value === "string" ? node.value : undefined;
  if (node?.type !== "TemplateLiteral" || node.expressions.length > 0) return undefined;
  return node.quasis[0]?.value.cooked ?? undefined;
}

function nameOf(key: AnyNode, computed: boolean): string | undefined {
  return !computed && key.type === "Identifier" ? key.name : staticText(key);
}

/** `b`, for `a.b` and `a["b"]`. */
export function memberName(node: AnyNode): string | undefined {
  return node.type === "MemberExpression" ? nameOf(node.property, node.computed) : undefined;
}

/** `a`, for `{ a: 1 }`, `{ "a": 1 }` and `{ ["a"]: 1 }`. */
export function keyName(node: { readonly key: AnyNode; readonly computed: boolean }): string | undefined {
  return nameOf(node.key, node.computed);
}
