import { validate, type OutputUnit, type Schema } from "@cfworker/json-schema";
import { describeProblems, type Subject } from "../arguments/message.js";
import { findingsOf } from "./errors.js";
import { prepare, type Prepared } from "./prepare.js";
import { copyAsJson, type JsonCopy } from "./value.js";

/** References that a check may follow, beyond following each of them once for each part of the value. */
const SPARE_REFERENCES = 10_000;
/** A value with more parts than this is told only its first problems. */
const MAX_FULLY_LISTED_SIZE = 1_000;

/**
 * Compiles an app author's JSON Schema (draft 4, 7, 2019-09 or, by default, 2020-12) into a function that enforces all
 * of it. That function gives undefined for a valid value, and otherwise a short message for a model. It never throws:
 * a value that is too large or too deep to judge is refused.
 *
 * The schema is trusted, since its patterns run. An upstream server's schema goes to `checkArguments`.
 *
 * @throws TypeError for a schema that cannot be enforced, such as one with a remote `$ref` or a malformed keyword.
 */
export function compileValidator(schema: unknown, subject: Subject = "input"): (value: unknown) => string | undefined {
  const prepared = prepare(schema);
  return (value) => {
    let refusal = `The ${subject} is too large or too deeply nested to check.`;
    try {
      const copy = copyAsJson(value);
      if (copy.problems.length > 0) return describeProblems(schema, copy.json, copy.problems, subject);
      // Listing every error can cost far more than finding one, so the first is worded in case the list fails.
      for (const stopsEarly of copy.size > MAX_FULLY_LISTED_SIZE ? [true] : [true, false]) {
        const errors = errorsOf(prepared, copy, stopsEarly);
        if (errors.length === 0) return undefined;
        refusal = describeProblems(schema, copy.json, findingsOf(errors, prepared, copy.json), subject);
      }
    } catch {
      // The stack or the allowance of references ran out, and the value is refused either way.
    }
    return refusal;
  };
}

/** The library tries every branch of a choice, so under a recursive one its work can double with each level. */
function errorsOf({ root, targets }: Prepared, { json, size }: JsonCopy, stopsEarly: boolean): OutputUnit[] {
  let referencesLeft = SPARE_REFERENCES + targets.length * size;
  const lookup = new Proxy<Record<string, Schema>>(
    {},
    {
      get(_, index): unknown {
        if (--referencesLeft < 0) throw new RangeError("Too many references followed");
        return targets[Number(index)];
      },
    },
  );
  return validate(json, root, "2020-12", lookup, stopsEarly).errors;
}
