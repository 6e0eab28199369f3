import { type AnyNode, type Identifier, tokenizer } from "acorn";
import type { Edits } from "../edits.js";
import { keyName, memberName } from "../nodes.js";
import type { Script } from "../script.js";

/** Something that the script exports, and the name by which the end of the script can reach it. */
export interface Exported {
  readonly name: string;
  /** A declaration, an expression, or an identifier that refers to one. */
  readonly value: AnyNode;
  /** The name that it is exported under, such as `default`. */
  readonly key: string | undefined;
}

export interface Exports {
  readonly exported: readonly Exported[];
  /** The top-level statements that export. */
  readonly statements: ReadonlySet<AnyNode>;
}

/** The key of a CommonJS export: `default` for `module.exports` itself. */
function commonJsKey(script: Script, target: AnyNode): string | undefined {
  const isModuleExports = (node: AnyNode): boolean =>
    node.type === "MemberExpression" && script.globalName(node.object) === "module" && memberName(node) === "exports";
  if (isModuleExports(target)) return "default";
  if (target.type !== "MemberExpression") return undefined;
  const isExport = isModuleExports(target.object) || script.globalName(target.object) === "exports";
  return isExport ? memberName(target) : undefined;
}

/** Turns each export, ES or CommonJS, into a plain declaration, and lists what was exported. */
export function removeExports(script: Script, edits: Edits, prefix: string): Exports {
  const exported: Exported[] = [];
  const statements = new Set<AnyNode>();
  const local = (value: Identifier, key: string | undefined): number => exported.push({ name: value.name, value, key });
  const hold = (value: AnyNode, key: string | undefined): string => {
    const name = `${prefix}export${exported.length}`;
    exported.push({ name: value.type === "Identifier" ? value.name : name, value, key });
    return `var ${name}`;
  };

  for (const node of script.tree.body) {
    if (node.type === "ExportNamedDeclaration") {
      const { declaration } = node;
      edits.replace(node.start, declaration?.start ?? node.end, ";");
      const declared = declaration?.type === "VariableDeclaration" ? declaration.declarations : [declaration];
      for (const each of declared) if (each?.id.type === "Identifier") local(each.id, each.id.name);
      for (const { local: name, exported: key } of node.specifiers) {
        if (name.type === "Identifier") local(name, keyName({ key, computed: false }));
      }
    } else if (node.type === "ExportDefaultDeclaration") {
      const { declaration } = node;
      if ((declaration.type === "FunctionDeclaration" || declaration.type === "ClassDeclaration") && declaration.id) {
        edits.replace(node.start, declaration.start, ";");
        local(declaration.id, "default");
      } else {
        // The declaration's own start would lie inside any parentheses around it.
        const [, keyword] = tokenizer(script.text.slice(node.start, declaration.start), { ecmaVersion: "latest" });
        edits.replace(node.start, node.start + (keyword?.end ?? 0), `;${hold(declaration, "default")} =`);
        edits.wrap(node, "", ";");
      }
    } else if (node.type === "ExpressionStatement" && node.expression.type === "AssignmentExpression") {
      const { left, right, operator } = node.expression;
      const key = operator === "=" && left.start === node.start ? commonJsKey(script, left) : undefined;
      if (key === undefined) continue;
      edits.replace(left.start, left.end, hold(right, right.type === "ObjectExpression" ? undefined : key));
      for (const property of right.type === "ObjectExpression" ? right.properties : []) {
        if (property.type === "Property" && property.value.type === "Identifier")
          local(property.value, keyName(property));
      }
    } else continue;
    statements.add(node);
  }
  return { exported, statements };
}
