import type { AnyNode } from "acorn";
import { type Loop, LOOP_KINDS } from "../nodes.js";
import type { Script } from "../script.js";
import type { Rule } from "./rule.js";

const openEndedLoops = (script: Script): readonly Loop[] =>
  script.all("WhileStatement", "DoWhileStatement", "ForInStatement");

export const onlyForOfLoops: Rule = (script, report, { allowLoops }) => {
  if (allowLoops) return;
  for (const loop of [...script.all("ForStatement"), ...openEndedLoops(script)]) {
    const text = `Only for-of loops are allowed (vm.allowLoops is false) (${LOOP_KINDS[loop.type]} loop)`;
    report(loop, "FORBIDDEN_LOOP", text);
  }
};

export const noOpenEndedLoops: Rule = (script, report) => {
  for (const loop of openEndedLoops(script)) {
    report(loop, "FORBIDDEN_LOOP", `Loop constructs are not allowed (${LOOP_KINDS[loop.type]} loop)`);
  }
};

/** Undefined when it depends on the run. */
function truthiness(script: Script, node: AnyNode): boolean | undefined {
  if (node.type === "Literal") return Boolean(node.value);
  if (node.type === "ArrayExpression" || node.type === "ObjectExpression") return true;
  if (script.globalName(node) === "Infinity") return true;
  if (node.type !== "UnaryExpression" || node.operator !== "!") return undefined;
  const operand = truthiness(script, node.argument);
  return operand === undefined ? undefined : !operand;
}

export const noInfiniteLoops: Rule = (script, report) => {
  for (const loop of script.all("ForStatement", "WhileStatement", "DoWhileStatement")) {
    if (loop.test && !truthiness(script, loop.test)) continue;
    const fault = loop.test ? "test condition is always truthy" : "missing test condition";
    report(loop, "INFINITE_LOOP", `Infinite loop detected: ${LOOP_KINDS[loop.type]} loop with ${fault}`);
  }
};
