import { printShape, shapeOf } from "#schema";
import { distance } from "fastest-levenshtein";
import { tryParse } from "../data/json.js";
import { errorEntry } from "../model/errors.js";
import type { ToolError } from "../model/failure.js";
import { listedName } from "../model/meta-tools.js";
import type { ScriptEnd } from "../model/script-end.js";
import { describeOutage } from "../model/source.js";
import type { Access } from "../policy/access.js";
import { spellInScript } from "../policy/namespaces.js";
import type { EndedScript } from "./attempt.js";
import type { ScriptServices } from "./services.js";

/** What `vm.diagnostics` adds to a failure. */
export interface Diagnosis {
  readonly line?: number;
  readonly hint?: string;
  /** The real type of the latest result of each of the last few tools. */
  readonly shapes?: Record<string, string>;
}

const NO_SUCH_GLOBAL = "A script has no network, files, modules or process. Reach those through tools.";
const MISSING_GLOBAL = /\b(fetch|require|process|Buffer|window|document|XMLHttpRequest|Deno|__dirname)\b/;

export function diagnose(
  { end, observations, access, absentAppUses }: EndedScript,
  services: ScriptServices,
): Diagnosis {
  switch (end.kind) {
    case "returned":
      return {};
    case "syntax":
      return {
        line: end.line,
        hint: "Send the body of an async function, in JavaScript or TypeScript. Nothing was run.",
      };
    case "refused":
      return { line: end.issues[0]?.line, hint: "Remove what the message names. Nothing was run." };
    case "tool":
      return { line: end.line, hint: toolHint(end.error, access, services) };
    case "threw": {
      const line = end.frames[0]?.line;
      const use = end.name === "ReferenceError" ? absentAppUses.find((each) => each.line === line) : undefined;
      return { line, ...(use ? { hint: describeOutage(use.outage) } : thrownHint(end, observations.results)) };
    }
    case "unserializable":
      return { hint: "Return plain data, and await every promise in it." };
    case "stopped":
      return { line: end.line, hint: errorEntry(end.error.code)?.hint };
    case "timeout":
      return { hint: "Check that each loop ends, or split the work over several scripts." };
  }
}

export function toolHint({ code, toolName }: ToolError, access: Access, services: ScriptServices): string {
  if (code !== "ACCESS_DENIED")
    return errorEntry(code)?.hint ?? "To go on past a failed call, catch the error or pass { throwOnError: false }.";
  if (access.unrestricted.find(toolName)) return "The tool is not in this request's allowedTools.";
  const search = listedName("search", services.settings);
  return whyAbsent(toolName, services) ?? `${suggestName(toolName, access)}Find exact tool names with ${search}.`;
}

/** Why the app that a tool's name begins with has no tools, in either spelling of its name. */
export function whyAbsent(toolName: string, { registry }: ScriptServices): string | undefined {
  const outage = registry
    .absentApps()
    .find(({ appId }) => [appId, spellInScript(appId, "javascript")].some((name) => toolName.startsWith(`${name}.`)));
  return outage && describeOutage(outage);
}

function thrownHint(
  { name, message }: Extract<ScriptEnd, { kind: "threw" }>,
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
