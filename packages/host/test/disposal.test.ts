import { DynamicPlugin, Plugin, Provider, ProviderScope, prompt } from "codecall/host";
import { expect, test } from "vitest";
import { app, deferred, direct, fn, recordingLogger } from "./support.js";

const disposable = (log, name) => ({ onDispose: () => void log.push(name) });
const provider = (log, name, metadata = {}) =>
  Provider({ name, ...metadata })(
    class {
      async onDispose() {
        await Promise.resolve();
        log.push(name);
      }
    },
  );

test("providers are disposed once, after the plugins and before what they depend on", async () => {
  const log = [];
  const Pool = provider(log, "pool");
  const Repo = provider(log, "repo", { inject: () => [Pool] });
  const plugin = Plugin({ name: "p" })(
    class extends DynamicPlugin {
      override onDispose = () => log.push("plugin");
    },
  );
  const server = await direct({
    plugins: [plugin],
    providers: [Repo, Pool, { provide: "alias", inject: () => [Pool], useFactory: (pool) => pool }],
    apps: [
      app("a", {
        providers: [
          { provide: "made", useFactory: async () => disposable(log, "made") },
          { provide: "given", useValue: disposable(log, "given") },
          { provide: "socket", useValue: 7, onDispose: (value) => log.push(`socket ${value}`) },
        ],
      }),
    ],
  });
  expect(log).toEqual([]);
  await Promise.all([server.dispose(), server.dispose()]);
  expect(log).toEqual(["plugin", "socket 7", "made", "repo", "pool"]);
});

test("a hook that throws is logged, and the rest still run", async () => {
  const log = [];
  const { lines, logger } = recordingLogger();
  const broken = { provide: "broken", useValue: 1, onDispose: () => Promise.reject(new Error("stuck")) };
  await (await direct({ providers: [provider(log, "pool"), broken], logging: { logger } })).dispose();
  expect([log, lines]).toMatchObject([["pool"], [{ level: "error", provider: "broken" }]]);
});

test("a start that fails disposes what it had built", async () => {
  const log = [];
  const failing = { provide: "late", useFactory: () => Promise.reject(new Error("no database")) };
  await expect(direct({ providers: [provider(log, "pool"), failing] })).rejects.toThrow("no database");
  expect(log).toEqual(["pool"]);
});

test("a request's provider is disposed when the request ends, however it ends", async () => {
  const log = [];
  const Work = provider(log, "work", { scope: ProviderScope.CONTEXT });
  const Pool = provider(log, "pool");
  const alias = { provide: "alias", scope: ProviderScope.CONTEXT, inject: () => [Pool], useFactory: (pool) => pool };
  const server = await direct({
    providers: [Work, Pool, alias],
    tools: [
      fn("inner", (_input, ctx) => ctx.get(Work) && "inner"),
      fn("outer", async (_input, ctx) => (await ctx.callTool("inner"), log.push("outer ends"))),
      fn("fails", (_input, ctx) => ctx.get(Work) && ctx.fail(new Error("no"))),
    ],
    prompts: [prompt({ name: "p" })((_args, ctx) => ctx.get(Work) && "text")],
  });
  await server.callTool("outer");
  expect(log.splice(0)).toEqual(["outer ends", "work"]);
  await expect(server.callTool("fails")).rejects.toThrow("no");
  await server.getPrompt("p");
  expect(log).toEqual(["work", "work"]);
});

test("a call that outlasts its request never gets a provider that has been disposed", async () => {
  let built = 0;
  const log = [];
  const release = deferred();
  const work = {
    provide: "work",
    scope: ProviderScope.CONTEXT,
    useFactory: () => ++built,
    onDispose: (n) => log.push(n),
  };
  let again;
  let first;
  const start = fn("start", (_input, ctx) => {
    again = () => ctx.callTool("slow", {}, { detached: true });
    first = again();
  });
  const slow = fn("slow", (_input, ctx) => release.promise.then(() => ctx.get("work")));
  await (await direct({ providers: [work], tools: [start, slow] })).callTool("start");
  expect(log).toEqual([]);
  release.resolve();
  expect([(await first).structuredContent, (await again()).structuredContent]).toEqual([{ value: 1 }, { value: 2 }]);
  expect(log).toEqual([1, 2]);
});
