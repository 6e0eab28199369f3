/**
 * Decides which keys a shape may show. Nothing in `{ alice: 3, bob: 5 }` tells it from `{ width: 3, height: 5 }` but
 * the words, and seeing it again proves nothing, since the same call gives the same data. So a key needs a reason to be
 * shown, and is hidden otherwise:
 *
 * - A key that is not spelt like a field (digits, spaces, dots, slashes, `@`, non-ASCII letters) is never shown.
 * - A key made of common field words is shown, unless it looks like one more entry of a map.
 * - Any other key is shown only inside an object that is plainly a record, and only while it keeps coming back.
 *
 * What can still get through is a word-like data key set among a record's own fields, as in `{ id, title, alice }`.
 */
import { kindOf, type Field } from "./shape.js";
import { FIELD_WORDS, NUMBERED_WORDS, SUMMARY_WORDS } from "./vocabulary.js";

const MAX_KEY_CHARS = 40;
const FIELD_SPELLING = /^(?:_{0,2}|[$@])[A-Za-z][A-Za-z\d]*(?:[_-][A-Za-z\d]+)*$/;

type Grade = "familiar" | "unfamiliar" | "data";

export function gradeOf(key: string): Grade {
  if (FIELD_WORDS.has(key)) return "familiar";
  if (key.length > MAX_KEY_CHARS || !FIELD_SPELLING.test(key)) return "data";
  const words = wordsOf(key);
  if (words.some((word) => /\d/.test(word) && !NUMBERED_WORDS.has(word))) return "data";
  // A lone small letter is a coordinate or the like. A capital one may be a grade or an initial.
  if (/^[a-z]$/.test(key) || words.every(isFieldWord)) return "familiar";
  return /[-@]/.test(key) ? "data" : "unfamiliar";
}

/** Whether a field's name says that it holds a map, as `byUser` and `price_map` do. */
export function namesMap(key: string): boolean {
  const words = wordsOf(key.slice(0, MAX_KEY_CHARS));
  const keyed = words.slice(0, -1).some((word) => word === "by" || word === "per");
  return keyed || /^(?:map|lookup|dict)$/.test(words.at(-1) ?? "");
}

/** The fields of one object whose keys may be shown. */
export function shownFields(fields: Field[]): Field[] {
  if (holdsLikeRecords(fields) || holdsTallies(fields)) return [];
  const grades = fields.map((field) => gradeOf(field.key));
  const familiar = fields.filter((_, index) => grades[index] === "familiar");
  if (familiar.length === fields.length) return fields;

  const others = fields.filter((_, index) => grades[index] !== "familiar");
  const evidence = familiar.filter(({ key }) => !wordsOf(key).some((word) => SUMMARY_WORDS.has(word))).length;
  const hasId = familiar.some(({ key }) => /^_?id$/i.test(key));
  // A map's values are alike. Where these are, even the field words may be entries.
  if (kindCount(fields) <= 1 && !hasId) return evidence >= 3 && evidence > others.length ? familiar : [];
  if (grades.includes("data") || (others.some(isCapitalised) && !familiar.some(isCapitalised))) return familiar;
  const isRecord = (hasId && kindCount(others) > 1) || evidence >= others.length + others.filter(isBare).length;
  return isRecord ? fields : familiar;
}

/** A key that ends as field names do, like `voucherCode`, takes half the evidence of a bare one. */
function isBare({ key }: Field): boolean {
  return !isFieldWord(wordsOf(key).at(-1) ?? "");
}

function isCapitalised({ key }: Field): boolean {
  return /^[A-Z]/.test(key);
}

/** Numbers under capitalised words, as in `{ Billing: 3, Max: 5 }`, are counts by label or by name. */
function holdsTallies(fields: Field[]): boolean {
  return fields.every((field) => /^[A-Z][a-z]*$|^[A-Z]+$/.test(field.key) && kindOf(field.shape) === "number");
}

/** Three or more objects with the same fields are entries, whatever they are called. */
function holdsLikeRecords(fields: Field[]): boolean {
  const layouts = new Set(fields.map(({ shape }) => shape.object?.fields.map((field) => field.key).join()));
  return fields.length >= 3 && layouts.size === 1 && Boolean([...layouts][0]);
}

function kindCount(fields: Field[]): number {
  return new Set(fields.map((field) => kindOf(field.shape)).filter(Boolean)).size;
}

function isFieldWord(word: string): boolean {
  if (FIELD_WORDS.has(word) || SUMMARY_WORDS.has(word) || NUMBERED_WORDS.has(word)) return true;
  const singulars = [word.replace(/s$/, ""), word.replace(/(?<=s|x|ch)es$/, ""), word.replace(/ies$/, "y")];
  return singulars.some((singular) => FIELD_WORDS.has(singular) || SUMMARY_WORDS.has(singular));
}

function wordsOf(key: string): string[] {
  return (key.match(/[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*|\d+/g) ?? []).map((word) => word.toLowerCase());
}
