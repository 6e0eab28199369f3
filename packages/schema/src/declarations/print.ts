import { pascalCase, propertyKey } from "./text.js";
import { childrenOf, isAtom, type Field, type Type, type TypeGraph } from "./type.js";

/** A repeated type that is shorter than this costs less written out than named. */
const MIN_NAMED_CHARS = 40;
const MAX_INLINE_DEPTH = 48;
const MAX_NAME_CHARS = 40;

/** A type's text, and the notes that still need a comment to stand in. */
export interface Printed {
  text: string;
  notes: string[];
  /** Whether it needs parentheses inside another operator. */
  compound?: boolean;
}

/** Hands out the type names of one tool. The tool's own name in each keeps it apart from other tools' and globals. */
export function typeNamer(toolName: string, taken: Set<string>): (name: string) => string {
  const prefix = pascalCase(toolName)
    .replace(/^(?=\d|$)/, "Tool")
    .slice(0, MAX_NAME_CHARS);
  const uses = new Map<string, number>();
  return (name) => {
    const base = `${prefix}_${pascalCase(name).slice(0, MAX_NAME_CHARS) || "Part"}`;
    let count = uses.get(base) ?? 0;
    let unique: string;
    do unique = ++count === 1 ? base : `${base}${count}`;
    while (taken.has(unique));
    uses.set(base, count);
    taken.add(unique);
    return unique;
  };
}

/** Prints a graph's root, and a `type` statement for each part that is recursive or repeated. */
export function printGraph(graph: TypeGraph, nameType: (name: string) => string): Printed & { aliases: string[] } {
  const uses = countUses(graph);
  const names = new Map<number, string>();

  function print(type: Type, depth: number): Printed {
    const printed = printBare(type, depth + 1);
    return { ...printed, notes: [...new Set([...(type.notes ?? []), ...printed.notes])] };
  }

  function printBare(type: Type, depth: number): Printed {
    switch (type.kind) {
      case "atom":
        return { text: type.text, notes: [] };
      case "reference":
        return printReference(type.id, depth);
      case "array": {
        const item = print(type.item, depth);
        return { text: `${operand(item)}[]`, notes: prefixed("each", item.notes) };
      }
      case "tuple": {
        const items = type.items.map((item, index) => {
          const printed = print(item, depth);
          return (index < type.required ? printed.text : `${operand(printed)}?`) + blockComment(printed.notes);
        });
        const rest = type.rest && print({ kind: "array", item: type.rest }, depth);
        if (rest) items.push(`...${rest.text}${blockComment(rest.notes)}`);
        return { text: `[${items.join(", ")}]`, notes: [] };
      }
      case "object":
        return printObject(type.fields, type.rest, depth);
      default: {
        const members = type.members.map((member) => print(member, depth));
        // With one member besides null, there is no doubt which one the notes are about.
        const lifts = type.kind === "intersection" || members.filter(({ text }) => text !== "null").length === 1;
        const texts = members.map((member) => {
          return (type.kind === "union" ? member.text : operand(member)) + (lifts ? "" : blockComment(member.notes));
        });
        // The spaces around a bar cost a token for each value of an enum.
        const bar = texts.length > 2 && texts.every((text) => text.startsWith('"')) ? "|" : " | ";
        return {
          text: [...new Set(texts)].join(type.kind === "union" ? bar : " & "),
          notes: lifts ? members.flatMap((member) => member.notes) : [],
          compound: true,
        };
      }
    }
  }

  function printReference(id: number, depth: number): Printed {
    const definition = graph.definitions[id];
    if (!definition) return { text: "unknown", notes: [] };
    if (!names.has(id)) {
      // Every cycle is entered somewhere, and that definition has two uses, so writing out the others ends.
      if (uses.get(id) === 1 && depth < MAX_INLINE_DEPTH) return print(definition.type, depth);
      const flat = isFlat(definition.type) ? print(definition.type, depth) : undefined;
      if (flat && flat.text.length + flat.notes.join().length < MIN_NAMED_CHARS) return flat;
    }
    const name = names.get(id) ?? nameType(definition.name);
    names.set(id, name);
    return { text: name, notes: [] };
  }

  function printObject(fields: Field[], rest: Type | undefined, depth: number): Printed {
    const member = (key: string, type: Type): Printed => {
      const { text, notes } = print(type, depth);
      return { text: `${key}: ${text}`, notes };
    };
    const members = fields.map((field) => member(propertyKey(field.name) + (field.required ? "" : "?"), field.type));
    if (!rest) return { text: braces(members), notes: [] };
    const index = member("[key: string]", rest);
    if (fields.length === 0 || isAtom(rest, "unknown")) return { text: braces([...members, index]), notes: [] };
    // An index signature must cover the fields beside it, so a narrower one stands apart.
    return { text: `${braces(members)} & ${braces([index])}`, notes: [], compound: true };
  }

  const root = print(graph.root, 0);
  const aliases: string[] = [];
  for (const [id, name] of names) {
    const definition = graph.definitions[id];
    if (definition) aliases.push(alias(name, print(definition.type, 0)));
  }
  return { ...root, aliases };
}

export function alias(name: string, { text, notes }: Printed): string {
  return commented(`type ${name} = ${text}`, notes);
}

/** Puts notes at the end of the first line, which in a type of several lines ends with its opening brace. */
export function commented(text: string, notes: string[]): string {
  if (notes.length === 0) return text;
  const end = text.includes("\n") ? text.indexOf("\n") : text.length;
  return `${text.slice(0, end)} // ${sentence(notes)}${text.slice(end)}`;
}

export function prefixed(label: string, notes: string[]): string[] {
  return notes.length === 0 ? [] : [`${label}: ${sentence(notes)}`];
}

function sentence(notes: string[]): string {
  return notes
    .map((note, index) => (index === notes.length - 1 || /[.!?。]$/.test(note) ? note : `${note};`))
    .join(" ");
}

function blockComment(notes: string[]): string {
  return notes.length === 0 ? "" : ` /* ${sentence(notes)} */`;
}

function operand({ text, compound }: Printed): string {
  return compound ? `(${text})` : text;
}

function braces(members: Printed[]): string {
  const lines = members.map(({ text, notes }) => commented(text, notes));
  if (members.every(({ text, notes }) => notes.length === 0 && !text.includes("\n"))) return `{ ${lines.join("; ")} }`;
  return `{\n ${lines.join("\n").replaceAll("\n", "\n ")}\n}`;
}

function isFlat(type: Type): boolean {
  return type.kind !== "reference" && childrenOf(type).every(isFlat);
}

function countUses({ root, definitions }: TypeGraph): Map<number, number> {
  const uses = new Map<number, number>();
  const queue = [root];
  for (const type of queue) {
    for (const child of childrenOf(type)) queue.push(child);
    if (type.kind !== "reference") continue;
    const definition = definitions[type.id];
    if (definition && !uses.has(type.id)) queue.push(definition.type);
    uses.set(type.id, (uses.get(type.id) ?? 0) + 1);
  }
  return uses;
}
