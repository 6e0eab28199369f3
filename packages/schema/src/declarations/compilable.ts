import { childrenOf, UNKNOWN, type Type, type TypeGraph } from "./type.js";

const MAX_ALIAS_DEPTH = 64;
/** The compiler multiplies out an intersection of unions, and gives up at 100,000 members. */
const MAX_PRODUCT = 1_000;

type Sized = [type: Type, alternatives: number];

/**
 * Removes what JSON Schema allows and TypeScript refuses: an alias that reaches itself without passing through an
 * object or an array, and an intersection with too many combinations. Types only get wider.
 */
export function makeCompilable(graph: TypeGraph): TypeGraph {
  const alternatives = new Map<number, number | "open">();
  const nested: Type[] = [graph.root];

  function mendReference(type: Type & { kind: "reference" }, depth: number): Sized {
    const known = alternatives.get(type.id);
    if (typeof known === "number") return [type, known];
    const definition = graph.definitions[type.id];
    if (known === "open" || !definition || depth > MAX_ALIAS_DEPTH) return [UNKNOWN, 1];
    alternatives.set(type.id, "open");
    const [mended, count] = mend(definition.type, depth + 1);
    definition.type = mended;
    alternatives.set(type.id, count);
    return [type, count];
  }

  function mend(type: Type, depth: number): Sized {
    if (type.kind === "reference") return mendReference(type, depth);
    if (type.kind !== "union" && type.kind !== "intersection") {
      for (const child of childrenOf(type)) nested.push(child);
      return [type, type.kind === "atom" && type.text === "boolean" ? 2 : 1];
    }
    let total = type.kind === "union" ? 0 : 1;
    type.members = type.members.flatMap((member) => {
      const [mended, count] = mend(member, depth + 1);
      if (type.kind === "intersection" && total > 1 && count > 1 && total * count > MAX_PRODUCT) return [];
      total = type.kind === "union" ? total + count : total * count;
      return [mended];
    });
    return [type, total];
  }

  // No alias is open when a nested type's turn comes, so it is mended in place and never replaced.
  for (const type of nested) mend(type, 0);
  return graph;
}
