import { MAX_LOOP_ITERATIONS } from "#agentscript";
import { listedName } from "../../model/meta-tools.js";
import { PATTERN_IDS } from "../../model/patterns.js";
import type { Features, Language, Profile } from "../../model/profile.js";
import { canResume, type Settings } from "../../model/settings.js";

const EXAMPLE =
  "const {ids} = await callTool('list_orders', {}); " +
  "const orders = await parallel(ids, (id) => callTool('get_order', {id})); return orders.map((o) => o.total);";

const SHORT_EXAMPLE =
  "const {ids} = await callTool('list_orders', {}); return (await parallel(ids, id => callTool('get_order', {id}))).map(o => o.total)";

/** The globals of the `javascript` dialect that a model would not count on, by name. */
const HELPERS: Readonly<Record<string, string>> = {
  parallel: "parallel(items, fn)",
  getTool: "getTool(name)",
  console: "console.log",
  Buffer: "Buffer",
  DOMParser: "DOMParser",
  CSV: "CSV.parse (rows as objects)/stringify",
  YAML: "YAML.parse/stringify",
  parseLiteral: "parseLiteral(text) for Python/JS literals",
  crypto: "crypto.subtle.digest",
};

const PATTERNS: Readonly<Record<(typeof PATTERN_IDS)[number], string>> = {
  EXFIL_LIST_SEND: "a read, then a send",
  RAPID_ENUMERATION: "over 31 calls of one tool",
  CREDENTIAL_EXFIL: "a secret, then an external call",
  BULK_OPERATION: 'a bulk tool, "*" or a limit of 1000+',
  DELETE_AFTER_ACCESS: "a read, then a delete",
};

/** What a model must know to write a script, from the limits in force. */
export function executeDescription(settings: Settings): string {
  const { profile } = settings;
  const { language, features } = profile;
  const blocked = blockedPatterns(features);
  const refused = [...language.disabledBuiltins, ...language.disabledGlobals];
  const resumes = canResume(settings);
  const isSubset = language.dialect === "agentscript";
  return [
    isSubset
      ? "Run a script that calls tools and returns only the answer. It is the body of an async function."
      : "Run an async function body that calls tools. Return only the answer.",
    isSubset
      ? "`await callTool('name', {...})` gives the parsed result or throws; {throwOnError:false} as 3rd argument gives " +
        "{success,data|error}. A tool `a.b` is also `a.b({...})`."
      : "await callTool('a.b', input) or a.b(input) gives parsed JSON or text, or throws. callTool's 3rd argument: " +
        "{throwOnError:false} gives {success,data|error}, {raw:true} the whole MCP result. " +
        "Several texts arrive as an array if all JSON, else joined; huge integers as strings.",
    isSubset ? agentScript(language) : javaScript(profile, refused),
    refused.length > 0 && `Refused: ${refused.join(", ")}.`,
    blocked.length > 0 && `These stop a script: ${blocked.join("; ")}. Split such work over two scripts.`,
    features.toolErrors === "generic" && `A failed call does not say why; ${listedName("invoke", settings)} does.`,
    `Example: ${isSubset ? EXAMPLE : SHORT_EXAMPLE}`,
    resumes &&
      (isSubset
        ? "If a result has a runId, send it as `resume` with the fixed script: finished calls are replayed, not repeated. " +
          "It undoes nothing; a write whose arguments changed is sent as new."
        : "Send a result's runId as `resume` with the fixed script: finished calls are replayed, not repeated. " +
          "It undoes nothing; a changed write is sent as new."),
    `LIMITS: ${describeLimits(profile)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function agentScript({ allowLoops }: Language): string {
  const loops = allowLoops
    ? "for-of and for(;;) loops (no while, do-while, for-in)"
    : "for-of loops only (no for(;;), while, do-while, for-in)";
  return (
    `JavaScript subset: arrow functions, ${loops}, literal tool names, Math, JSON, Date, parallel(items, fn), ` +
    "getTool(name), mcpLog(level, message). No function, class, regex, Promise, Error (throw a string), Map, Set or console."
  );
}

function javaScript({ language, features }: Profile, refused: readonly string[]): string {
  const has = (name: string): boolean => !refused.includes(name);
  const helpers = Object.entries(HELPERS).flatMap(([name, text]) => (has(name) ? text : []));
  const keeps = features.keptValues && has("store") && has("load");
  return [
    "Any JavaScript or TypeScript; no imports, network or files.",
    !language.allowLoops && "Only for-of loops.",
    helpers.length > 0 && `Has ${helpers.join(", ")}.`,
    keeps && "store(key, value) and load(key), both sync, carry JSON to your next script.",
  ]
    .filter(Boolean)
    .join(" ");
}

function blockedPatterns({ patterns }: Features): string[] {
  const { default: fallback = "block", rules } = typeof patterns === "string" ? { default: patterns } : patterns;
  return PATTERN_IDS.filter((id) => (rules?.[id] ?? fallback) === "block").map((id) => PATTERNS[id]);
}

function describeLimits({ budgets, language }: Profile): string {
  const { timeoutMs, deadlineMs, maxSteps, maxOutputChars, callsPerMinute } = budgets;
  const subset = language.dialect === "agentscript";
  return [
    subset && `${MAX_LOOP_ITERATIONS} iterations per loop`,
    `${Math.min(timeoutMs, deadlineMs) / 1000}s timeout`,
    !subset && timeoutMs < deadlineMs && `${deadlineMs / 1000}s with waiting`,
    `${maxSteps} tool calls`,
    callsPerMinute < Infinity && `${callsPerMinute} calls a minute`,
    maxOutputChars < Infinity && `${maxOutputChars} characters of result`,
  ]
    .filter(Boolean)
    .join(", ");
}
