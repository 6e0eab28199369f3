import * as exported from "codecall";
import { CodeCallPlugin, codeCallModeSchema, codeCallPluginOptionsSchema } from "codecall";
import { FrontMcpInstance, z } from "codecall/host";
import { describe, expect, onTestFinished, test } from "vitest";
import { META_TOOLS, appOf, namesOf, stub } from "./stubs.js";

test("the package exports these values, and the plugin as its default", () => {
  expect(Object.keys(exported)).toEqual(
    expect.arrayContaining([
      "AUDIT_EVENT_TYPES",
      "AuditLoggerService",
      "CodeCallPlugin",
      "codeCallDirectCallsOptionsSchema",
      "codeCallEmbeddingOptionsSchema",
      "codeCallModeSchema",
      "codeCallPluginOptionsSchema",
      "codeCallSidecarOptionsSchema",
      "codeCallVmOptionsSchema",
      "codeCallVmPresetSchema",
      "embeddingStrategySchema",
      "synonymExpansionConfigSchema",
    ]),
  );
  expect(exported.default).toBe(CodeCallPlugin);
});

test("every option is optional, with these defaults", () => {
  expect(codeCallPluginOptionsSchema.parse({})).toEqual({
    mode: "codecall_only",
    topK: 8,
    toolNames: "original",
    vm: { preset: "secure" },
    sandbox: { maxQueued: 256 },
    embedding: {
      strategy: "tfidf",
      language: "en",
      modelName: "Xenova/all-MiniLM-L6-v2",
      cacheDir: "./.cache/transformers",
      useHNSW: false,
      synonymExpansion: { enabled: true, additionalSynonyms: [], replaceDefaults: false, maxExpansionsPerTerm: 5 },
    },
    sidecar: {
      enabled: false,
      extractionThreshold: 65_536,
      maxReferenceSize: 4_194_304,
      maxTotalSize: 16_777_216,
      maxResolvedSize: 8_388_608,
      allowComposites: false,
    },
  });
});

test("an instance made with new stops the start, and points to init()", async () => {
  const config = { info: { name: "t", version: "1" }, plugins: [new CodeCallPlugin({})] };
  await expect(FrontMcpInstance.createDirect(config)).rejects.toThrow("List CodeCallPlugin.init(options), without new");
});

describe("init() throws a ZodError that names the option", () => {
  const issueOf = (options) => {
    try {
      CodeCallPlugin.init(options);
    } catch (error) {
      return error instanceof z.ZodError ? error.issues[0] : error;
    }
  };

  test("in a readable message, with the option that was meant", () => {
    expect(() => CodeCallPlugin.init({ preset: "full" })).toThrow(
      'Invalid CodeCall options:\n  Unrecognized key: "preset"; did you mean vm.preset?',
    );
    expect(() => CodeCallPlugin.init({ approvals: { rules: [{ tool: "a", action: "ask" }] } })).toThrow(
      'approvals.rules[0]: Unrecognized key: "tool"; did you mean tools?',
    );
  });

  test("and lists the modes for a misspelt one", () => {
    expect(issueOf({ mode: "codecall-only" })).toMatchObject({
      path: ["mode"],
      message: 'Invalid option: expected one of "codecall_only"|"codecall_opt_in"|"metadata_driven"',
    });
  });

  test.each([
    ["appIds", { appIds: "desk" }],
    ["topK", { topK: 0 }],
    ["maxDefinitions", { maxDefinitions: -1 }],
    ["toolNames", { toolNames: "short" }],
    ["includeTools", { includeTools: ["get_ticket"] }],
    ["directCalls.enabled", { directCalls: { allowedTools: [] } }],
    ["directCalls.filter", { directCalls: { enabled: true, filter: true } }],
    ["vm.preset", { vm: { preset: "safe" } }],
    ["vm.timeoutMs", { vm: { timeoutMs: "5000" } }],
    ["vm.maxSteps", { vm: { maxSteps: Number.NaN } }],
    ["vm.memoryMb", { vm: { memoryMb: 2 } }],
    ["vm.disabledGlobals", { vm: { disabledGlobals: "JSON" } }],
    ["vm.patterns", { vm: { patterns: "warn" } }],
    ["vm.patterns.rules", { vm: { patterns: { rules: { EXFIL: "off" } } } }],
    ["sandbox.engine", { sandbox: { engine: "vm" } }],
    ["embedding.strategy", { embedding: { strategy: "bm25" } }],
    ["embedding.embed", { embedding: { strategy: "tfidf", embed: () => [] } }],
    ["sidecar.extractionThreshold", { sidecar: { extractionThreshold: 0 } }],
  ])("%s", (path, options) => {
    expect(issueOf(options).path.join(".")).toBe(path);
  });

  test("also for one that does not exist", () => {
    expect(issueOf({ vm: { timeout: 100 } })).toMatchObject({ path: ["vm"], message: 'Unrecognized key: "timeout"' });
  });
});

test("codeCallModeSchema checks a mode read from the environment", () => {
  expect(codeCallModeSchema.parse("metadata_driven")).toBe("metadata_driven");
  expect(() => codeCallModeSchema.parse("metadata")).toThrow(z.ZodError);
});

describe("wherever it is registered, the plugin covers every app", () => {
  const configWith = (onApp, onServer) => ({
    info: { name: "support", version: "1.0.0" },
    logging: { level: "off" as const },
    plugins: onServer,
    apps: [appOf("desk", { tools: [stub("ping")], plugins: onApp }), appOf("billing", { tools: [stub("pay")] })],
  });

  test.each([
    ["init() on an app", [CodeCallPlugin.init()], []],
    ["init({}) on the server", [], [CodeCallPlugin.init({})]],
    ["the bare class", [CodeCallPlugin], []],
    ["options from a factory", [CodeCallPlugin.init({ inject: () => [], useFactory: () => ({}) })], []],
  ])("%s", async (_, onApp, onServer) => {
    const server = await FrontMcpInstance.createDirect(configWith(onApp, onServer));
    onTestFinished(() => server.dispose());
    expect(namesOf((await server.listTools()).tools)).toEqual(META_TOOLS);
    await expect(server.callTool("pay")).rejects.toMatchObject({ code: "TOOL_NOT_FOUND" });
    const { structuredContent } = await server.callTool("codecall:invoke", { tool: "pay", input: {} });
    expect(structuredContent).toEqual({ ran: "pay" });
  });

  test("so a second registration stops the start", async () => {
    await expect(FrontMcpInstance.createDirect(configWith([CodeCallPlugin], [CodeCallPlugin]))).rejects.toThrow(
      'The plugin "codecall" covers the whole server, so register it only once',
    );
  });
});
