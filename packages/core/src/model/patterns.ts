export const PATTERN_IDS = [
  "EXFIL_LIST_SEND",
  "RAPID_ENUMERATION",
  "CREDENTIAL_EXFIL",
  "BULK_OPERATION",
  "DELETE_AFTER_ACCESS",
] as const;

export type PatternId = (typeof PATTERN_IDS)[number];
export type PatternAction = "block" | "audit" | "off";

/** A script's call, as a pattern sees it. `at` is in milliseconds since 1970. */
export interface PatternCall {
  readonly tool: string;
  readonly at: number;
}

/** True when the call is suspicious, given the script's earlier calls, oldest first. */
export type PatternTest = (
  call: PatternCall & { readonly input: Readonly<Record<string, unknown>> },
  history: readonly PatternCall[],
) => boolean;

export type PatternsOption =
  | PatternAction
  | {
      readonly default?: PatternAction;
      readonly rules?: Partial<Record<PatternId, PatternAction>>;
      /** Pairs of an earlier tool and a later one that are not suspicious together. */
      readonly allow?: readonly (readonly [string, string])[];
      readonly custom?: readonly { id: string; description: string; test: PatternTest; action?: PatternAction }[];
    };
