import type { Fields } from "../fields.js";
import { runsOf } from "../words/split.js";

/** A sentence model averages over its input, so text past the opening blurs what a tool is for. */
const MAX_DESCRIPTION_LENGTH = 400;
const MAX_LENGTH = 600;

/** The text that stands for a document before an embedding model. */
export function textOf({ name, description, group, tags, examples, parameters }: Fields): string {
  const parts = [
    `${name.map(spaced).join(" ")}:`,
    description.join(" ").slice(0, MAX_DESCRIPTION_LENGTH),
    group.map((app) => `(${spaced(app)})`).join(" "),
    [...new Set([...tags, ...parameters].map(spaced)), ...examples].join(", "),
  ];
  // A cut can leave half a character, which embedding services refuse.
  return parts
    .filter(Boolean)
    .join(" ")
    .slice(0, MAX_LENGTH)
    .replace(/\p{Surrogate}/gu, "");
}

function spaced(identifier: string): string {
  return runsOf(identifier.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")).join(" ");
}
