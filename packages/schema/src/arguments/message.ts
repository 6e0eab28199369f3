import { distance } from "fastest-levenshtein";
import { isRecord } from "../json.js";
import { choicesOf, own, propertiesOf, requiredOf, type Schema } from "../declarations/schema.js";
import { clip, isIdentifier, smallJson } from "../declarations/text.js";
import { SchemaWalk, type Path } from "./walk.js";

export const MAX_PROBLEMS = 5;
const MAX_NAME_CHARS = 64;
const MAX_PATH_CHARS = 120;
const MAX_LIST_CHARS = 400;
const MAX_DETAIL_CHARS = 500;
const MAX_COMPARED_NAMES = 2_000;
const MAX_FIELD_LISTS = 2;

/** What is wrong with the value at `path`. `detail` follows the field's name in a sentence. */
export type Problem = { path: Path } & ({ kind: "missing" | "unknown" } | { kind: "invalid"; detail: string });

/** Whether a value is a tool's arguments or its result. */
export type Subject = "input" | "output";

/** Words the problems for a model: each wrong field, any likely misspelling, and the fields that are valid there. */
export function describeProblems(
  schema: unknown,
  args: unknown,
  problems: Problem[],
  subject: Subject = "input",
): string {
  // A model takes a plain "field" for one that it sent.
  const [field, capitalField] = subject === "input" ? ["field", "Field"] : ["output field", "Output field"];
  const walk = new SchemaWalk(schema);
  const sentences = new Set<string>();
  const fieldLists = new Set<string>();

  for (const problem of problems.slice(0, MAX_PROBLEMS)) {
    const { path } = problem;
    const value = path.reduce(own, args);
    // A problem with an object as a whole, such as a key that it does not take, is about that object's own fields.
    const isWhole = problem.kind === "invalid" && isRecord(value) && fieldsAt(walk, schema, path).size > 0;
    const holderPath = isWhole ? path : path.slice(0, Math.max(0, path.findLastIndex(isName)));
    const holder = holderPath.reduce(own, args);
    const fields = fieldsAt(walk, schema, holderPath);
    const unused = [...fields.keys()].filter((name) => own(holder, name) === undefined);
    const unknownField = (key: string): string =>
      `Unknown ${field} ${quotePath([...holderPath, key])}${suggestion(key, unused) || "."}`;

    if (problem.kind === "invalid") {
      const name = path.length === 0 ? `The ${subject}` : `${capitalField} ${quotePath(path)}`;
      sentences.add(`${name} ${clip(problem.detail, MAX_DETAIL_CHARS)}`.replace(/(?<![.?!])$/, "."));
    } else if (problem.kind === "missing") sentences.add(`Missing required ${field} ${quotePath(path)}.`);
    else sentences.add(unknownField(String(path.at(-1))));

    // Even where extra keys are allowed, one that stands beside a missing field is probably meant for it.
    if ((problem.kind === "missing" || isWhole) && isRecord(holder) && fields.size > 0) {
      const strays = Object.keys(holder).filter((key) => !fields.has(key) && holder[key] !== undefined);
      for (const key of strays.slice(0, MAX_PROBLEMS)) sentences.add(unknownField(key));
    }
    if (fields.size > 0) fieldLists.add(listFields(field, holderPath, fields));
    else if (problem.kind === "unknown") fieldLists.add("No fields are accepted there.");
  }
  const shown = [...sentences].slice(0, MAX_PROBLEMS + 1);
  if (problems.length > MAX_PROBLEMS || shown.length < sentences.size) shown.push("There are more problems.");
  return [...shown, ...[...fieldLists].slice(0, MAX_FIELD_LISTS)].join(" ");
}

/** Asks after the candidate that `given` is a likely slip for. Empty if none is near. */
export function suggestion(given: string, candidates: readonly unknown[]): string {
  const name = nearestName(given, candidates);
  return name === undefined ? "" : `; did you mean ${JSON.stringify(clip(name, MAX_NAME_CHARS))}?`;
}

