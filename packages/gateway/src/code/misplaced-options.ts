import { type FlowCtxOf, InvalidInputError, Plugin, ToolHook } from "codecall/host";
import { type Path, spell } from "../config/document.js";
import { isRecord } from "../values.js";
import { CODE_EXECUTION_TOOL } from "./tool.js";

/** The options, by their names in lower case and without separators, and by the command's flags. */
const OPTIONS = new Map([
  ["allowedservers", "allowed_servers"],
  ["maxtoolcalls", "max_tool_calls"],
  ["timeoutms", "timeout_ms"],
  ["timeout", "timeout_ms"],
]);
/** Ignored, one of these would make the writes that it was meant to hold back. So slips and synonyms count too. */
const NEARLY_DRY_RUN = /^(is|as)?(dry|d[a-z]{1,3}run$|ryrun$)|^(whatif|noop|simulate|planonly)$/;
const NEARLY_OPTIONS = /^(options?|opts)$/i;

export interface MisplacedOption {
  readonly path: Path;
  readonly message: string;
}

/** The options among `fields` that would go unread. One that restricts nothing, or that `options` repeats, is harmless. */
export function misplacedOptions(fields: object, options: unknown, path: Path = []): MisplacedOption[] {
  return Object.entries(fields).flatMap(([key, value]: [string, unknown]) => {
    if (path.length === 0 && key !== "options" && key !== "input" && isRecord(value))
      return misplacedOptions(value, options, [key]);
    const name = optionMeantBy(key);
    // Another field may hold anything, but for a dry run that is too great a risk.
    if (path.length > 0 && name !== "dry_run" && !NEARLY_OPTIONS.test(String(path[0]))) return [];
    if (name === undefined || !value || (Array.isArray(value) && value.length === 0)) return [];
    if (isRecord(options) && JSON.stringify(options[name]) === JSON.stringify(value)) return [];
    return [{ path: [...path, key], message: `This has no effect here. Send it as ${spell(["options", name])}` }];
  });
}

export function optionMeantBy(key: string): string | undefined {
  const letters = key.toLowerCase().replace(/[^a-z]/g, "");
  return NEARLY_DRY_RUN.test(letters) ? "dry_run" : OPTIONS.get(letters);
}

type Call = FlowCtxOf<"tools:call-tool">;

/** `code_execution` ignores a field that it does not know, but must never run a script without its restriction. */
@Plugin({ name: "misplaced-options" })
export class MisplacedOptionsPlugin {
  @ToolHook.Will("validateInput", { filter: ({ state }) => state.tool?.name === CODE_EXECUTION_TOOL })
  refuse({ state }: Call): void {
    const given = state.input.arguments;
    const issues = misplacedOptions(given, given.options).map(({ path, message }) => ({
      code: "custom" as const,
      path: [...path],
      message,
    }));
    if (issues.length > 0) throw new InvalidInputError(undefined, issues);
  }
}
