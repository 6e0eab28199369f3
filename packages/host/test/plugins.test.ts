import {
  DynamicPlugin,
  FlowHooksOf,
  ListToolsHook,
  Plugin,
  Provider,
  ProviderScope,
  PublicMcpError,
  Scope,
  Tool,
  ToolContext,
  ToolHook,
  ToolNotFoundError,
  z,
} from "codecall/host";
import { describe, expect, test, vi } from "vitest";
import { aborted, app, direct, fn, relay } from "./support.js";

/** A plugin as plain JavaScript declares one, from pairs of a hook decorator and its method. */
function plugin(hooks, metadata) {
  class Made extends DynamicPlugin {}
  hooks.forEach(([decorate, method], index) => {
    Made.prototype[`hook${index}`] = method;
    decorate(Made.prototype, `hook${index}`);
  });
  return Plugin({ name: "made", ...metadata })(Made);
}

describe("providers", () => {
  test("a global one is built once, and a per-request one is shared by nested calls", async () => {
    let count = 0;
    @Provider({ name: "Global" })
    class Global {
      id = ++count;
    }
    @Provider({ name: "Local", scope: ProviderScope.CONTEXT, inject: () => ["ticket"] })
    class Local {
      constructor(ticket) {
        this.id = ticket;
      }
    }
    const ticket = { provide: "ticket", scope: ProviderScope.CONTEXT, useFactory: async () => ++count };
    const ids = fn("ids", (_input, ctx) => [ctx.get(Global).id, ctx.get(Local).id]);
    const twice = fn("twice", async (_input, ctx) =>
      (await Promise.all([ctx.callTool("ids"), ctx.callTool("ids")])).flatMap(
        (result) => result.structuredContent.value,
      ),
    );
    const server = await direct({
      tools: [twice],
      apps: [app("a", { providers: [Global, Local, ticket], tools: [ids] })],
    });
    expect(await server.value("twice")).toEqual([1, 2, 1, 2]);
    expect(await server.value("twice")).toEqual([1, 3, 1, 3]);
  });

  test("a per-request factory's failure reaches only the tools that need it", async () => {
    const providers = [
      { provide: "db", scope: ProviderScope.CONTEXT, useFactory: () => Promise.reject(new Error("down")) },
    ];
    const server = await direct({ providers, tools: [fn("free"), fn("needy", (_input, ctx) => ctx.get("db"))] });
    expect(await server.value("free")).toBe("free");
    await expect(server.callTool("needy")).rejects.toThrow("down");
  });

  test("an app sees the server's providers and its plugins' exports, and nothing else", async () => {
    const value = (name) => ({ provide: name, useValue: name });
    const names = ["root", "shown", "kept", "wide"];
    const look = fn("look", (_input, ctx) => names.filter((name) => ctx.tryGet(name)));
    const plugins = [
      plugin([], { providers: [value("shown"), value("kept")], exports: ["shown"] }),
      plugin([], { scope: "server", exports: [value("wide")] }),
    ];
    const server = await direct({
      providers: [value("root")],
      apps: [
        app("a", { plugins, tools: [look] }),
        app("b", { tools: [look, fn("get", (_input, ctx) => ctx.get("shown"))] }),
      ],
    });
    expect(await server.value("a:look")).toEqual(["root", "shown", "wide"]);
    expect(await server.value("b:look")).toEqual(["root", "wide"]);
    await expect(server.callTool("get")).rejects.toThrow(
      'Provider "shown" is not available: not found in local or parent registries',
    );
  });

  test("a factory gets the one instance that a later plugin exports", async () => {
    const Audit = Provider({ name: "Audit" })(class {});
    const server = await direct({
      providers: [{ provide: "mine", inject: () => [Audit, Scope], useFactory: async (...both) => both }],
      tools: [fn("t", (_input, ctx) => [ctx.get("mine")[0] === ctx.get(Audit), ctx.get("mine")[1] === ctx.scope])],
      apps: [app("a", { plugins: [plugin([], { scope: "server", providers: [Audit], exports: [Audit] })] })],
    });
    expect(await server.value("t")).toEqual([true, true]);
  });

  const needs = (provide, other, scope) => ({ provide, scope, inject: () => [other], useFactory: () => 1 });
  test.each([
    [[needs("a", "b"), needs("b", "a")], "circle: a -> b -> a"],
    [[needs("a", "b", "context"), needs("b", "a", "context")], "circle: a -> b -> a"],
    [[needs("a", "b", "context")], 'Provider "b" is not available'],
    [[needs("a", "b"), needs("b", Scope, "context")], "it belongs to a request"],
    [[{ provide: "a" }], "exactly one of useValue"],
  ])("a broken set stops the start (%#)", async (providers, message) => {
    await expect(direct({ providers })).rejects.toThrow(message);
  });
});

