import { memberName } from "../nodes.js";
import type { Rule } from "./rule.js";

const HINT = "Names that begin with __ag_ or __safe_ belong to the runtime: choose another.";

const reservedPrefix = (name: string): string | undefined => /^__(?:ag|safe)_/.exec(name)?.[0];

export const noReservedPrefix: Rule = (script, report) => {
  for (const { name, identifiers } of script.variables) {
    const prefix = reservedPrefix(name);
    if (!prefix) continue;
    for (const identifier of identifiers) {
      report(identifier, "RESERVED_PREFIX", `Identifier "${name}" uses reserved prefix "${prefix}". ${HINT}`);
    }
  }
  for (const reference of script.free) {
    const { name } = reference.identifier;
    if (!reference.isWrite() || !reservedPrefix(name)) continue;
    const text = `Cannot assign to reserved identifier "${name}". ${HINT}`;
    report(reference.identifier, "RESERVED_PREFIX_ASSIGNMENT", text);
  }
  for (const node of script.all("AssignmentExpression", "UpdateExpression")) {
    const name = memberName(node.type === "UpdateExpression" ? node.argument : node.left) ?? "";
    if (!reservedPrefix(name)) continue;
    report(node, "RESERVED_PREFIX_MEMBER_ASSIGNMENT", `Cannot assign to property "${name}". ${HINT}`);
  }
};