/** The candidate that `given` is a likely slip for, if one is near. */
export function nearestName(given: string, candidates: readonly unknown[]): string | undefined {
  const fold = (name: string): string =>
    name
      .slice(0, MAX_NAME_CHARS)
      .toLowerCase()
      .replace(/[\s_-]/g, "");
  const target = fold(given);
  let best: { name: string; edits: number } | undefined;
  for (const name of candidates.slice(0, MAX_COMPARED_NAMES)) {
    if (typeof name !== "string") continue;
    const folded = fold(name);
    const edits = distance(target, folded);
    const [shorter, longer] = folded.length < target.length ? [folded, target] : [target, folded];
    const isSwap = edits === 2 && [...folded].sort().join() === [...target].sort().join();
    const isPart = shorter.length >= 2 && (longer.startsWith(shorter) || longer.endsWith(shorter));
    if ((edits <= longer.length / 3 || isSwap || isPart) && edits < (best?.edits ?? Infinity)) best = { name, edits };
  }
  return best?.name;
}

export function listValues(values: readonly unknown[]): string {
  return list(values, (value) => clip(smallJson(value) ?? "…", MAX_NAME_CHARS));
}

function listFields(noun: string, path: Path, fields: Map<string, boolean>): string {
  const ordered = [...fields].sort(([, a], [, b]) => Number(b) - Number(a));
  const names = list(ordered, ([name, required]) => {
    const short = clip(name, MAX_NAME_CHARS);
    return `${/^[\w$.-]+$/.test(short) ? short : JSON.stringify(short)}${required ? " (required)" : ""}`;
  });
  return `Valid ${noun}s${path.length > 0 ? ` of ${quotePath(path)}` : ""}: ${names}.`;
}

function list<T>(items: readonly T[], write: (item: T) => string): string {
  let text = "";
  for (const [index, item] of items.entries()) {
    if (text.length > MAX_LIST_CHARS) return `${text} and ${items.length - index} more`;
    text += (index === 0 ? "" : ", ") + write(item);
  }
  return text;
}

function quotePath(path: Path): string {
  const steps = path.map((key, index) => {
    if (typeof key === "number") return `[${key}]`;
    const name = clip(String(key), MAX_NAME_CHARS);
    return index === 0 ? name : isIdentifier(name) ? `.${name}` : `['${name}']`;
  });
  return JSON.stringify(clip(steps.join(""), MAX_PATH_CHARS));
}

function isName(key: PropertyKey): boolean {
  return typeof key !== "number";
}

/** The fields that any branch of the schema names at `path`, and whether each is required in all of them. */
function fieldsAt(walk: SchemaWalk, root: unknown, path: Path): Map<string, boolean> {
  let schemas = [root];
  for (const key of path) schemas = branchesOf(walk, schemas).map((part) => walk.member(part, key));
  const parts = branchesOf(walk, schemas.filter(isRecord));
  const withFields = parts.filter((part) => isRecord(part.properties));
  const certain = withFields.length === 1 ? withFields : schemas.length === 1 ? walk.parts(schemas[0], true) : [];
  const required = new Set(certain.flatMap(requiredOf));
  const names = parts.flatMap((part) => {
    const properties = propertiesOf(part);
    return [...Object.keys(properties), ...requiredOf(part)].filter((name) => own(properties, name) !== false);
  });
  return new Map(names.map((name) => [name, required.has(name)]));
}

function branchesOf(walk: SchemaWalk, schemas: unknown[]): Schema[] {
  const queue = new Set(schemas);
  const parts = new Set<Schema>();
  for (const schema of queue) {
    for (const part of walk.parts(schema, true)) {
      if (!parts.has(part)) for (const branch of choicesOf(part).flat()) queue.add(branch);
      parts.add(part);
    }
  }
  return [...parts];
}
