import {
  DynamicPlugin,
  Plugin,
  RateLimitError,
  ToolHook,
  buildPartitionContext,
  createGuardManager,
} from "codecall/host";
import { describe, expect, test } from "vitest";
import { onBothEngines, shared, signedIn, start } from "./harness.js";
import { ok, stub } from "./stubs.js";

const codesOf = (name, count, input = "{}") => `
  const results = await parallel(Array(${count}).fill(0), () => callTool("${name}", ${input}, { throwOnError: false }));
  return results.map(({ error }) => error?.code ?? "ok");`;
const untilAborted = (signal) => new Promise((resolve) => signal.addEventListener("abort", resolve));

@Plugin({ name: "script-quota" })
class ScriptQuota extends DynamicPlugin<object> {
  readonly #guards = createGuardManager({ config: { enabled: true } });

  @ToolHook.Will("acquireQuota", { filter: ({ state }) => state.tool?.name === "codecall:execute" })
  async take({ state }) {
    const partition = buildPartitionContext(state.toolContext.context);
    const limit = { maxRequests: 2, partitionBy: "userId" } as const;
    const { allowed, retryAfterMs = 0 } = await (await this.#guards).checkRateLimit("scripts", limit, partition);
    if (!allowed) throw new RateLimitError(Math.ceil(retryAfterMs / 1000));
  }
}

onBothEngines("the host's guards", (engine) => {
  describe("on a tool", () => {
    @Plugin({ name: "stamp" })
    class Stamp extends DynamicPlugin<object> {
      @ToolHook.Did("execute", { filter: ({ state }) => state.tool?.name === "stamped" })
      stamp({ state }) {
        state.toolContext.output = { via: state.parents.map(({ name }) => name) };
      }
    }
    const signals: AbortSignal[] = [];
    let onHang = () => {};
    const desk = shared({
      engine,
      app: { plugins: [Stamp] },
      tools: [
        stub("stamped"),
        stub("admin", { authorities: { roles: { any: ["admin"] } } }),
        stub("refund", { authorities: { guards: [({ input }) => !(input.amount > 100)] } }),
        stub("scarce", { rateLimit: { maxRequests: 2, partitionBy: "userId" } }),
        stub("single", { concurrency: { maxConcurrent: 1 } }, (_, { signal }) => untilAborted(signal)),
        stub("limited", { timeout: { executeMs: 20 } }, (_, { signal }) => untilAborted(signal)),
        stub("hangs", {}, (_, { signal }) => (signals.push(signal), onHang(), untilAborted(signal))),
        stub("reports", {}, (_, context) => context.progress(1, 2, "Half way").then(() => ({}))),
      ],
    });
    const run = async (script, caller?) => (await desk()).execute(script, {}, caller);

    test("its hooks run for a script's call", async () => {
      expect(await run("return callTool('stamped', {});")).toEqual(ok({ via: ["codecall:execute"] }));
    });

    test("authorities judge the script's caller, and each call's input", async () => {
      expect(await run(codesOf("admin", 1), signedIn("root", { roles: ["admin"] }))).toEqual(ok(["ok"]));
      expect(await run(codesOf("admin", 1), signedIn("ann"))).toEqual(ok(["ACCESS_DENIED"]));
      expect(await run(codesOf("refund", 1, "{ amount: 100 }"))).toEqual(ok(["ok"]));
      expect(await run(codesOf("refund", 1, "{ amount: 101 }"))).toEqual(ok(["EXECUTION"]));
    });

    test("rateLimit counts a script's calls and invoke's together, for each caller", async () => {
      expect(await run(codesOf("scarce", 3), signedIn("ann"))).toEqual(ok(["ok", "ok", "EXECUTION"]));
      expect((await (await desk()).invoke("scarce", {}, signedIn("ann")))._meta.code).toBe("RATE_LIMIT_EXCEEDED");
      expect(await run(codesOf("scarce", 1), signedIn("bob"))).toEqual(ok(["ok"]));
    });

    test("concurrency refuses a second call at once", async () => {
      const script =
        "callTool('single', {}); return (await callTool('single', {}, { throwOnError: false })).error.code;";
      expect(await run(script)).toEqual(ok("EXECUTION"));
    });

    test("timeout is a TIMEOUT that the script can handle", async () => {
      expect(await run(codesOf("limited", 1))).toEqual(ok(["TIMEOUT"]));
    });

    test("a client's cancellation reaches it", async () => {
      const controller = new AbortController();
      onHang = () => setTimeout(() => controller.abort());
      const { status } = await run("await callTool('hangs', {}); await callTool('hangs', {});", {
        signal: controller.signal,
      });
      expect([status, signals.map(({ aborted }) => aborted)]).toEqual(["runtime_error", [true]]);
    });

    test("its progress reaches the client, through a script and through invoke", async () => {
      const seen: any[] = [];
      const caller = { onProgress: (progress) => seen.push(progress) };
      await run("await callTool('reports', {});", caller);
      await (await desk()).invoke("reports", {}, caller);
      expect(seen).toEqual([
        { progress: 1, message: "Half way" },
        { progress: 1, total: 2, message: "Half way" },
      ]);
    });
  });

  test("throttle counts each meta-tool and each tool that a script calls, and a hook can count scripts alone", async () => {
    const throttle = { enabled: true, defaultRateLimit: { maxRequests: 4 }, globalConcurrency: { maxConcurrent: 1 } };
    const { execute, search } = await start({
      engine,
      tools: [stub("ping")],
      server: { throttle },
      app: { plugins: [ScriptQuota] },
    });
    const refused = {
      code: "RATE_LIMIT_EXCEEDED",
      message: expect.stringMatching(/^Rate limit exceeded\. Retry after \d+ seconds$/),
    };
    expect(await execute(codesOf("ping", 5), {}, signedIn("ann"))).toEqual(ok(["ok", "ok", "ok", "ok", "EXECUTION"]));
    expect(await execute("return 2;", {}, signedIn("ann"))).toEqual(ok(2));
    await expect(execute("return 3;", {}, signedIn("ann"))).rejects.toMatchObject(refused);
    expect(await execute("return 1;", {}, signedIn("bob"))).toEqual(ok(1));
    for (const _ of Array(4)) await search(["ping"]);
    await expect(search(["ping"])).rejects.toMatchObject(refused);
  });

  test("sandbox.maxActive and maxQueued refuse a script that finds no room", async () => {
    let entered;
    const inside = new Promise<() => void>((resolve) => (entered = resolve));
    const tools = [stub("hold", {}, () => new Promise((release) => entered(() => release({}))))];
    const { execute } = await start({ engine, tools, sandbox: { maxActive: 1, maxQueued: 0 } });
    const first = execute("return callTool('hold', {});");
    const release = await inside;
    expect((await execute("return 1;")).error).toMatchObject({ name: "SandboxBusyError", code: "SANDBOX_BUSY" });
    release();
    expect(await first).toEqual(ok({}));
  });
});
