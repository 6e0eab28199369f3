import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { RELEASES, pathOf } from "../releases.js";
import { findBreaks } from "./compare.mjs";

const root = join(import.meta.dirname, "../../../..");

/** Each of these changes a type alone, and the changelog names it. */
const KNOWN = {
  "0.1.0": [
    // `rules` can stand in its place. It is there in all options that a program of 0.1.0 writes.
    ...["CodeCallPlugin.[inputType]", "CodeCallPlugin.options", "CodeCallPluginOptions", "CodeCallPluginOptionsInput"]
      .concat("codeCallPluginOptionsSchema<output>")
      .map((type) => `${type}.approvals.require: is now optional`),
    // They never returned the value under test.
    ...["toBeError", "toBeSuccessful", "toContainResource", "toContainTool", "toHaveMimeType", "toHaveTextContent"].map(
      (matcher) => `Matchers.${matcher}(): was T, is void`,
    ),
  ],
};

/** These use the types of `@openai/agents`, an optional peer, and so are compared only where that is installed. */
const NEED_PEER = {
  "0.2.0": ["OpenAiAgentsOptions.caller(runContext)", "toOpenAiAgents()"].map((path) => `${path}: does not resolve`),
};

test.each(RELEASES)("today's declarations take nothing from a user of %s", (release) => {
  const hasPeer = existsSync(join(root, "node_modules/@openai/agents"));
  const expected = [KNOWN[release], hasPeer ? [] : NEED_PEER[release]].flatMap((lines) => lines ?? []).toSorted();
  expect(findBreaks(pathOf(release, "types"), root)).toEqual(expected);
});

/** Compares 0.1.0 with a copy of itself. In each edit's file, the text must stand, and its first place is replaced. */
function breaksAfter(edits, rearrange = (_copy) => {}) {
  const original = pathOf("0.1.0", "types");
  const copy = realpathSync(mkdtempSync(join(tmpdir(), "codecall-declarations-")));
  try {
    cpSync(original, copy, { recursive: true });
    symlinkSync(join(root, "node_modules"), join(copy, "node_modules"), "junction");
    for (const [file, text, replacement] of edits) {
      const path = join(copy, file.endsWith(".json") ? file : `${file.replace("/", "/src/")}.d.ts`);
      const source = readFileSync(path, "utf8");
      expect(source).toContain(text);
      writeFileSync(path, source.replace(text, replacement));
    }
    rearrange(copy);
    return findBreaks(original, copy);
  } finally {
    rmSync(copy, { recursive: true });
  }
}

