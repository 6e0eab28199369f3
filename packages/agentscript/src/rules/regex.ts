import type { AnyNode } from "acorn";
import { memberName } from "../nodes.js";
import type { Rule } from "./rule.js";

const METHODS = new Set(["match", "matchAll", "search", "replace", "replaceAll", "split", "test", "exec"]);

const isRegex = (node: AnyNode | undefined): boolean => node?.type === "Literal" && node.regex !== undefined;

export const noRegex: Rule = (script, report) => {
  for (const node of script.all("Literal")) {
    if (!node.regex) continue;
    const shown = `/${node.regex.pattern.slice(0, 50)}/${node.regex.flags}`;
    report(node, "NO_REGEX_LITERAL", `Regex literals are not allowed in this security mode: ${shown}`);
  }
  for (const { callee, arguments: args } of script.all("CallExpression")) {
    const method = memberName(callee) ?? "";
    if (callee.type === "MemberExpression" && METHODS.has(method) && (isRegex(callee.object) || isRegex(args[0]))) {
      report(callee.property, "NO_REGEX_METHOD", `Use of .${method}() with regex is not allowed (ReDoS risk)`);
    }
  }
};
