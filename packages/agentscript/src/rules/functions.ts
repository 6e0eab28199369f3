import { keyName } from "../nodes.js";
import { excerpt, type Rule } from "./rule.js";

export const onlyArrowFunctions: Rule = (script, report) => {
  for (const node of script.all("FunctionDeclaration")) {
    const name = node.id?.name;
    report(
      node,
      "NO_USER_FUNCTION_DECLARATION",
      `Function declarations are not allowed in AgentScript v1. Function "${name}" is not permitted. Use an arrow function: const ${name} = (...) => { ... }.`,
    );
  }
  for (const node of script.all("FunctionExpression")) {
    report(
      node,
      "NO_USER_FUNCTION_EXPRESSION",
      "Function expressions are not allowed in AgentScript v1. Use an arrow function: (...) => { ... }.",
    );
  }
  for (const node of script.all("MethodDefinition")) {
    report(
      node,
      "NO_USER_METHOD_DEFINITION",
      `Method definitions are not allowed in AgentScript v1. Method "${keyName(node) ?? excerpt(script, node.key)}" is not permitted.`,
    );
  }
  for (const node of script.all("Property")) {
    if (!node.method) continue;
    const name = keyName(node) ?? excerpt(script, node.key);
    report(
      node,
      "NO_USER_METHOD_SHORTHAND",
      `Method shorthand syntax is not allowed in AgentScript v1. Property "${name}" uses method syntax. Use an arrow function: { ${name}: (...) => { ... } }.`,
    );
  }
};
