import { isRecord } from "../json.js";
import { choicesOf, declaredTypes, hasType, own, requiredOf, typeOf, type Schema } from "../declarations/schema.js";
import { describeProblems, listValues, MAX_PROBLEMS, suggestion, type Problem } from "./message.js";
import { SchemaWalk, type Path } from "./walk.js";

/** A problem, with what the schema expected there, so that the branches of a choice can be summed up. */
type Finding = Problem & { types?: string[]; values?: unknown[] };

/**
 * Says why arguments plainly do not fit a schema: a missing field, a wrong type, a value outside an enum, or a field
 * that is not allowed. Undefined does not mean valid, since every other rule is left to the tool's own check.
 */
export function checkArguments(schema: unknown, args: unknown): string | undefined {
  const problems = check(new SchemaWalk(schema), schema, args, [], 0);
  return problems.length === 0 ? undefined : describeProblems(schema, args, problems);
}

function check(walk: SchemaWalk, schema: unknown, value: unknown, path: Path, depth: number): Finding[] {
  if (value === undefined || !walk.spend(1, depth)) return [];
  if (schema === false && typeof path.at(-1) === "string") return [{ kind: "unknown", path }];
  // A server takes its own default, and null where it says `nullable`, even if its type or enum leaves them out.
  if (value === own(schema, "default") || (value === null && own(schema, "nullable") === true)) return [];

  const findings: Finding[] = [];
  const parts = walk.parts(schema);
  if (value === null && parts.some((part) => part.nullable === true)) return [];
  for (const part of parts) {
    const mismatch = checkValue(walk, part, value, path);
    if (mismatch) return [mismatch];
    findings.push(...checkRequired(walk, part, parts, value, path), ...checkMembers(walk, part, value, path, depth));
    for (const branches of choicesOf(part)) findings.push(...checkChoice(walk, branches, value, path, depth));
    if (findings.length > MAX_PROBLEMS) break;
  }
  return findings.slice(0, MAX_PROBLEMS + 1);
}

function checkValue(walk: SchemaWalk, schema: Schema, value: unknown, path: Path): Finding | undefined {
  const values = walk.values(schema);
  // Objects and arrays are not compared: any listed one of the same type may be equal.
  const mayEqual = (listed: unknown): boolean =>
    listed === value || (typeof value === "object" && typeOf(listed) === typeOf(value));
  if (values && !values.some(mayEqual)) return unexpected(value, path, [], values);
  const types = declaredTypes(schema);
  return types && !types.some((type) => hasType(value, type)) ? unexpected(value, path, types, []) : undefined;
}

function checkRequired(walk: SchemaWalk, schema: Schema, parts: Schema[], value: unknown, path: Path): Finding[] {
  if (!isRecord(value)) return [];
  const required = requiredOf(schema);
  if (!walk.spend(required.length)) return [];
  // Generators list a field with a default as required, though the server fills it in.
  const hasDefault = (name: string): boolean =>
    !walk.spend(parts.length) ||
    parts.some((part) => walk.parts(own(part.properties, name), true).some((field) => field.default !== undefined));
  return required
    .filter((name) => own(value, name) === undefined && !hasDefault(name))
    .slice(0, MAX_PROBLEMS + 1)
    .map((name) => ({ kind: "missing", path: [...path, name] }));
}

function checkMembers(walk: SchemaWalk, schema: Schema, value: unknown, path: Path, depth: number): Finding[] {
  if (typeof value !== "object" || value === null || !walk.spend(0)) return [];
  const findings: Finding[] = [];
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    if (findings.length > MAX_PROBLEMS || !walk.spend(1)) break;
    const member = walk.member(schema, key);
    if (member !== undefined) findings.push(...check(walk, member, own(value, key), [...path, key], depth + 1));
  }
  return findings;
}

/** `oneOf` is read as `anyOf`. If no branch fits, the findings are those of the branch that was most likely meant. */
function checkChoice(walk: SchemaWalk, branches: unknown[], value: unknown, path: Path, depth: number): Finding[] {
  const attempts: Finding[][] = [];
  for (const branch of branches) {
    const findings = check(walk, branch, value, path, depth + 1);
    if (findings.length === 0) return [];
    attempts.push(findings);
  }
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

function unexpected(value: unknown, path: Path, types: string[], values: unknown[]): Finding {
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
