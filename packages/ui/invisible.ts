// What is drawn as nothing, as a plain space or as a box, or turns the text around it. A reader must be shown these.
const INVISIBLE = /((?:(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+)/u;

/** The text in parts, in which each odd one is a run of such characters as escapes. Tabs and line feeds stay. */
export function splitInvisible(text: string): string[] {
  return text.split(INVISIBLE).map((part, index) => (index % 2 ? part.replace(/[^]/g, escapeUnit) : part));
}

/** For a name or a phrase, which has no lines. */
export function oneLine(text: string): string {
  return splitInvisible(text)
    .join("")
    .replace(/[\t\n]/g, escapeUnit);
}

function escapeUnit(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
