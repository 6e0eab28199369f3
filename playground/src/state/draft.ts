// What the visitor has written. A share link and the browser's storage both hold it in this form.
import { signal } from "@preact/signals";
import exampleSource from "../example/help-desk.ts?raw";
import { FIRST_SCENARIO } from "../example/scenarios.ts";

export const EXAMPLE_SOURCE: string = exampleSource;

export interface Draft {
  readonly source: string;
  /** A meta-tool by the last part of its name, or another listed tool by `/` and its name. */
  readonly tool: string;
  readonly script: string;
  /** The other arguments of execute, as typed. */
  readonly fields: Readonly<Record<string, string>>;
  /** Each other tool's arguments, as typed. */
  readonly args: Readonly<Record<string, string>>;
}

export const draft = signal<Draft>({
  source: EXAMPLE_SOURCE,
  tool: "execute",
  script: FIRST_SCENARIO.script,
  fields: {},
  args: {},
});

export function edit(change: Partial<Draft>): void {
  draft.value = { ...draft.value, ...change };
}

/** Equal for two drafts that hold the same, in whatever order it was typed. An empty field is no field. */
export function contentOf({ source, tool, script, fields, args }: Draft): string {
  const filled = Object.entries(fields).filter(([, text]) => text !== "");
  return JSON.stringify([source, tool, script, filled.toSorted(), Object.entries(args).toSorted()]);
}

/** Throws unless the value is a draft. */
export function parseDraft(value: unknown): Draft {
  const { source, tool, script, fields, args } = (value ?? {}) as Record<string, unknown>;
  if (isText(source) && isText(tool) && isText(script) && isTexts(fields) && isTexts(args)) {
    return { source, tool, script, fields, args };
  }
  throw new TypeError("The value is not a draft");
}

function isText(value: unknown): value is string {
  return typeof value === "string";
}

function isTexts(value: unknown): value is Record<string, string> {
  return typeof value === "object" && value !== null && Object.values(value).every(isText);
}
