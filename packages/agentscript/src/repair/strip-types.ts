import type { transform } from "sucrase";
import type { StripTypes } from "./read.js";

/** Takes sucrase as an argument so that a server, which never strips on its own thread, need not load it. */
export function stripperFor(sucrase: { transform: typeof transform }): StripTypes {
  // Imports are kept so that they are refused, rather than vanishing with the names that they bring.
  const options = { disableESTransforms: true, keepUnusedImports: true };
  const strip: StripTypes = (text) => sucrase.transform(text, { transforms: ["typescript"], ...options }).code;
  return (text) => {
    try {
      const code = strip(text);
      refuseNamespaceWithValues(text, code, strip);
      return code;
    } catch (error) {
      if (error instanceof RangeError || (error instanceof Error && "pos" in error)) throw error;
      // Some broken texts trip sucrase's own assertions, which have no place. The parser will name one.
      return text;
    }
  };
}

const NAMESPACE = /(?<!\bdeclare\s+)\b(?:export\s+)?(?:namespace|module)[ \t]+([\w$.]+)\s*\{/g;
const MAX_NAMESPACES = 20;

/** Sucrase drops a namespace whole. One holds more than types if, as a plain block, it would leave code behind. */
function refuseNamespaceWithValues(text: string, code: string, strip: StripTypes): void {
  const sizeOf = (source: string): number => source.replace(/[\s{};]/g, "").length;
  for (const { 0: header, 1: name, index: pos } of [...text.matchAll(NAMESPACE)].slice(0, MAX_NAMESPACES)) {
    let asBlock;
    try {
      asBlock = strip(`${text.slice(0, pos)}{${text.slice(pos + header.length)}`);
    } catch {
      continue; // It was no statement.
    }
    if (sizeOf(asBlock) <= sizeOf(code)) continue;
    const message = `A TypeScript namespace can hold only types here. Write an object: const ${name} = { ... }`;
    throw Object.assign(new SyntaxError(message), { pos });
  }
}
