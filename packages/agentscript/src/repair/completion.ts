import type { AnyNode } from "acorn";
import type { Edits } from "../edits.js";
import { isLoop } from "../nodes.js";

/**
 * Makes `statement` leave its completion value, as `eval` defines it, in the variable `target`. Loops count only
 * when `throughLoops` is set.
 */
export function recordCompletion(statement: AnyNode, edits: Edits, target: string, throughLoops: boolean): void {
  const record = (node: AnyNode | null | undefined): void => {
    if (!node) return;
    if (node.type === "ExpressionStatement") {
      if (node.directive === "use strict") return;
      // The statement's own start, unlike the expression's, lies outside any parentheses.
      edits.wrap({ start: node.start, end: node.expression.end }, `${target} = (`, ")");
    } else if (node.type === "BlockStatement") node.body.forEach(record);
    else {
      let inner: AnyNode = node;
      // The reset goes outside the labels, which must stay on their loop.
      while (inner.type === "LabeledStatement") inner = inner.body;
      if (inner.type === "ExpressionStatement" || inner.type === "BlockStatement") record(inner);
      else if (recordBranches(inner)) edits.wrap(node, `{${target} = void 0; `, "}");
    }
  };

  /** True for the statements whose value is undefined unless one of their branches gives another. */
  const recordBranches = (node: AnyNode): boolean => {
    if (node.type === "IfStatement") [node.consequent, node.alternate].forEach(record);
    else if (node.type === "SwitchStatement") node.cases.flatMap(({ consequent }) => consequent).forEach(record);
    else if (node.type === "TryStatement") {
      record(node.block);
      record(node.handler?.body);
      if (node.handler) edits.wrap(node.handler.body, `{${target} = void 0; `, "}");
    } else if (node.type === "WithStatement") record(node.body);
    else if (!isLoop(node)) return false;
    else if (throughLoops) record(node.body);
    return true;
  };

  record(statement);
}
