import type { Statement } from "acorn";
import { GUARD, MAX_LOOP_ITERATIONS } from "../guards.js";
import { BLOCKED_KEYS } from "../names.js";
import type { Script } from "../script.js";
import { print, verbatim } from "./print.js";

/** Each loop declares its own, in a block around it, so an inner loop's shadows the outer's. */
const COUNTER = "__ag_iterations";

/** A block that takes the place, and so the line, of a statement. */
function block({ start, end }: Statement, body: Statement[]): Statement {
  return { type: "BlockStatement", body, start, end };
}

function countIterations(script: Script): void {
  for (const loop of script.all("ForOfStatement", "ForStatement")) {
    const check = verbatim(`if (++${COUNTER} > ${MAX_LOOP_ITERATIONS}) ${GUARD.loopLimit}();`);
    loop.body = block(loop.body, [check, loop.body]);
    // A label must stay on its loop for `continue` to find it.
    let outermost: Statement = loop;
    for (let up = script.parentOf(loop); up?.type === "LabeledStatement"; up = script.parentOf(up)) outermost = up;
    Object.assign(outermost, block(outermost, [verbatim(`let ${COUNTER} = 0;`), { ...outermost }]));
  }
}

function guardKeys(script: Script): void {
  for (const member of script.all("MemberExpression")) {
    const key = member.property;
    if (!member.computed || key.type === "PrivateIdentifier") continue;
    if (key.type === "Literal" && !BLOCKED_KEYS.includes(String(key.value))) continue;
    const { start, end } = key;
    const callee = { type: "Identifier", name: GUARD.key, start, end } as const;
    member.property = { type: "CallExpression", callee, arguments: [key], optional: false, start, end };
  }
}

function returnFinalExpression({ tree }: Script): void {
  const last = tree.body.findLast(({ type }) => type !== "EmptyStatement");
  if (last?.type === "ExpressionStatement") Object.assign(last, { type: "ReturnStatement", argument: last.expression });
}

/** Shadows `Object` for the script alone: the realm's own stays whole for the code that runs it. */
function narrowObject({ tree, free }: Script): void {
  if (!free.some(({ identifier }) => identifier.name === "Object")) return;
  const afterDirectives = tree.body.findIndex((node) => node.type !== "ExpressionStatement" || !node.directive);
  tree.body.splice(afterDirectives, 0, verbatim(`let Object = ${GUARD.object};`));
}

/** Turns a valid `agentscript` script into the code that runs. It changes the script's tree. */
export function rewrite(script: Script): string {
  guardKeys(script);
  countIterations(script);
  returnFinalExpression(script);
  narrowObject(script);
  return print(script);
}
