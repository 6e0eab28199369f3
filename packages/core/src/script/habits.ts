// Scripts as they are written for other products. A name that is not defined here gets the spelling that works.

const NO_HOST = "A script has no network, files, modules or process. Reach those through tools.";
const CALL_BY_NAME = "Call a tool with `await callTool(name, input)`, which gives its parsed result.";

const HABITS: readonly (readonly [names: string, advice: string])[] = [
  ["fetch axios XMLHttpRequest WebSocket require process Deno Bun __dirname __filename fs os module exports", NO_HOST],
  ["document window cheerio $ JSDOM", 'Parse HTML with `new DOMParser().parseFromString(text, "text/html")`.'],
  ["Papa csv parseCsv parseCSV", "Parse CSV with `CSV.parse(text)`."],
  ["yaml jsyaml", "Parse YAML with `YAML.parse(text)`."],
  ["JSON5 ast", "Parse a Python or JavaScript literal with `parseLiteral(text)`."],
  [
    "text output print final_answer finalAnswer setResult emit",
    "Give the answer with `return value`, and log with `console.log`.",
  ],
  ["image", "Return the image block, or a value that holds it. A call gives its blocks with { raw: true }."],
  ["exit", "End the script with `return`."],
  ["log notify", "Log with `console.log`."],
  ["sleep delay wait", "Wait with `await new Promise((done) => setTimeout(done, ms))`."],
  ["call_tool call_tools callMCPTool callMcpTool invoke invokeTool useTool use_mcp_tool", CALL_BY_NAME],
  ["input args params", "A script here has no input. Write the values into it."],
  ["Intl", "This engine has no Intl. Format with toFixed or toISOString."],
];

const ADVICE = new Map(HABITS.flatMap(([names, advice]) => names.split(" ").map((name) => [name, advice])));

/** Objects under which other products keep their tools. */
const HOLDERS = new Set("tools tool codemode mcp servers functions api client connectors default_api".split(" "));
const LISTERS = new Set("ALL_TOOLS listTools list_tools searchTools search_tools __interfaces".split(" "));
const TOOL_PREFIX = /^(mcp__|external_)/;

export type Habit =
  | { readonly kind: "advice"; readonly advice: string }
  | { readonly kind: "listing" }
  /** `certain` is false for a bare call, which may as well be of a function that the script forgot to declare. */
  | { readonly kind: "tool"; readonly toolName: string; readonly certain: boolean };

/** What the script meant by a name that is not defined, from the line that has it. */
export function readHabit(name: string, line: string): Habit | undefined {
  if (LISTERS.has(name)) return { kind: "listing" };
  const path = calledPath(name, line);
  const advice = ADVICE.get(name);
  if (advice !== undefined) return { kind: "advice", advice };
  if (!path) return HOLDERS.has(name) ? { kind: "advice", advice: CALL_BY_NAME } : undefined;
  const steps = HOLDERS.has(name) ? path.slice(1) : path;
  const toolName = steps.join(".").replace(TOOL_PREFIX, "");
  if (toolName === "" || ADVICE.get(toolName) === CALL_BY_NAME || toolName === "callTool")
    return { kind: "advice", advice: CALL_BY_NAME };
  return { kind: "tool", toolName, certain: HOLDERS.has(name) || TOOL_PREFIX.test(name) };
}

/** As in `["tools", "s", "say-hello"]` for `tools.s["say-hello"](`. Undefined if the line has no such call. */
function calledPath(name: string, line: string): string[] | undefined {
  for (const [chain] of line
    .slice(0, 10_000)
    .matchAll(/(?<![\w$.])[\w$]+(?:\.[\w$]+|\[["'`][^"'`]*["'`]\]){0,8}(?=\()/g)) {
    const path = chain.split(/\.|\[["'`]|["'`]\]/).filter(Boolean);
    if (path[0] === name) return path;
  }
  return undefined;
}
