import { isRecord } from "../json.js";
import { choicesOf, declaredTypes, hasType, own, requiredOf, typeOf, type Schema } from "../declarations/schema.js";
import { likeliest, unexpected, type Finding } from "./findings.js";
import { brokenBound } from "./limits.js";
import { describeProblems, MAX_PROBLEMS } from "./message.js";
import { SchemaWalk, type Path } from "./walk.js";

/**
 * Says why arguments plainly do not fit a schema: a missing field, a wrong type, a value outside an enum, or a field
 * that is not allowed. Undefined does not mean valid, since every other rule is left to the tool's own check.
 * With `bounds`, a number or a length outside its limits is refused too.
 *
 * The schema may be hostile, so every step is charged. The library behind `compileValidator` has no such limit: it
 * lists a schema's fields anew for each object, and writes out a whole enum for each value that misses it.
 */
export function checkArguments(schema: unknown, args: unknown, { bounds = false } = {}): string | undefined {
  const problems = check(new SchemaWalk(schema, bounds), schema, args, [], 0);
  return problems.length === 0 ? undefined : describeProblems(schema, args, problems);
}

/** Whether a value may fit a part of the schema that `walk` reads. */
export function mayFit(walk: SchemaWalk, schema: unknown, value: unknown): boolean {
  return check(walk, schema, value, [], 0).length === 0;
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
  if (types && !types.some((type) => hasType(value, type))) return unexpected(value, path, types, []);
  const isMeasured = walk.checksBounds && walk.spend(typeof value === "string" ? value.length / 1024 : 0);
  const detail = isMeasured ? brokenBound(schema, value) : undefined;
  return detail === undefined ? undefined : { kind: "invalid", path, detail };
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

/** `oneOf` is read as `anyOf`. */
function checkChoice(walk: SchemaWalk, branches: unknown[], value: unknown, path: Path, depth: number): Finding[] {
  const attempts: Finding[][] = [];
  for (const branch of branches) {
    const findings = check(walk, branch, value, path, depth + 1);
    if (findings.length === 0) return [];
    attempts.push(findings);
  }
  return likeliest(attempts, value, path);
}
