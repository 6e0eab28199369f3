import { getNodeValue, parseTree, type Node } from "jsonc-parser";

/** The value of a JSON text that has been read as `value`, with each integer that this rounded as a string of its digits. */
export function withExactIntegers(text: string, value: unknown): unknown {
  const root = /\d{16}/.test(text) ? parseTree(text, [], { allowTrailingComma: true }) : undefined;
  if (!root) return value;
  const quote = (node: Node): void => {
    const written = node.type === "number" ? text.slice(node.offset, node.offset + node.length) : "";
    if (/^-?\d{16,}$/.test(written) && String(node.value) !== written) Object.assign(node, { value: written });
    node.children?.forEach(quote);
  };
  quote(root);
  // The library's objects have no prototype.
  return JSON.parse(JSON.stringify(getNodeValue(root)));
}
