// Finds the words in an error's body, and the fields that they are about. A model may get nothing but the message.
import { isRecord } from "#schema";
import { own, textOf, type Data } from "./data.js";

const MESSAGE_KEYS = [
  ..."message error_description detail error errors errorMessages title msg description".split(" "),
  ..."reason defaultMessage issues invalid-params".split(" "),
];
const FIELD_KEYS = ["loc", "field", "param", "parameter", "pointer", "instancePath", "property"];
/** Outside a list of problems, they are the request's path and the error's class. */
const LISTED_FIELD_KEYS = [...FIELD_KEYS, "path", "name"];
const MAX_DEPTH = 4;
const MAX_PROBLEMS = 3;

/** `key` is where the value stands in its holder: a name, or an index in a list. */
export function messageIn(value: unknown, depth = 0, key?: string | number): string | undefined {
  if (typeof value === "string") return value || undefined;
  if (depth > MAX_DEPTH) return undefined;
  if (Array.isArray(value)) return firstFew(value, (item, index) => messageIn(item, depth + 1, index));
  if (!isRecord(value)) return undefined;
  const words = joined(MESSAGE_KEYS.map((name) => messageIn(value[name], depth + 1, name)));
  const entries = Object.entries(value);
  const areLists = entries.every(([, each]) => Array.isArray(each) && typeof each[0] === "string");
  // `{ age: ["Too low"] }`, where a field may well be called `title`.
  const isByField = areLists
    ? entries.some(([name]) => !/^(errors?|errorMessages|message|detail)$/.test(name))
    : key === "errors" && words === undefined;
  if (isByField) return firstFew(entries, ([field, each]) => about(field, messageIn(each, depth + 1)));
  const field = fieldOf(value, typeof key === "number" ? LISTED_FIELD_KEYS : FIELD_KEYS);
  return field === undefined ? words : about(field, words ?? textOf(value.code));
}

function fieldOf(problem: Data, keys: readonly string[]): string | undefined {
  return keys
    .map((key) => problem[key] ?? own(problem.source, key))
    .map((place) => (Array.isArray(place) ? place.filter((step) => typeof step !== "object").join(".") : place))
    .map(textOf)
    .find(Boolean);
}

function about(field: string, words: string | undefined): string | undefined {
  return words && `${field}: ${words}`;
}

function firstFew<Item>(items: Item[], wordsOf: (item: Item, index: number) => string | undefined): string | undefined {
  const words = joined(items.slice(0, MAX_PROBLEMS).map(wordsOf));
  return words && items.length > MAX_PROBLEMS ? `${words}; and ${items.length - MAX_PROBLEMS} more` : words;
}

function joined(texts: readonly (string | undefined)[]): string | undefined {
  return [...new Set(texts.filter(Boolean))].join("; ") || undefined;
}
