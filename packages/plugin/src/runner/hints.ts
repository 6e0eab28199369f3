import { distance } from "fastest-levenshtein";
import { tryParse } from "../json.js";
import type { Access } from "../policy/access.js";
import { printShape, shapeOf } from "#schema";
import type { Ending } from "./ending.js";
import type { Report } from "./execution.js";

/** What `vm.diagnostics` adds to a failure. */
export interface Diagnosis {
  readonly line?: number;
  readonly hint?: string;
  /** The real type of the latest result of each of the last few tools. */
  readonly shapes?: Record<string, string>;
}

const BY_CODE: Readonly<Record<string, string>> = {
  SELF_REFERENCE: "Call that tool from the client. In a script, getTool(name) gives a tool's schema.",
  INVALID_INPUT: "Fix the arguments as the message says.",
  APPROVAL_DECLINED: "Do not retry the call unless the user asks for it.",
  RATE_LIMIT_EXCEEDED: "Wait for details.retryAfterSeconds, and make fewer calls at once.",
  MAX_STEPS: "Check that each loop ends, and prefer tools that take a list.",
  MAX_OPERATIONS: "Log a summary rather than every item.",
  MEMORY: "Keep running totals rather than every record, and work a page at a time.",
  RESULT_SIZE: "Filter, count or slice in the script.",
  STALLED: "Check that every `new Promise` calls resolve or reject.",
  CALL_INPUT: "Send the data in smaller parts.",
  CALL_RESULT: "Ask the tool for less, with its own filter or paging.",
};

const NO_SUCH_GLOBAL = "A script has no network, files, modules or process. Reach those through tools.";
const MISSING_GLOBAL = /\b(fetch|require|process|Buffer|window|document|XMLHttpRequest|Deno|__dirname)\b/;

export function diagnose({ ending, observations }: Report, access: Access, search: string): Diagnosis {
  switch (ending.kind) {
    case "returned":
      return {};
    case "syntax":
      return {
        line: ending.line,
        hint: "Send the body of an async function, in JavaScript or TypeScript. Nothing was run.",
      };
    case "refused":
      return { line: ending.issues[0]?.line, hint: "Remove what the message names. Nothing was run." };
    case "tool":
      return { line: ending.line, hint: toolHint(ending, access, search) };
    case "threw":
      return { line: ending.frames[0]?.line, ...thrownHint(ending, observations.results) };
    case "unserializable":
      return { hint: "Return plain data, and await every promise in it." };
    case "stopped":
      return { line: ending.line, hint: BY_CODE[ending.breach.code] };
    case "timeout":
      return { hint: "Check that each loop ends, or split the work over several scripts." };
  }
}

export function toolHint(
  { error }: Extract<Ending, { kind: "tool" }>,
  access: Access,
  search: string,
): string | undefined {
  if (error.code === "WRITE_UNKNOWN")
    return "To go on without this call, catch the error or leave the call out, and resume.";
  if (error.code !== "ACCESS_DENIED")
    return BY_CODE[error.code] ?? "To go on past a failed call, catch the error or pass { throwOnError: false }.";
  const tool = access.unrestricted.find(error.toolName);
  if (tool) return "The tool is not in this request's allowedTools.";
  return `${suggestName(error.toolName, access)}Find exact tool names with ${search}.`;
}

function thrownHint(
  { name, message }: Extract<Ending, { kind: "threw" }>,
  recent: ReadonlyMap<string, string>,
): Diagnosis {
  if (name === "ReferenceError") {
    if (/\bIntl\b/.test(message)) return { hint: "This engine has no Intl. Format with toFixed or toISOString." };
    return {
      hint: MISSING_GLOBAL.test(message)
        ? NO_SUCH_GLOBAL
        : "Declare the name first. A tool is called with callTool(name, input).",
    };
  }
  if (name === "RangeError" || name === "InternalError")
    return { hint: "Check for endless recursion, or a value out of range." };
  if (name === "EvalError") return { hint: "A script cannot generate code. Write it out instead." };
  if (name !== "TypeError" && name !== "SyntaxError") return { hint: "The script threw this itself." };
  if (recent.size === 0) return { hint: "Check the values on this line, and that every callTool is awaited." };
  const shapes = [...recent]
    .toReversed()
    .map(([tool, json]) => [tool, json === "" ? "undefined" : printShape(shapeOf(tryParse(json)))]);
  return {
    hint: "callTool gives the parsed result, once awaited. Compare this line with the real types in `shapes`.",
    shapes: Object.fromEntries(shapes),
  };
}

/** Case and separators count for nothing, and neither does a server's prefix that was left out. */
function suggestName(wanted: string, access: Access): string {
  const fold = (name: string): string =>
    name
      .slice(0, 128)
      .toLowerCase()
      .replace(/[\s._:/-]/g, "");
  const target = fold(wanted);
  let best: { tool: ReturnType<Access["find"]>; cost: number } = { tool: undefined, cost: Infinity };
  for (const tool of access.list()) {
    const bare = tool.name.slice(tool.name.indexOf(".") + 1);
    const cost = Math.min(
      distance(target, fold(tool.name)),
      bare === tool.name ? Infinity : distance(target, fold(bare)) + 0.5,
    );
    if (cost < best.cost) best = { tool, cost };
  }
  if (!best.tool) return "";
  const name = access.nameOf(best.tool);
  // A model takes a confident suggestion, and a distant name may be some other write.
  return best.cost <= Math.max(2, target.length / 4)
    ? `Did you mean "${name}"? `
    : `No usable name is close; the nearest is "${name}". `;
}
