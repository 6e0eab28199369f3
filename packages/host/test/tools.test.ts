import { App, Tool, ToolContext, ToolNotFoundError, tool, z } from "codecall/host";
import { describe, expect, test, vi } from "vitest";
import { aborted, app, as, deferred, direct, fn, recordingLogger, relay } from "./support.js";

const echo = (name, metadata) => fn(name, (input) => input, metadata);

describe("input", () => {
  test("defaults are applied and unknown keys are stripped", async () => {
    const server = await direct({ tools: [echo("t", { inputSchema: { n: z.number().default(3) } })] });
    expect(await server.value("t", { other: 1 })).toEqual({ n: 3 });
    expect((await server.listTools()).tools).toStrictEqual([
      { name: "t", inputSchema: { type: "object", properties: { n: { type: "number", default: 3 } } } },
    ]);
  });

  test("a whole object's refinements apply, async ones too", async () => {
    const inputSchema = z.object({ a: z.number() }).refine(async ({ a }) => a > 0, "a must be positive");
    const server = await direct({ tools: [echo("t", { inputSchema })] });
    expect(await server.value("t", { a: 1 })).toEqual({ a: 1 });
    await expect(server.callTool("t", { a: 0 })).rejects.toMatchObject({
      code: "INVALID_INPUT",
      message: expect.stringMatching(/^Invalid tool input\nDetails: \[.*a must be positive/s),
      issues: [{ message: "a must be positive" }],
    });
    await expect(server.callTool("t", [1])).rejects.toThrow("Tool arguments must be an object");
  });

  test("raw schemas are listed as given, and arguments pass unchecked", async () => {
    const schema = { type: "object", properties: { a: { type: "string" } }, required: ["a"] };
    const server = await direct({ tools: [echo("t", { rawInputSchema: schema, rawOutputSchema: schema })] });
    expect(await server.value("t", { b: 1 })).toEqual({ b: 1 });
    expect((await server.listTools()).tools).toEqual([{ name: "t", inputSchema: schema, outputSchema: schema }]);
  });

  test("no JSON Schema is built before it is asked for", async () => {
    const getter = vi.fn(() => z.string());
    const server = await direct({ tools: [echo("t", { inputSchema: { a: z.lazy(getter) } })] });
    expect(getter).not.toHaveBeenCalled();
    expect(server.scope.tools.find("t").inputSchema.properties).toEqual({ a: { type: "string" } });
  });
});

describe("names", () => {
  test("a tool answers to its id, its full name and its aliases", async () => {
    const Desk = App({ name: " Help Desk! ", tools: [fn("Long name", () => 1, { id: "t", aliases: ["old"] })] })(
      class {},
    );
    const server = await direct({ apps: [Desk] });
    expect(await server.names()).toEqual(["t"]);
    for (const name of ["t", "Help-Desk:t", "old"]) expect(await server.value(name)).toBe(1);
    for (const name of ["Long name", "constructor", "__proto__", ""]) {
      await expect(server.callTool(name)).rejects.toEqual(new ToolNotFoundError(name));
    }
  });

  test.each([
    [{}, ["a:t", "b:t"], "a"],
    [{ visibility: "internal" }, ["t"], "b"],
    [{ visibility: "hidden" }, ["b:t"], "a"],
  ])("a listed name reaches its own tool when the first namesake has %o", async (first, listed, bare) => {
    const server = await direct({
      apps: [app("a", { tools: [fn("t", () => "a", first)] }), app("b", { tools: [fn("t", () => "b")] })],
    });
    expect(await server.names()).toEqual(listed);
    expect(await server.value(listed.at(-1))).toBe("b");
    expect(await server.value("t")).toBe(bare);
  });

  test("a tool that would spoil the listing is left out with one warning, and stays callable", async () => {
    const { lines, logger } = recordingLogger();
    const [fits, long] = ["x".repeat(64), "x".repeat(65)];
    const tools = [fn(fits), fn(long), fn("bad", undefined, { rawInputSchema: { type: "array" } })];
    const server = await direct({ logging: { logger }, tools });
    await server.names();
    expect(await server.names()).toEqual([fits]);
    expect(lines.map((line) => line.tool)).toEqual([`server:${long}`, "server:bad"]);
    expect(await server.value(long)).toBe(long);
  });

  test.each([
    [{}, true, true],
    [{ visibility: "hidden" }, false, true],
    [{ hideFromDiscovery: true }, false, true],
    [{ hideFromDiscovery: true, visibility: "public" }, true, true],
    [{ visibility: "internal" }, false, false],
    [{ availableWhen: { surface: ["agent"] } }, false, false],
    [{ availableWhen: { surface: ["agent", "mcp"] } }, true, true],
  ])("%j: listed %s, callable by a client %s", async (metadata, listed, callable) => {
    const server = await direct({ tools: [relay, fn("t", undefined, metadata)] });
    expect((await server.names()).includes("t")).toBe(listed);
    expect(await server.value("t").catch((error) => error.code)).toBe(callable ? "t" : "TOOL_NOT_FOUND");
    expect(await server.value("relay", { name: "t" })).toBe("t");
  });
});

describe("a nested call", () => {
  test("runs as the same caller, and knows its parents", async () => {
    const who = fn("who", (_input, ctx) => [ctx.caller, ctx.authInfo.user.sub, ...ctx.parents.map(({ name }) => name)]);
    const server = await direct({ tools: [relay, who] });
    const args = { name: "relay", args: { name: "who" } };
    expect(await server.value("relay", args, as("ann"))).toEqual(["user:ann", "ann", "relay", "relay"]);
  });

  test("reports dispatch only when the tool begins, and passes its progress on", async () => {
    const inner = fn("inner", (_input, ctx) => ctx.progress(1, 2, "half"), { inputSchema: { n: z.number() } });
    const outer = fn("outer", async (_input, ctx) => {
      const seen = [];
      const options = { onDispatch: () => seen.push("dispatch"), onProgress: (report) => seen.push(report) };
      await ctx.callTool("inner", {}, options).catch((error) => seen.push(error.code));
      await ctx.callTool(ctx.scope.tools.find("inner"), { n: 1 }, options);
      return seen;
    });
    const onProgress = vi.fn();
    expect(await (await direct({ tools: [inner, outer] })).value("outer", {}, { onProgress })).toEqual([
      "INVALID_INPUT",
      "dispatch",
      { progress: 1, total: 2, message: "half" },
    ]);
    expect(onProgress).not.toHaveBeenCalled();
  });

  test("reports the tool's return, also when its output is then refused", async () => {
    const outer = fn("outer", async (_input, ctx) => {
      const returned = [];
      for (const name of ["throws", "bad_output"]) {
        await expect(ctx.callTool(name, {}, { onReturn: () => returned.push(name) })).rejects.toThrow();
      }
      return returned;
    });
    const tools = [outer, fn("throws", () => Promise.reject(new Error("no"))), fn("bad_output", () => NaN)];
    expect(await (await direct({ tools })).value("outer")).toEqual(["bad_output"]);
  });

  test("is cancelled with its parent, and none starts afterwards", async () => {
    const [started, late, controller] = [deferred(), vi.fn(), new AbortController()];
    const inner = fn("inner", async (_input, { signal }) => {
      started.resolve();
      await aborted(signal);
      signal.throwIfAborted();
    });
    const outer = fn("outer", (_input, ctx) =>
      ctx.callTool("inner", {}, { signal: new AbortController().signal }).catch(() => ctx.callTool("late")),
    );
    const server = await direct({ tools: [inner, outer, fn("late", late)] });
    const call = server.callTool("outer", {}, { signal: controller.signal });
    await started.promise;
    controller.abort();
    await expect(call).rejects.toMatchObject({ code: "CANCELLED" });
    expect(late).not.toHaveBeenCalled();
  });

  test("cannot recurse without end", async () => {
    const server = await direct({ tools: [fn("loop", (_input, ctx) => ctx.callTool("loop"))] });
    await expect(server.callTool("loop")).rejects.toThrow("nested more than 32 deep");
  });
});

describe("callers", () => {
  const who = fn("who", (_input, { caller, signedIn, transport, authInfo }) => ({
    caller,
    signedIn,
    transport,
    sub: authInfo.user?.sub,
  }));

  test("the default one is the server's own connection", async () => {
    const [first, second] = [await direct({ tools: [who] }), await direct({ tools: [who] })];
    const seen = await first.value("who");
    expect(seen).toMatchObject({ signedIn: false, transport: "direct", sub: "direct" });
    expect(await first.value("who")).toEqual(seen);
    expect((await second.value("who")).caller).not.toBe(seen.caller);
  });

  test("different credentials never share a name, and a key does not appear in one", async () => {
    const server = await direct({ tools: [who] });
    const keys = ["secret-1", "secret-2"].map((token) => ({ authContext: { token } }));
    const all = [as("a"), as("a", { iss: "b" }), as("a", { iss: "c" }), as("a#b"), as("a%23b"), ...keys];
    const names = await Promise.all(all.map(async (options) => (await server.value("who", {}, options)).caller));
    expect(new Set(names).size).toBe(all.length);
    expect(names.join()).not.toContain("secret");
  });

  test("a disposed server refuses", async () => {
    const server = await direct({ tools: [who] });
    await server.dispose();
    await expect(server.callTool("who")).rejects.toThrow("DirectMcpServer has been disposed");
    await expect(server.listResources()).rejects.toThrow("DirectMcpServer has been disposed");
  });
});

describe("changing the tools", () => {
  test("an update is one step", async () => {
    const server = await direct({
      apps: [app("a", { tools: [fn("t")] }), app("b", { tools: [fn("t", undefined, { aliases: ["x"] })] })],
    });
    const { tools } = server.scope;
    const [seen, version] = [[], tools.version];
    tools.subscribe(() => expect.unreachable("a failing listener stops nothing"));
    const unsubscribe = tools.subscribe(() => seen.push(tools.list().map(({ fullName }) => fullName)));
    tools.update({ appId: "b", remove: ["t"], add: [fn("t", () => "new"), fn("u")] });
    expect(tools.version).toBe(version + 1);
    expect(await server.value("b:t")).toBe("new");
    expect(tools.find("x")).toBeUndefined();
    unsubscribe();
    expect([tools.remove("u"), tools.remove("u")]).toEqual([true, false]);
    expect(seen).toEqual([["a:t", "b:t", "b:u"]]);
  });

  test("a refused update changes nothing", async () => {
    const { tools } = (await direct({ tools: [fn("t"), fn("u")] })).scope;
    const before = tools.list();
    expect(() => tools.update({ remove: ["t"], add: [fn("v"), fn("u")] })).toThrow('already a tool "server:u"');
    expect(() => tools.add(fn("v"), "nowhere")).toThrow('no app "nowhere"');
    expect(tools.list()).toBe(before);
  });

  test("the entry of a replaced tool reaches nothing", async () => {
    const swap = fn("swap", (_input, ctx) => {
      const old = ctx.scope.tools.find("t");
      ctx.scope.tools.update({ remove: [old], add: [fn("t")] });
      return ctx.callTool(old);
    });
    await expect((await direct({ tools: [swap, fn("t")] })).callTool("swap")).rejects.toThrow('Tool "t" not found');
  });
});

describe("an author's mistake", () => {
  test.each([
    [{ name: "" }, "at name"],
    [{ inputSchema: undefined }, "at inputSchema"],
    [{ inputSchema: { type: "object" } }, "JSON goes in rawInputSchema"],
    [{ visibility: "private" }, "at visibility"],
    [{ rateLimit: { maxRequests: 0 } }, "at rateLimit.maxRequests"],
    [{ timeout: { executeMs: 2 ** 31 } }, "at timeout.executeMs"],
    [{ authorities: { role: { any: ["admin"] } } }, "at authorities"],
    [{ authorities: { roles: {} } }, "at authorities"],
    [{ authorities: [] }, "at authorities"],
  ])("%j is refused where it is written", (metadata, message) => {
    expect(() => tool({ name: "t", inputSchema: {}, ...metadata })).toThrow(message);
  });

  test.each([
    [{ tools: [class Bare extends ToolContext {}] }, "lists Bare, which is not declared with @Tool"],
    [
      { tools: [tool({ name: "t", inputSchema: {} })] },
      /^The server lists .* not declared with @Tool or tool\(metadata\)\(handler\)$/,
    ],
    [{ apps: [new (app("a"))()] }, /lists an instance of .*\. List the class itself/],
    [{ tools: [undefined] }, "circular import"],
    [{ tools: [Tool({ name: "t", inputSchema: {} })(class {})] }, "must extend ToolContext"],
    [{ tools: [fn("t"), fn("t")] }, "already a tool"],
    [{ apps: [app("a"), app("a")] }, 'Two apps have the id "a"'],
    [{ tools: [fn("t", undefined, { authorities: "admin" })] }, 'needs the profile "admin"'],
    [{ throtle: {} }, 'Unrecognized key: "throtle"'],
    [{ requestState: { key: "short" } }, "32 bytes"],
  ])("stops the start (%#)", async (config, message) => {
    await expect(direct(config)).rejects.toThrow(message);
  });
});

test("a tool class without execute stops the start, and one that has it as a field does not", async () => {
  @Tool({ name: "misspelt", inputSchema: {} })
  class Misspelt extends ToolContext {
    run() {}
  }
  @Tool({ name: "field", inputSchema: {} })
  class Field extends ToolContext {
    execute = () => ({ ran: true });
  }
  @Tool({ name: "needy", inputSchema: {} })
  class Needy extends ToolContext {
    name = this.scope.info.name;
    execute = () => ({ ran: this.name !== "" });
  }
  await expect(direct({ tools: [Misspelt] })).rejects.toThrow(
    'The class of tool "misspelt" needs an execute(input) method',
  );
  const server = await direct({ tools: [Field, Needy] });
  expect([await server.value("field"), await server.value("needy")]).toEqual([{ ran: true }, { ran: true }]);
});
