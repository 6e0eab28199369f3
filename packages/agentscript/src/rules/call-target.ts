import type { AnyNode } from "acorn";
import { staticText } from "../nodes.js";
import type { Rule } from "./rule.js";

const KINDS: Partial<Record<AnyNode["type"], string>> = {
  Identifier: "a variable",
  TemplateLiteral: "a template with ${}",
  BinaryExpression: "a concatenation",
  MemberExpression: "a property",
  CallExpression: "a call",
  ConditionalExpression: "a conditional",
  SpreadElement: "a spread",
  Literal: "a literal that is not a string",
};

export const staticCallTarget: Rule = (script, report) => {
  for (const call of script.all("CallExpression")) {
    if (script.globalName(call.callee) !== "callTool") continue;
    const [target] = call.arguments;
    if (!target) {
      report(call, "MISSING_CALL_TARGET", 'Function "__safe_callTool" requires a target argument at position 1');
    } else if (staticText(target) === undefined) {
      report(
        target,
        "DYNAMIC_CALL_TARGET",
        `Function "__safe_callTool" requires argument 1 to be a static string literal. Found ${KINDS[target.type] ?? "an expression"}.`,
      );
    }
  }
};
