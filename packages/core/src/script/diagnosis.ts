// The hint for a failure. Each is chosen by the failure's kind, code or name, and where nothing true can be said there is none.
import { printShape, shapeOf, textOf, withTextForms, formOf } from "#schema";
import { tryParse } from "../data/json.js";
import { clip } from "../data/text.js";
import { CATCH_HINT, ERROR_GROUPS, type ErrorEntry } from "../model/error-codes.js";
import { errorEntry } from "../model/errors.js";
import type { ToolError } from "../model/failure.js";
import { listedName } from "../model/meta-tools.js";
import type { ScriptEnd } from "../model/script-end.js";
import { describeOutage, type Outage } from "../model/source.js";
import type { Access } from "../policy/access.js";
import { spellInScript } from "../policy/namespaces.js";
import type { EndedScript } from "./attempt.js";
import { wrapperNote } from "./cautions.js";
import { readHabit } from "./habits.js";
import type { ScriptServices } from "./services.js";
import { nearestTool, quoteNames } from "./tool-names.js";

/** What `vm.diagnostics` adds to a failure. */
export interface Diagnosis {
  readonly line?: number;
  readonly hint?: string;
  /** The real type of the latest result of each of the last few tools. */
  readonly shapes?: Record<string, string>;
  /** The first characters of those of them that are text. */
  readonly texts?: Record<string, string>;
}

type Threw = Extract<ScriptEnd, { kind: "threw" }>;

const MAX_TEXT_CHARS = 200;

export function diagnose(script: EndedScript, services: ScriptServices): Diagnosis {
  const { end, access } = script;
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
    case "threw":
      return { line: end.frames[0]?.line, ...explainThrown(end, script, services) };
    case "unserializable":
      return { hint: end.message.includes("Promise") ? "Await every promise in the value." : "Return plain data." };
    case "stopped":
      return { line: end.line, hint: errorEntry(end.error.code)?.hint };
    case "timeout":
      return { hint: timeoutHint(end, script.awaitedTools) };
  }
}

export function toolHint({ code, toolName }: ToolError, access: Access, services: ScriptServices): string | undefined {
  // A tool may give this code too, and that tool was called.
  if (code === "NOT_READ_ONLY" && !("tool" in access.decideCall(toolName)))
    return `Send the script to ${listedName("execute", services.settings)}, without \`resume\`.`;
  if (code !== "ACCESS_DENIED") {
    // A tool's own code may be any word, also one that ends scripts here.
    const entries: Record<string, ErrorEntry> = ERROR_GROUPS.CALL;
    return Object.hasOwn(entries, code) ? entries[code]?.hint : CATCH_HINT;
  }
  if (access.find(toolName)) return CATCH_HINT;
  if (access.unrestricted.find(toolName)) return "The tool is not in this request's allowedTools.";
  return whyAbsent(toolName, services) ?? suggestTool(toolName, access, services);
}

/** Why the app that a tool's name begins with has no tools, in either spelling of its name. */
export function whyAbsent(toolName: string, { registry }: ScriptServices): string | undefined {
  const outage = registry
    .absentApps()
    .find(({ appId }) => [appId, spellInScript(appId, "javascript")].some((name) => toolName.startsWith(`${name}.`)));
  return outage && describeOutage(outage);
}

/** The outage of the app whose namespace the script ended for want of. */
export function outageBehind({ end, absentAppUses }: EndedScript): Outage | undefined {
  if (end.kind !== "threw" || end.name !== "ReferenceError") return undefined;
  return absentAppUses.find(({ line }) => line === end.frames[0]?.line)?.outage;
}

function suggestTool(wanted: string, access: Access, { settings }: ScriptServices): string {
  const nearest = nearestTool(wanted, access, settings.profile.language.dialect);
  const find = `Find exact tool names with ${listedName("search", settings)}.`;
  if (!nearest) return find;
  if (!nearest.isClose) return `No usable name is close; the nearest is "${nearest.name}". ${find}`;
  const method = nearest.call.startsWith("callTool(") ? "" : `It is also ${nearest.call}. `;
  return `Did you mean "${nearest.name}"? ${method}${find}`;
}

