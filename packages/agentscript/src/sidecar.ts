import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type { AnyNode } from "acorn";
import type { CompileOptions, Program } from "./contract.js";
import { Edits } from "./edits.js";
import { GUARD } from "./guards.js";
import { staticText } from "./nodes.js";
import type { Script } from "./script.js";

type SidecarOptions = NonNullable<CompileOptions["sidecar"]>;

/** Made from the text, so that compiling is repeatable and equal literals share a handle. */
function handleFor(text: string): string {
  // JSON keeps apart texts that differ only in a lone surrogate, which UTF-8 would not.
  const hex = bytesToHex(sha256(utf8ToBytes(JSON.stringify(text))));
  return `__REF_${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(12, 15)}-8${hex.slice(15, 18)}-${hex.slice(18, 30)}__`;
}

/** False for a literal that names something: a key, a tool, a directive, or a tag's strings. */
function isData(script: Script, node: AnyNode): boolean {
  const parent = script.parentOf(node);
  switch (parent?.type) {
    case "ExpressionStatement":
      return parent.directive === undefined;
    case "MemberExpression":
      return parent.property !== node;
    case "Property":
    case "PropertyDefinition":
    case "MethodDefinition":
      return parent.key !== node;
    case "CallExpression":
      return parent.arguments[0] !== node || !["callTool", "getTool"].includes(script.globalName(parent.callee) ?? "");
    default:
      return parent?.type !== "TaggedTemplateExpression";
  }
}

/** The text of `a` or `a.b.c`, which can be read once more without running anything. */
function plainPath(node: AnyNode): string | undefined {
  if (node.type === "Identifier") return node.name;
  if (node.type !== "MemberExpression" || node.computed || node.property.type !== "Identifier") return undefined;
  const owner = plainPath(node.object);
  return owner && `${owner}.${node.property.name}`;
}

/** A tool's result can be a handle too, so operands are checked as the script runs. */
function guardJoins(script: Script, edits: Edits): void {
  const guard = (operand: AnyNode): void => {
    // An operator's result is never a bare handle: a sum's own operands are checked.
    if (!/^(?:Binary|Unary|Update)Expression$/.test(operand.type)) edits.wrap(operand, ` ${GUARD.part}((`, "))");
  };
  for (const node of script.all("BinaryExpression")) if (node.operator === "+") [node.left, node.right].forEach(guard);
  for (const node of script.all("TemplateLiteral")) {
    if (script.parentOf(node)?.type !== "TaggedTemplateExpression") node.expressions.forEach(guard);
  }
  for (const node of script.all("AssignmentExpression")) {
    if (node.operator !== "+=") continue;
    const path = plainPath(node.left);
    if (path) edits.wrap(node.right, ` ${GUARD.part}((${GUARD.part}(${path}), `, "))");
    else {
      guard(node.right);
      edits.wrap(node, ` ${GUARD.joined}(`, ")");
    }
  }
}

/** Swaps large string literals for handles and, unless composites are allowed, makes joining a handle an error. */
export function applySidecar(script: Script, options: SidecarOptions): Pick<Program, "code" | "references"> {
  const edits = new Edits(script.text);
  const references = new Map<string, string>();
  for (const node of script.all("Literal", "TemplateLiteral")) {
    const text = staticText(node);
    // A character is at most three bytes, which spares encoding the short ones.
    if (text === undefined || text.length * 3 < options.extractionThreshold) continue;
    if (utf8ToBytes(text).length < options.extractionThreshold || !isData(script, node)) continue;
    const handle = handleFor(text);
    references.set(handle, text);
    // The line breaks stay inside the literal, as continuations, where they cannot end a statement.
    const continuations = "\\\n".repeat(script.lineAt(node.end) - script.lineAt(node.start));
    edits.replace(node.start, node.end, `"${handle}${continuations}"`);
  }
  if (!options.allowComposites) guardJoins(script, edits);
  return { code: edits.apply(), references: [...references] };
}
