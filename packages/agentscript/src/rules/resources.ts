import type { AnyNode } from "acorn";
import { memberName } from "../nodes.js";
import type { Script } from "../script.js";
import type { Rule } from "./rule.js";

const MAX_ARRAY_SIZE = 1_000_000;
const MAX_FILL_SIZE = 100_000;
const MAX_REPEAT_COUNT = 100_000;
const MAX_BIGINT_EXPONENT = 10_000n;

const numberIn = (node: AnyNode | undefined): number =>
  node?.type === "Literal" && typeof node.value === "number" ? node.value : 0;

/** `n`, for a literal `Array(n)` or `new Array(n)`. */
function arraySize(script: Script, node: AnyNode): number {
  if (node.type !== "CallExpression" && node.type !== "NewExpression") return 0;
  return script.globalName(node.callee) === "Array" && node.arguments.length === 1 ? numberIn(node.arguments[0]) : 0;
}

/** Catches only sizes that are written out. The sandbox's memory cap catches the rest. */
export const noHugeValues: Rule = (script, report) => {
  const refuse = (node: AnyNode, text: string): void =>
    report(node, "RESOURCE_EXHAUSTION", `${text} Build a smaller value, or leave the work to a tool.`);
  for (const call of script.all("CallExpression", "NewExpression")) {
    const size = arraySize(script, call);
    if (size > MAX_ARRAY_SIZE) refuse(call, `Array size ${size} exceeds maximum allowed (${MAX_ARRAY_SIZE}).`);
    if (call.callee.type !== "MemberExpression") continue;
    const method = memberName(call.callee);
    const filled = method === "fill" ? arraySize(script, call.callee.object) : 0;
    if (filled > MAX_FILL_SIZE) refuse(call, `Array.fill with ${filled} elements exceeds maximum (${MAX_FILL_SIZE}).`);
    const count = method === "repeat" ? numberIn(call.arguments[0]) : 0;
    if (count > MAX_REPEAT_COUNT) {
      refuse(call, `String repeat count ${count} exceeds maximum allowed (${MAX_REPEAT_COUNT}).`);
    }
  }
  for (const node of script.all("BinaryExpression", "AssignmentExpression")) {
    const exponent = node.operator.startsWith("**") && node.right.type === "Literal" ? node.right.value : undefined;
    if (typeof exponent === "bigint" && exponent > MAX_BIGINT_EXPONENT) {
      refuse(node, `BigInt exponent ${exponent} exceeds maximum allowed (${MAX_BIGINT_EXPONENT}).`);
    }
  }
};
