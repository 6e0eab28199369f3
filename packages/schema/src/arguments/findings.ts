import { own, typeOf } from "../declarations/schema.js";
import { listValues, suggestion, type Problem } from "./message.js";
import type { Path } from "./walk.js";

/** A problem, with what the schema expected there, so that the branches of a choice can be summed up. */
export type Finding = Problem & { types?: string[]; values?: unknown[] };

/** Given the findings of each branch of a choice that none fits, those of the branch that was most likely meant. */
export function likeliest(attempts: Finding[][], value: unknown, path: Path): Finding[] {
  const mismatchAt = (findings: Finding[], length: number): Finding | undefined =>
    findings.find((finding) => finding.values && finding.path.length === length);
  const sameType = attempts.filter((findings) => !mismatchAt(findings, path.length));
  if (sameType.length === 0) return [summed(attempts.flat(), value, path)];

  // A field with one allowed value tells the branches apart.
  const tags = sameType.map((findings) => {
    return findings.find((finding) => finding.values?.length === 1 && finding.path.length === path.length + 1);
  });
  const tagged = sameType.filter((_, index) => !tags[index]);
  const key = tags[0]?.path.at(-1);
  if (tagged.length === 0 && key !== undefined && tags.every((tag) => tag?.path.at(-1) === key)) {
    return [
      summed(
        tags.filter((tag) => tag !== undefined),
        own(value, key),
        [...path, key],
      ),
    ];
  }
  return (tagged.length > 0 ? tagged : sameType).reduce((best, next) => (next.length < best.length ? next : best));
}

function summed(findings: Finding[], value: unknown, path: Path): Finding {
  const types = new Set(findings.flatMap((finding) => finding.types ?? []));
  const values = new Set(findings.flatMap((finding) => finding.values ?? []));
  return unexpected(value, path, [...types], [...values]);
}

/** Says that `value` has none of the types and is none of the values. */
export function unexpected(value: unknown, path: Path, types: string[], values: unknown[]): Finding {
  const expected = types.map(withArticle);
  if (values.length > 0) expected.push(`${values.length > 1 ? "one of " : ""}${listValues(values)}`);
  const hint = typeof value === "string" ? suggestion(value, values) : "";
  const isListedType = values.some((listed) => typeOf(listed) === typeOf(value));
  const given = typeof value === "number" && types.includes("integer") ? "a fraction" : withArticle(typeOf(value));
  const detail = `must be ${expected.join(" or ")}${isListedType ? hint : `, not ${given}`}`;
  return { kind: "invalid", path, detail, types, values };
}

function withArticle(type: string): string {
  return type === "null" ? type : `${/^[aeiou]/.test(type) ? "an" : "a"} ${type}`;
}
