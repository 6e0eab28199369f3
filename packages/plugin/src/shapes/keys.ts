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
  if (key.length > MAX_KEY_CHARS || !FIELD_SPELLING.test(key)) return "data";
  const words = wordsOf(key);
  if (words.some((word) => /\d/.test(word) && !NUMBERED_WORDS.has(word))) return "data";
  // A lone small letter is a coordinate or the like. A capital one may be a grade or an initial.
  if (/^[a-z]$/.test(key) || words.every(isFieldWord)) return "familiar";
  return key.includes("-") ? "data" : "unfamiliar";
}

/** Whether a field's name says that it holds a map, as `byUser` and `price_map` do. */
export function namesMap(key: string): boolean {
  const words = wordsOf(key.slice(0, MAX_KEY_CHARS));
  const keyed = words.slice(0, -1).some((word) => word === "by" || word === "per");
  return keyed || /^(?:map|lookup|dict)$/.test(words.at(-1) ?? "");
}

/** The fields of one object whose keys may be shown. */
export function shownFields(fields: Field[]): Field[] {
  const graded = (grade: Grade): Field[] => fields.filter((field) => gradeOf(field.key) === grade);
  const familiar = graded("familiar");
  const unfamiliar = graded("unfamiliar");
  if (holdsLikeRecords(fields)) return [];
  if (familiar.length === fields.length) return fields;
  if (kindCount(fields) <= 1 && (familiar.length <= fields.length / 2 || !isRecordBy(familiar, 3))) return [];

  const isCapital = (field: Field): boolean => /^[A-Z]/.test(field.key);
  const isPlainlyRecord =
    familiar.length + unfamiliar.length === fields.length &&
    kindCount(fields) > 1 &&
    (!unfamiliar.some(isCapital) || familiar.some(isCapital)) &&
    isRecordBy(familiar, kindCount(unfamiliar) > 1 ? 1 : 2 * unfamiliar.filter(isBare).length || 1);
  return isPlainlyRecord ? fields : familiar;
}

function isRecordBy(familiar: Field[], needed: number): boolean {
  return familiar.filter(({ key }) => !wordsOf(key).some((word) => SUMMARY_WORDS.has(word))).length >= needed;
}

/** An unfamiliar key is nearer to a field's name if it ends as one does, like `voucherCode`. */
function isBare({ key }: Field): boolean {
  return !isFieldWord(wordsOf(key).at(-1) ?? "");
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
  const forms = [word, word.replace(/s$/, ""), word.replace(/(?<=s|x|ch)es$/, ""), word.replace(/ies$/, "y")];
  return forms.some((form) => FIELD_WORDS.has(form) || SUMMARY_WORDS.has(form) || NUMBERED_WORDS.has(form));
}

function wordsOf(key: string): string[] {
  return (key.match(/[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*|\d+/g) ?? []).map((word) => word.toLowerCase());
}