describe("plugins", () => {
  @Plugin({ name: "counter" })
  class Counter extends DynamicPlugin {
    constructor({ from = 0 }) {
      super({ from: z.number().parse(from) });
    }
    static dynamicProviders = ({ from }) => [{ provide: "count", useValue: { calls: from } }];
    static dynamicTools = () => [fn("count", (_input, ctx) => ctx.get("count").calls)];

    @ToolHook.Will("execute")
    count() {
      this.get("count").calls++;
    }
  }

  test("init() checks its options at once", () => {
    expect(() => Counter.init({ from: "x" })).toThrow("expected number");
  });

  test("servers that share one init() each have their own state", async () => {
    const config = { plugins: [Counter.init({ from: 10 })] };
    const [first, second] = [await direct(config), await direct(config)];
    expect([await first.value("count"), await first.value("count"), await second.value("count")]).toEqual([11, 12, 11]);
  });

  test("the bare class goes through init(), and options can come from providers", async () => {
    class Seven extends Counter {
      static init = (options) => super.init({ from: 7, ...options });
    }
    const deferred = Counter.init({ inject: () => ["start"], useFactory: async (from) => ({ from }) });
    const server = await direct({
      providers: [{ provide: "start", useValue: 100 }],
      apps: [app("a", { plugins: [Seven] }), app("b", { plugins: [deferred] })],
    });
    expect(await server.names()).toEqual(["counter:count", "counter-2:count"]);
    expect([await server.value("counter:count"), await server.value("counter-2:count")]).toEqual([8, 101]);
  });

  test("a failed start disposes what had started, last first", async () => {
    const events = [];
    @Plugin({ name: "life" })
    class Life extends DynamicPlugin {
      async onStart() {
        events.push(`start ${this.options.id}`);
        if (this.options.id === 2) throw new Error("no engine");
      }
      async onDispose() {
        events.push(`dispose ${this.options.id}`);
        throw new Error("which stops no other");
      }
    }
    await expect(direct({ plugins: [1, 2, 3].map((id) => Life.init({ id })) })).rejects.toThrow("no engine");
    expect(events).toEqual(["start 1", "start 2", "dispose 2", "dispose 1"]);
  });

  test("a server-wide plugin is registered once", async () => {
    const plugins = [plugin([], { scope: "server" })];
    await expect(direct({ apps: [app("a", { plugins }), app("b", { plugins })] })).rejects.toThrow("only once");
  });
});

