/** A TypeScript type, with the phrases of its comment. It is a tree: sharing and recursion go through `reference`. */
export type Type = { notes?: string[] } & (
  | { kind: "atom"; text: string }
  | { kind: "array"; item: Type }
  | { kind: "tuple"; items: Type[]; required: number; rest?: Type }
  | { kind: "object"; fields: Field[]; rest?: Type }
  | { kind: "union" | "intersection"; members: Type[] }
  | { kind: "reference"; id: number }
);

export interface Field {
  name: string;
  type: Type;
  required: boolean;
}

/** A type that may be used in several places. A printer either names it or writes it out. */
export interface Definition {
  name: string;
  type: Type;
}

/** A schema as types. A reference's `id` is an index into `definitions`. */
export interface TypeGraph {
  root: Type;
  definitions: Definition[];
}

export const UNKNOWN: Type = atom("unknown");
export const NEVER: Type = atom("never");

export function atom(text: string): Type {
  return { kind: "atom", text };
}

export function isAtom(type: Type, text: string): boolean {
  return type.kind === "atom" && type.text === text;
}

export function withNotes(type: Type, notes: string[]): Type {
  return notes.length === 0 ? type : { ...type, notes: [...new Set([...notes, ...(type.notes ?? [])])] };
}

/** Joins types, without repeats and without members that change nothing. */
export function combine(kind: "union" | "intersection", types: Type[]): Type {
  const neutral = kind === "union" ? "never" : "unknown";
  const flat = types.flatMap((type) => (type.kind === kind && !type.notes ? type.members : [type]));
  const telling = flat.filter((type) => !isAtom(type, neutral));
  const members = [...new Map(telling.map((type) => [JSON.stringify(type), type])).values()];
  const joined = members.length > 1 ? { kind, members } : (members[0] ?? atom(neutral));
  const looseNotes = kind === "union" ? [] : flat.flatMap((type) => (isAtom(type, neutral) && type.notes) || []);
  return withNotes(joined, looseNotes);
}

export function childrenOf(type: Type): Type[] {
  switch (type.kind) {
    case "array":
      return [type.item];
    case "tuple":
      return [...type.items, ...(type.rest ? [type.rest] : [])];
    case "object":
      return [...type.fields.map((field) => field.type), ...(type.rest ? [type.rest] : [])];
    case "union":
    case "intersection":
      return type.members;
    default:
      return [];
  }
}
