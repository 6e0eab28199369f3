import { z } from "zod";
import { exceedsBytes } from "../../data/text.js";
import type { Budgets } from "../../model/profile.js";
import { canResume, type Settings } from "../../model/settings.js";
import { asksForDryRun, isDryRunKey } from "./dry-run.js";

/** The arguments of execute and of query. */
export interface ExecuteInput {
  /** The body of an async function. With `resume` it may be left out, and the stored one runs again. */
  script?: string;
  /** Limits the script to these tools. */
  allowedTools?: string[];
  /** The script's deadline. Only the `metered` preset takes one. */
  timeoutMs?: number;
  /** The `runId` of an earlier result. Its finished calls are replayed, not repeated. */
  resume?: string;
  /** Answers `status: "running"` at once if the script is still going, and lets it go on. */
  background?: boolean;
  /** With `resume`, stops a run that is in the background. */
  cancel?: boolean;
  /** Makes the reads and no write, and answers `status: "planned"` with the `plan` of what the script would write. */
  dryRun?: boolean;
}

export interface ParsedExecuteInput extends ExecuteInput {
  /** The arguments that execute does not have. */
  ignored: string[];
}

export function executeInputSchema(settings: Settings): z.ZodType<ParsedExecuteInput> {
  const { runs, profile } = settings;
  const { budgets } = profile;
  const script = scriptSchema(budgets);
  const resumes = canResume(settings);
  const range = budgets.deadlineRangeMs;
  const fields: Record<string, z.ZodType> = {
    script: resumes ? script.optional() : script,
    allowedTools: z.array(z.string()).optional().describe("Limits the script to these tools"),
    ...(range && { timeoutMs: z.number().min(range[0]).max(range[1]).optional() }),
    ...(resumes && { resume: z.string().optional() }),
    ...(runs.enabled && {
      background: z.boolean().optional().describe("For a long job"),
      cancel: z.boolean().optional(),
    }),
    dryRun: z.boolean().optional(),
  };
  // Other keys are let through to be named in a hint. The listing does not invite them.
  return z
    .looseObject(fields)
    .meta({ additionalProperties: undefined })
    .transform((given): ParsedExecuteInput => {
      const known: ExecuteInput = Object.fromEntries(
        Object.entries(given).filter(([key]) => Object.hasOwn(fields, key)),
      );
      // A result calls it `runId`, so models send it back under that name. Ignored, every write would be made again.
      const alias = resumes
        ? Object.keys(given).find((key) => RUN_ID.test(key) && typeof given[key] === "string")
        : undefined;
      const dryRun = asksForDryRun(given);
      const ignored = Object.keys(given).filter(
        (key) => !Object.hasOwn(fields, key) && key !== alias && !isDryRunKey(key) && given[key] != null,
      );
      // Models fill an optional field with the empty string.
      return { ...known, resume: known.resume || (alias && String(given[alias])) || undefined, dryRun, ignored };
    })
    .refine((input) => input.script !== undefined || input.resume !== undefined, {
      path: ["script"],
      error: "Invalid input: expected a script, or `resume` to run the stored one again",
    })
    .refine((input) => !input.cancel || input.resume !== undefined, {
      path: ["cancel"],
      error: "Invalid input: cancel needs `resume`, with the runId of the run to stop",
    })
    .refine((input) => !input.dryRun || input.resume === undefined, {
      path: ["dryRun"],
      error: "Invalid input: dryRun takes a script, and cannot go with `resume`",
    });
}

const RUN_ID = /^(run|resume)[_-]?(run[_-]?)?id$/i;

function scriptSchema({ script: { min, max, unit } }: Budgets): z.ZodString {
  const schema = z.string().min(min).max(max);
  if (unit === "characters") return schema;
  return schema.refine(
    (text) => text.length > max || !exceedsBytes(text, max),
    `Too big: expected at most ${max} bytes of UTF-8`,
  );
}