describe("hooks", () => {
  const withHooks = (hooks, tools = [fn("t")]) => direct({ plugins: [plugin(hooks)], tools });

  test("run as Will, Around, the stage, Did; by priority, then by registration", async () => {
    const seen = [];
    const note = (label) => async () => void seen.push(label);
    const around = (label) => async (_ctx, next) => [seen.push(`${label}(`), await next(), seen.push(`)${label}`)];
    const server = await withHooks(
      [
        [ToolHook.Did("execute"), note("did")],
        [ToolHook.Stage("execute"), note("stage")],
        [ToolHook.Around("execute", { priority: 2 }), around("inner")],
        [ToolHook.Around("execute", { priority: 1 }), around("outer")],
        [ToolHook.Around("execute", { filter: async () => false }), around("skipped")],
        [ToolHook.Will("execute"), note("will-1")],
        [ToolHook.Will("execute"), note("will-2")],
        [ToolHook.Will("execute", { priority: -1 }), note("will-0")],
        [ToolHook.Will("execute", { filter: () => false }), note("skipped")],
      ],
      [fn("t", note("tool"))],
    );
    await server.callTool("t");
    expect(seen.join(" ")).toBe("will-0 will-1 will-2 outer( inner( tool stage )inner )outer did");
  });

  test("after a failure, Did is skipped and the last stages still run", async () => {
    const seen = [];
    const stages = ["validateInput", "execute", "validateOutput", "releaseSemaphore", "releaseQuota", "finalize"];
    const hooks = stages.map((stage) => [
      ToolHook.Did(stage),
      ({ state }) => seen.push(`${stage}:${state.error?.code}`),
    ]);
    const server = await withHooks(hooks, [fn("t", (_input, ctx) => ctx.fail(new PublicMcpError("no", "NO")))]);
    await expect(server.callTool("t")).rejects.toThrow("no");
    expect(seen).toEqual(["validateInput:undefined", "releaseSemaphore:NO", "releaseQuota:NO", "finalize:NO"]);
  });

  test("can rename a call, and replace its input and output", async () => {
    const server = await withHooks(
      [
        [ToolHook.Will("findTool"), ({ state }) => state.set("input", { ...state.input, name: "t" })],
        [ToolHook.Will("execute"), ({ state }) => (state.toolContext.input = { n: state.toolContext.input.n + 1 })],
        [ToolHook.Did("execute"), ({ state }) => (state.toolContext.output *= 10)],
        [ToolHook.Will("finalize"), ({ state }) => state.set({ rawOutput: state.rawOutput + 1 })],
        [ToolHook.Did("finalize"), ({ state }) => (state.output._meta = { seen: true })],
      ],
      [fn("t", ({ n }) => n, { inputSchema: { n: z.number().default(1) } })],
    );
    expect(await server.callTool("other")).toMatchObject({ structuredContent: { value: 21 }, _meta: { seen: true } });
  });

  test.each([
    [ToolHook.Will("parseInput"), (ctx) => ctx.respond({ cached: true })],
    [ToolHook.Will("execute"), (ctx) => ctx.state.toolContext.respond({ cached: true })],
    [ToolHook.Around("execute"), (ctx) => (ctx.state.toolContext.output = { cached: true })],
  ])("can answer in the tool's place (%#)", async (...hook) => {
    const handler = vi.fn();
    expect(await (await withHooks([hook], [fn("t", handler)])).value("t")).toEqual({ cached: true });
    expect(handler).not.toHaveBeenCalled();
  });

  test("Around can try again after a timeout", async () => {
    let tries = 0;
    const flaky = fn("t", (_input, { signal }) => (++tries === 1 ? aborted(signal) : signal.aborted), {
      timeout: { executeMs: 5 },
    });
    const server = await withHooks([[ToolHook.Around("execute"), (_ctx, next) => next().catch(next)]], [flaky]);
    expect((await server.callTool("t")).structuredContent).toEqual({ value: false });
  });

  test("a stage that Around does not await still finishes first", async () => {
    const slow = fn("t", () => new Promise((resolve) => setTimeout(resolve, 5, "late")));
    expect(
      await (await withHooks([[ToolHook.Around("execute"), (_ctx, next) => void next()]], [slow])).value("t"),
    ).toBe("late");
  });

  test("can refuse a client and let a tool through", async () => {
    const filter = ({ state }) => state.origin === "client" && state.tool.name === "t";
    const refuse = (ctx) => ctx.fail(new ToolNotFoundError("t"));
    const server = await withHooks([[ToolHook.Did("findTool", { filter }), refuse]], [relay, fn("t")]);
    await expect(server.callTool("t")).rejects.toThrow('Tool "t" not found');
    expect(await server.value("relay", { name: "t" })).toBe("t");
  });

  test("an app's call hooks cover its tools and its plugins' tools; list hooks cover the server", async () => {
    const seen = { app: [], server: [] };
    const watch = (scope) =>
      plugin([[ToolHook.Will("findTool"), ({ state }) => seen[scope].push(state.input.name)]], { scope });
    const shout = ({ state }) => state.resolvedTools.forEach((each) => (each.finalName = each.finalName.toUpperCase()));
    const sibling = plugin([[ListToolsHook.Did("resolveConflicts"), shout]], { scope: "server", tools: [fn("meta")] });
    const server = await direct({
      apps: [
        app("a", { tools: [fn("own")], plugins: [watch("app"), watch("server"), sibling] }),
        app("b", { tools: [fn("far")] }),
      ],
    });
    for (const name of ["own", "meta", "far"]) await server.callTool(name);
    expect(seen).toEqual({ app: ["own", "meta"], server: ["own", "meta", "far"] });
    expect(await server.names()).toEqual(["OWN", "META", "FAR"]);
  });

  test("a provider's hooks run, and so do a tool's own, on the call's instance", async () => {
    @Provider({ name: "Doubler" })
    class Doubler {
      @ToolHook.Did("execute")
      double({ state }) {
        state.toolContext.output *= 2;
      }
    }
    @Tool({ name: "t", inputSchema: {} })
    class Own extends ToolContext {
      n = 1;
      @ToolHook.Will("execute")
      prepare() {
        this.n++;
      }
      execute() {
        return this.n;
      }
    }
    const server = await direct({ providers: [Doubler], tools: [Own] });
    expect([await server.value("t"), await server.value("t")]).toEqual([4, 4]);
  });

  test("mistakes are named", async () => {
    expect(() => ToolHook.Will("applyUI")).toThrow('has no stage "applyUI"');
    expect(() => FlowHooksOf("tools:run")).toThrow('no flow "tools:run"');
    expect(() => ToolHook.Will("execute")(class {}.prototype, "missing")).toThrow("must be an instance method");
    const server = await withHooks([[ToolHook.Will("findTool"), ({ state }) => state.required.tool]]);
    await expect(server.callTool("t")).rejects.toThrow('no "tool" at this stage');
  });
});
