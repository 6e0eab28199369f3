import type { Rule } from "./rule.js";

export const noDynamicCode: Rule = (script, report) => {
  for (const node of script.all("ImportExpression")) {
    report(node, "NO_EVAL", "Dynamic import() is not allowed (enables dynamic code loading)");
  }
  for (const node of script.all("WithStatement")) {
    report(node, "NO_EVAL", "Use of with statement is not allowed (manipulates scope)");
  }
};
