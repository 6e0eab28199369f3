// The requests whose activity record a release keeps, and today's code must match.
import { readFileSync } from "node:fs";
import { serving } from "../../../cli/test/command.js";
import { homeForTest, mock } from "../../../gateway/test/harness.js";
import { httpClient } from "../../../host/test/support.js";

const CALLS = [
  ["get_user", { username: "ada" }],
  ["refuse", {}],
  ["throws", {}],
  ["get_user", { username: 7, extra: true }],
  ["no_such_tool", {}],
] as const;

const STORED = {
  "look.ts": 'const name: string = call_tool("a", "get_user", input).result.name; name',
  "broken.js": 'call_tool("a", "ping", {}); throw new Error("no")',
};

const REQUESTS = [
  ["codecall_execute", { script: 'return a.get_user({ username: "ada" })' }],
  ["codecall_execute", { script: 'await a.ping({}); throw new Error("no")' }],
  ["codecall_execute", { script: "return a.ping({}) +* 1; // does not parse" }],
  ...CALLS.map(([tool, input]) => [
    "codecall_execute",
    { script: `return callTool("a.${tool}", ${JSON.stringify(input)})` },
  ]),
  ["codecall_execute", { script: 'return callTool("a.close_issue", { id: 1 })', allowedTools: ["a.ping"] }],

  ["code_execution", { code: "input.n * 2", input: { n: 21 } }],
  ["code_execution", { code: "const n: number = 1; n", language: "typescript" }],
  ["code_execution", { code: 'throw new Error("no")' }],
  ["code_execution", { code: "1 +* 1" }],
  ["code_execution", { script: "look", input: { username: "ada" } }],
  ["code_execution", { script: "broken" }],
  ["code_execution", { script: "no_such_script" }],
  ...CALLS.map(([tool, input]) => [
    "code_execution",
    { code: `call_tool("a", "${tool}", ${JSON.stringify(input)}).ok` },
  ]),
  ["code_execution", { code: 'call_tool("a", "ping", {})', options: { allowed_servers: ["listed"] } }],
  [
    "code_execution",
    { code: 'call_tool("a", "ping", {}); call_tool("a", "echo", {})', options: { max_tool_calls: 1 } },
  ],
  ["code_execution", { code: 'call_tools([{ server: "off", tool: "ping", args: { n: 1 } }])[0].ok' }],
  ["code_execution", { code: 'call_tool("nowhere", "ping", {}).ok' }],
  ["code_execution", { code: 'call_tool("a", "echo", input).ok', input: { long: "x".repeat(4000) } }],

  ...CALLS.map(([tool, input]) => ["codecall_invoke", { tool: `a.${tool}`, input }]),
  ...CALLS.map(([tool, input]) => [`listed_${tool}`, input]),
];

/** Sends each request to `codecall serve`, whose record starts as `earlier`, and gives the record's text. */
export async function recordActivity(earlier = "") {
  const place = homeForTest();
  place.configure({
    enable_code_execution: true,
    codecall: { appIds: ["a"] },
    mcpServers: { a: mock(), listed: mock(), off: mock("", { enabled: false }) },
  });
  for (const [name, code] of Object.entries(STORED)) place.write(`.codecall/scripts/${name}`, code);
  const file = place.write(".codecall/activity.jsonl", earlier);
  const gateway = await serving(place, [], { CODECALL_API_KEY: "key" });
  try {
    const client = await httpClient(`${gateway.origin}/mcp`, { modern: true, headers: { "x-api-key": "key" } });
    for (const [name, args] of REQUESTS) {
      // A refusal may be a protocol error. The record says what each request did.
      await client.callTool({ name, arguments: args }).catch(() => undefined);
    }
  } finally {
    await gateway.stop();
  }
  return readFileSync(file, "utf8");
}