function timeoutHint({ limit }: Extract<ScriptEnd, { kind: "timeout" }>, awaited: readonly string[]): string {
  if (limit === "computing") return "Check that each loop ends, or split the work over several scripts.";
  if (awaited.length === 0) return "The deadline counts waiting too. Split the work over several scripts.";
  return `The deadline passed while the script was waiting for ${quoteNames(awaited)}.`;
}

function explainThrown(end: Threw, script: EndedScript, services: ScriptServices): Diagnosis {
  const { name, message } = end;
  const line = script.input.script.split(/\r\n?|\n/)[(end.frames[0]?.line ?? 0) - 1] ?? "";
  if (name === "ReferenceError") return { hint: explainReference(end, line, script, services) };
  if (name === "EvalError") return { hint: "A script cannot generate code. Write it out instead." };
  if (name === "RangeError" || name === "InternalError")
    return { hint: /stack/i.test(message) ? "Check for endless recursion." : undefined };
  const { results } = script.observations;
  if (name === undefined || /\bthrow\b/.test(line)) return { hint: "The script threw this itself." };
  if (results.size === 0) return { hint: name === "TypeError" ? "Check the values on this line." : undefined };
  const shown = showResults(results);
  if (name !== "TypeError" && name !== "SyntaxError") return shown.texts ? shown : {};
  if (name === "SyntaxError") {
    const wasObject = /\[object \w+\]|unexpected token: 'object'/.test(message);
    if (wasObject) return { hint: "That value is already parsed. `shapes` has the real types.", ...shown };
    return { hint: line.includes("JSON.parse") ? notJsonHint(results) : undefined, ...shown };
  }
  const envelope =
    /\.content\??\.?\[|\.structuredContent\b/.test(line) && "A call gives the parsed result, without MCP's envelope.";
  const hints = [envelope, wrapperNote(results), "Compare this line with the real types in `shapes`."];
  return { hint: hints.filter(Boolean).join(" "), ...shown };
}

function explainReference(end: Threw, line: string, script: EndedScript, services: ScriptServices): string | undefined {
  const { settings } = services;
  const outage = outageBehind(script);
  if (outage) return describeOutage(outage);
  const name = /^'?([\w$]+)'? is not defined/.exec(end.message)?.[1];
  if (name === undefined) return undefined;
  if (name === "store" || name === "load") return "This server keeps no values between scripts.";
  const habit = readHabit(name, line);
  if (habit?.kind === "advice") return habit.advice;
  if (habit?.kind === "listing") return `Find tools with ${listedName("search", settings)}, outside the script.`;
  const nearest = habit && nearestTool(habit.toolName, script.access, settings.profile.language.dialect);
  if (nearest?.isClose) return `The tool "${nearest.name}" is called as \`await ${nearest.call}\`.`;
  if (habit?.certain)
    return `Call a tool with callTool(name, input). ${suggestTool(habit.toolName, script.access, services)}`;
  return "Declare the name first. A script has none of an earlier script's variables.";
}

function showResults(results: ReadonlyMap<string, string>): Pick<Diagnosis, "shapes" | "texts"> {
  const values = [...results].toReversed().map(([tool, json]) => [tool, tryParse(json)] as const);
  const shapes = values.map(([tool, value]) => {
    const text = textOf(value);
    const type = value === undefined ? "undefined" : printShape(shapeOf(value));
    return [tool, text === undefined ? type : withTextForms(type, [formOf(text)])];
  });
  const texts = values.flatMap(([tool, value]) => {
    const text = textOf(value);
    return text === undefined ? [] : [[tool, clip(text, MAX_TEXT_CHARS)]];
  });
  return { shapes: Object.fromEntries(shapes), ...(texts.length > 0 && { texts: Object.fromEntries(texts) }) };
}

const PARSERS: Readonly<Record<string, string>> = {
  "Python literal": "parseLiteral(text)",
  CSV: "CSV.parse(text)",
  YAML: "YAML.parse(text)",
  HTML: "DOMParser",
  XML: "DOMParser",
};

function notJsonHint(results: ReadonlyMap<string, string>): string {
  const [tool, json = ""] = [...results].at(-1) ?? [];
  const form = formOf(textOf(tryParse(json)) ?? "") ?? "";
  const advice =
    form in PARSERS
      ? ` The text from "${tool}" looks like ${form}, which ${PARSERS[form]} reads.`
      : " parseLiteral(text) is more lenient.";
  return `JSON.parse was given something that is not JSON.${advice}`;
}
