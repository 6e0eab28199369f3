import { BLOCKED_KEYS } from "../names.js";
import { keyName } from "../nodes.js";
import { excerpt, type Rule } from "./rule.js";

export const safeDestructuring: Rule = (script, report) => {
  for (const property of script.all("ObjectPattern").flatMap(({ properties }) => properties)) {
    if (property.type === "RestElement") continue;
    const name = keyName(property) ?? "";
    if (property.computed) {
      const key = excerpt(script, property.key);
      report(
        property,
        "NO_COMPUTED_DESTRUCTURING",
        `Computed property names in destructuring are not allowed: { [${key}]: ... }. Read it as object[${key}] instead.`,
      );
    } else if (BLOCKED_KEYS.includes(name)) {
      report(
        property,
        "NO_DANGEROUS_DESTRUCTURING",
        `Destructuring the '${name}' property is not allowed: { ${name}: ... }. Scripts work with plain data only.`,
      );
    }
  }
};
