import { memberName } from "../nodes.js";
import type { Rule } from "./rule.js";

export const noJsonCallbacks: Rule = (script, report) => {
  for (const { callee, arguments: args } of script.all("CallExpression")) {
    if (callee.type !== "MemberExpression" || !args[1]) continue;
    const method = memberName(callee);
    if (method !== "parse" && method !== "stringify") continue;
    if (script.globalName(script.origin(callee.object)) !== "JSON") continue;
    const second = script.origin(args[1]);
    if (second.type === "Literal" || second.type === "ArrayExpression") continue;
    if (script.globalName(second) === "undefined") continue;
    const text = `JSON.${method}() with callback function is not allowed (property enumeration risk)`;
    report(args[1], "JSON_CALLBACK_NOT_ALLOWED", text);
  }
};
