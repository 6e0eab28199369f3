import type { AnyNode } from "acorn";
import type { CompileOptions } from "../contract.js";
import { offersNamespace } from "../mentions.js";
import { isFunction } from "../nodes.js";
import type { Script } from "../script.js";

const NUMBERS = new Set(["Infinity", "NaN", "undefined"]);

/** Whether comparing the value makes no sense, because it is a function, a class or a bare `new X`. */
function isCallable(script: Script, node: AnyNode, options: CompileOptions): boolean {
  if (node.type === "AwaitExpression") return isCallable(script, node.argument, options);
  if (node.type === "NewExpression") return node.end === node.callee.end;
  if (node.type === "MemberExpression") return offersNamespace(options, script.globalName(node.object) ?? "");
  const isDeclared = script.variableOf(node)?.defs.some(({ type }) => type === "ClassName" || type === "FunctionName");
  return isDeclared || script.globalName(node) === "callTool" || isFunction(script.origin(node));
}

/**
 * Whether a text that parses as JavaScript holds a generic call. `callTool<Ticket>("x", {})` parses as two
 * comparisons, but so does `a < b > (c)`. They are told apart by an operand that no working script would compare.
 */
export function hasTypeArguments(script: Script, options: CompileOptions): boolean {
  const binaries = script.all("BinaryExpression");
  let lastCloser = -1;
  for (const { operator, left, right } of binaries) {
    const closes = operator === ">" || operator === ">>" || operator === ">>>";
    if (closes && />\s*\(/.test(script.text.slice(left.end, right.start + 1)))
      lastCloser = Math.max(lastCloser, left.end);
  }
  if (lastCloser < 0) return false;

  const assigned = new Set(script.free.filter((use) => use.isWrite()).map(({ identifier }) => identifier.name));
  const isType = (node: AnyNode): boolean => {
    if (node.type === "ObjectExpression" || node.type === "ArrayExpression") return true;
    // `Array<T>>(x)` reads as a shift, and `Ticket["id"]` as a member.
    if (node.type === "BinaryExpression") return node.operator.startsWith(">>") && isType(node.left);
    if (node.type === "MemberExpression") return node.computed && isType(node.object);
    const name = script.globalName(node);
    return name === undefined ? isCallable(script, node, options) : !NUMBERS.has(name) && !assigned.has(name);
  };
  return binaries.some((node) => {
    const { operator, left, right } = node;
    if (operator !== "<" || right.start >= lastCloser) return false;
    // `<"a">` and `<null | string>`: a literal counts only when the comparison's own result is compared or or-ed.
    const parent = script.parentOf(node);
    const chained = parent?.type === "BinaryExpression" && (parent.operator === ">" || parent.operator === "|");
    const isLiteralType = right.type === "Literal" && (right.value === null || typeof right.value === "string");
    return (chained && isLiteralType) || isCallable(script, left, options) || isType(right);
  });
}
