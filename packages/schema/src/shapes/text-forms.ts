// Names the format of a text, so that a model knows which parser to use before it has seen one. It reads only the start.
import { isRecord } from "../json.js";

export type TextForm = "JSON" | "JSON Lines" | "Python literal" | "CSV" | "TSV" | "YAML" | "HTML" | "XML" | "prose";

const SAMPLE_CHARS = 4000;
const QUOTED = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/g;

/** The text that a result is, or holds as its only field, as servers wrap one. */
export function textOf(value: unknown): string | undefined {
  if (!isRecord(value)) return typeof value === "string" ? value : undefined;
  const [key, another] = Object.keys(value);
  const only = another === undefined && /^(value|result|content|text)$/.test(key ?? "") ? value[key ?? ""] : undefined;
  return typeof only === "string" ? only : undefined;
}

/** Undefined for a text that shows no form, such as one word. */
export function formOf(text: string): TextForm | undefined {
  const start = text.slice(0, SAMPLE_CHARS).trimStart();
  const lines = start.split(/\r?\n/).filter((line) => line.trim() !== "");
  if (text.length > SAMPLE_CHARS && lines.length > 1) lines.pop();
  if (/^<(!doctype html|html|body|head|div|p|table|ul|h[1-6]|span|a)\b/i.test(start)) return "HTML";
  if (/^<(\?xml|[a-z][\w:.-]*[\s>/])/i.test(start)) return "XML";
  return literalForm(start, lines) ?? tableForm(start, text.length > SAMPLE_CHARS) ?? plainForm(start, lines);
}

/** A type whose one `string` says what the text was seen to be. */
export function withTextForms(type: string, forms: Iterable<TextForm | undefined>): string {
  const known = [...forms].filter((form) => form !== undefined);
  return known.length === 0 ? type : type.replace(/\bstring\b(?![,:])/, `string /* ${known.join(" or ")} */`);
}

function literalForm(start: string, lines: readonly string[]): TextForm | undefined {
  if (!/^[[{(]/.test(start)) return undefined;
  let singleQuotes = false;
  const bare = start
    .replace(QUOTED, (quoted) => ((singleQuotes ||= quoted[0] === "'"), "0"))
    // The sample may end inside a string or a word.
    .replace(/["'].*$|[A-Za-z]+$/, "");
  const words = new Set(bare.replace(/\b[bu]?\d[\d.eE+-]*/g, "").match(/[A-Za-z_]\w*/g));
  const hasOnly = (allowed: string): boolean => [...words].every((word) => allowed.split(" ").includes(word));
  if (!singleQuotes && !bare.includes("(") && hasOnly("true false null"))
    return lines.length > 1 && lines.every((line) => /^\{.*\}$/.test(line)) ? "JSON Lines" : "JSON";
  return hasOnly("True False None nan inf") ? "Python literal" : undefined;
}

function tableForm(start: string, isCut: boolean): TextForm | undefined {
  const rows = start
    .replace(/"[^"]*"/g, "x")
    .split(/\r?\n/)
    .filter(Boolean)
    .slice(0, isCut ? -1 : undefined)
    .slice(0, 20);
  const [head = ""] = rows;
  const splitsEvenly = (mark: string): boolean =>
    head.includes(mark) && rows.every((row) => row.split(mark).length === head.split(mark).length);
  // Sentences have commas too, with a space after each.
  if (rows.length < 2 || /[.:]$/.test(head)) return undefined;
  if (splitsEvenly("\t")) return "TSV";
  return [",", ";"].some((mark) => splitsEvenly(mark) && !head.includes(`${mark} `)) ? "CSV" : undefined;
}

function plainForm(start: string, lines: readonly string[]): TextForm | undefined {
  const isYaml = (line: string): boolean => /^(---|#|\s|- |[a-z_][\w.-]*:(\s|$))/.test(line);
  const keys = lines.filter((line) => /^\s*(- )?[a-z_][\w.-]*:(\s|$)/.test(line));
  if (keys.length > 1 && lines.every(isYaml)) return "YAML";
  return /\p{L}\S*\s+\S/u.test(start) ? "prose" : undefined;
}