describe("the comparison", () => {
  // prettier-ignore
  const BREAKS = [
    ["codecall/host: no longer exports errorResult", "host/index", ", errorResult", ""],
    ["codecall: no longer exports RunLease", "plugin/index", "RunLease, ", ""],
    ["codecall/host: no longer exports the value Scope", "host/index", "export { Scope }", "export type { Scope }"],
    ["codecall/gateway: no longer exports withCodeCall", "package.json", '"./gateway":', '"./proxy":'],
    ["ServerConfig.instructions: is gone", "host/declare/app", "instructions?: string;", ""],
    ["ServerConfig.info.title: is now required", "host/declare/app", "title?: string;", "title: string;"],
    ["ThrottleConfig.region: is new and required", "host/guards/limits", "keyPrefix?:", "region: string; keyPrefix?:"],
    ['RedisOptions.whileDown: no longer accepts "refuse"', "host/redis/connection", '"refuse" | ', ""],
    ["ToolMetadata.codecall: is gone", "plugin/options/schema", "codecall?: CodeCallToolMetadata;", ""],
    ["CodeCallToolMetadata.source: is gone", "plugin/options/schema", "source?: string;", ""],
    ["codeCallSidecarOptionsSchema<input>.allowComposites: is gone", "plugin/options/schema", "allowComposites:", "other:"],
    ["ToolRegistry.remove(tool): no longer accepts string", "host/tools/registry", "remove(tool: string | ", "remove(tool: "],
    ["ToolRegistry.add: requires more arguments", "host/tools/registry", "appId?: string): T", "appId: string): T"],
    ["ToolContext.callTool(options): is gone", "host/tools/context", ", options?: CallToolOptions)", ")"],
    ["ToolContext.parents: is now protected", "host/tools/context", "get parents", "protected get parents"],
    ["PromptContext.check: is new and required", "host/content/prompts", "abstract execute", "abstract check(): void; abstract execute"],
    ["new ToolNotFoundError: requires more arguments", "host/errors", "(name: string);", "(name: string, app: string);"],
    ["RunStore.flush: is new and required", "plugin/runs/store", "release(", "flush(): void; release("],
    ["RunStore.claim(): no longer accepts \"busy\"", "plugin/runs/store", ' | "busy"', ""],
    ["ApprovalQuestion.message: is gone", "plugin/runs/approvals", "readonly message: string;", ""],
    ["AuditEvent.timestamp: is now optional", "plugin/audit", "timestamp:", "timestamp?:"],
    ["AuditEvent.executionId: was string, is any", "plugin/audit", "executionId: string", "executionId: any"],
    ['TransportKind: may now be "ws"', "host/identity", '"stdio" | ', '"ws" | "stdio" | '],
    ["RunningServer.drain: is gone", "host/serve", "drain(): Promise<void>;", ""],
    ['HookFamily.Will(stage): no longer accepts "acquireQuota"', "host/flows/flows", '"acquireQuota", ', ""],
    ["CallFields.rawOutput: is gone", "host/flows/flows", "rawOutput?: unknown;", ""],
    ["Fixtures.server: is gone", "testing/fixtures", "server: RunningServer<string>;", ""],
    ["Matchers.toBeSuccessful: is gone", "testing/matchers", "toBeSuccessful(): T;", ""],
    ["Matchers.toBeError(code): no longer accepts number", "testing/matchers", "string | number", "string"],
    ["CodeCallPluginOptionsInput.embedding.embed: does not resolve", "package.json", '"#search":', '"#find":'],
  ];
  let breaks;
  beforeAll(() => void (breaks = breaksAfter(BREAKS.map(([, ...edit]) => edit))));

  test.each(BREAKS)("reports %s", (line) => {
    expect(breaks).toContain(line);
  });

  test("passes additions, wider parameters, narrower results, and files that are moved", () => {
    const edits = [
      ["host/index", "export { Scope }", "export declare const extra: 1; export { Scope }"],
      ["host/declare/app", "instructions?: string;", "instructions?: string | string[]; motto?: string;"],
      ["host/declare/tool", "title?: string;", "title?: string; cost?: number;"],
      ["host/tools/entry", "readonly fullName", "readonly addedAt: number; readonly fullName"],
      ["host/tools/context", "get parents", "private helper; retry(): void; get parents"],
      ["host/tools/context", "call: ToolCall", "call: { other: 1 }"],
      ["host/tools/registry", "list():", "clear(): void; list(appId?: string):"],
      ["host/tools/registry", "find(name: string): ToolEntry | undefined", "find(name: string | URL): ToolEntry"],
      ["host/scope", "abstract readonly logger", "abstract readonly startedAt: number; abstract readonly logger"],
      ["host/flows/flows", "rawOutput?: unknown;", "rawOutput?: unknown; attempt: number;"],
      ["host/flows/flows", '"acquireQuota", ', '"acquireQuota", "audit", '],
      ["plugin/options/schema", "allowComposites:", "extra: z.ZodOptional<z.ZodString>; allowComposites:"],
      ["plugin/options/schema", "topK:", "depth: z.ZodDefault<z.ZodNumber>; topK:"],
      ["plugin/options/schema", "readonly fullName", "readonly title: string; readonly fullName"],
      ["plugin/runs/approvals", "readonly message", "readonly runId: string; readonly message"],
      ["plugin/audit", "readonly timestamp", "readonly sequence: number; readonly timestamp"],
      ["plugin/runs/store", "readonly holder", "readonly since: number; readonly holder"],
      ["plugin/runs/store", "release(", "flush?(): void; release("],
      ["testing/client", "client: Client;", "client: Client; close(): void;"],
      ["testing/matchers", "toBeSuccessful(): T;", "toBeSuccessful(): T; toBeSlow(): T;"],
      ["package.json", '"#search":', '"#core": "./core/src/index.js", "#search":'],
    ];
    const move = (copy) => {
      renameSync(join(copy, "plugin"), join(copy, "core"));
      mkdirSync(join(copy, "plugin/src"), { recursive: true });
      writeFileSync(join(copy, "plugin/src/index.d.ts"), 'export * from "#core"; export { default } from "#core";');
    };
    expect(breaksAfter(edits, move)).toEqual([]);
  });
});
