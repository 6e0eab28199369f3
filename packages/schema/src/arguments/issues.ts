import { isRecord } from "../json.js";
import { own } from "../declarations/schema.js";
import { describeProblems, MAX_PROBLEMS, type Problem, type Subject } from "./message.js";

interface Issue {
  path: readonly PropertyKey[];
  message: string;
}

/** Words a validator's issues as `checkArguments` words its own. `schema` is the validator's JSON Schema. */
export function explainIssues(
  schema: unknown,
  args: unknown,
  issues: readonly Issue[],
  subject: Subject = "input",
): string {
  const problems = issues.slice(0, MAX_PROBLEMS + 1).flatMap((issue) => problemsOf(issue, args));
  return describeProblems(schema, args, problems, subject) || `The ${subject} is not valid.`;
}

function problemsOf(issue: Issue, args: unknown): Problem[] {
  const { path, message } = issue;
  const keys = own(issue, "keys");
  if (own(issue, "code") === "unrecognized_keys" && Array.isArray(keys)) {
    return keys.slice(0, MAX_PROBLEMS + 1).map((key) => ({ kind: "unknown", path: [...path, String(key)] }));
  }
  const isAbsent =
    path.length > 0 && isRecord(path.slice(0, -1).reduce(own, args)) && path.reduce(own, args) === undefined;
  // An author's own message for an absent field may say when it is needed, so only Zod's stock ones are replaced.
  if (isAbsent && /^(?:Invalid (?:input|option)|Required$)/.test(message)) return [{ kind: "missing", path }];
  return [{ kind: "invalid", path, detail: `is not valid: ${message.replace(/^Invalid (?:input|option): /, "")}` }];
}
