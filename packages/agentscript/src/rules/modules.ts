import { NO_MODULES_HINT } from "../guards.js";
import { excerpt, type Rule } from "./rule.js";

export const noModules: Rule = (script, report, { callWrapper = true }) => {
  const exports = script.all("ExportNamedDeclaration", "ExportAllDeclaration", "ExportDefaultDeclaration");
  for (const node of [...script.all("ImportDeclaration", "ImportExpression"), ...exports]) {
    if ("source" in node && node.source) {
      report(node, "NO_IMPORT", `Cannot import ${excerpt(script, node.source)}. ${NO_MODULES_HINT}`);
    } else if (!callWrapper || script.parentOf(node) !== script.tree) {
      report(node, "NO_EXPORT", "export is not allowed here. Remove it, and return the script's value.");
    }
  }
  for (const node of script.all("MetaProperty")) {
    if (node.meta.name === "import") report(node, "NO_IMPORT", `import.meta does not exist. ${NO_MODULES_HINT}`);
  }
};
