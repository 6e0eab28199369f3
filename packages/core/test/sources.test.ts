// A source's contract holds alike in createCodeCall and in the plugin, where its calls also pass the host's flow.
import { createCodeCall } from "codecall/core";
import { ToolHook } from "codecall/host";
import { describe, expect, test } from "vitest";
import { deferred } from "../../host/test/support.js";
import { start as startPlugin } from "../../plugin/test/harness.js";
import { failureOf, start } from "./harness.js";

const tool = (name, appId = "mail") => ({ name, appId, inputSchema: { type: "object" } });

const WAYS = {
  async createCodeCall(options) {
    const { codeCall, execute } = await start(options);
    return { execute, search: (query) => codeCall.search({ queries: [query] }) };
  },
  async "the plugin"(options) {
    const { execute, search } = await startPlugin({ vm: { preset: "full" }, ...options });
    return { execute, search: (query) => search([query]) };
  },
};

describe.each(Object.keys(WAYS))("a source in %s", (way) => {
  const open = WAYS[way];

  test("gives values as they are, and alone decides what a failure did", async () => {
    const outcomes = {
      list: { kind: "value", value: [1, 2] },
      text: { kind: "result", result: { content: [{ type: "text", text: '{"a":1}' }] } },
      // Each message says the opposite of its effect.
      lost: { kind: "failure", effect: "unknown", code: "RELAY_LOST", message: "Nothing happened" },
      refused: { kind: "failure", effect: "none", message: "The connection timed out", retryAfterSeconds: 3 },
      reported: {
        kind: "failure",
        effect: "unknown",
        message: "No",
        result: { content: [{ type: "text", text: "No" }], isError: true },
      },
      secret: { kind: "failure", effect: "none", code: "DB_PASSWORD_WRONG" },
      shapeless: { kind: "value", result: 5 },
    };
    const call = async (_, { how }) => outcomes[how] ?? Promise.reject(new Error("A private detail"));
    const { execute } = await open({ sources: [{ tools: () => [tool("mail.send")], call }] });
    const sendAll = `const got = []; for (const how of ${JSON.stringify([...Object.keys(outcomes), "throws"])})
      got.push(await mail.send({ how }).catch((e) => [e.code, e.message, e.details]));`;
    const failed = ["EXECUTION", 'Tool "mail.send" execution failed', null];
    expect((await execute(`${sendAll} return got`)).result).toEqual([
      [1, 2],
      { a: 1 },
      ["RELAY_LOST", "Nothing happened", null],
      ["EXECUTION", "The connection timed out", { retryAfterSeconds: 3 }],
      ["EXECUTION", "No", null],
      failed,
      failed,
      failed,
    ]);
    const { writes } = await execute(`${sendAll} throw new Error("Show the writes")`);
    expect(writes.map(({ status }) => status)).toEqual(
      "done done unknown failed unknown failed unknown unknown".split(" "),
    );
  });

  test("leaves a write that is cut off unknown, unless it said that it had not sent it", async () => {
    const [all, began] = [deferred(), new Set()];
    const call = (_, { how }, { setSent }) => {
      if (how !== "silent") setSent(false);
      if (how === "sent") setSent(true);
      if (began.add(how).size === 3) all.resolve();
      return how === "wait" ? all.promise.then(() => ({ kind: "value", value: 1 })) : new Promise(() => {});
    };
    const { execute } = await open({ sources: [{ tools: () => [tool("mail.send")], call }] });
    const { writes } = await execute(
      `for (const how of ["silent", "queued", "sent"]) mail.send({ how }); await mail.send({ how: "wait" }); return 1`,
    );
    expect(writes.map(({ status, code }) => code ?? status)).toEqual(["unknown", "NOT_SENT", "unknown", "done"]);
  });

  test("may change its tools, and tells the model of an app that is down", async () => {
    let [tools, outages, changed]: any = [
      [],
      [{ appId: "my-mail", state: "down", reason: "it is asleep", advice: "Wait" }],
    ];
    const source = {
      start: ({ toolsChanged }) => void (changed = toolsChanged),
      tools: () => tools,
      outages: () => outages,
      call: async () => ({ kind: "value", value: "sent" }),
    };
    const { execute, search } = await open({ sources: [source] });
    const message = 'The server "my-mail" is unavailable: it is asleep. Wait.';
    expect((await search("send")).warnings).toContainEqual({ type: "server_unavailable", message });
    for (const script of [`\nreturn my_mail.send({})`, `return callTool("my-mail.send", {})`])
      expect((await execute(script)).error.hint).toBe(message);
    expect((await execute(`typo;\nmy_mail.send({})`)).error.hint).toContain("Declare the name first");

    [tools, outages] = [[tool("my-mail.send", "my-mail")], []];
    changed();
    expect(await search("send")).toMatchObject({ tools: [{ name: "my-mail.send", appId: "my-mail" }], warnings: [] });
    expect((await execute(`return my_mail.send({})`)).result).toBe("sent");
  });

  test("that cannot start stops the start, and every source is closed", async () => {
    const closed: string[] = [];
    const source = (name, start?) => ({ start, tools: () => [], call() {}, close: () => void closed.push(name) });
    const sources = [source("good"), source("bad", () => Promise.reject(new Error("No licence")))];
    await expect(open({ sources })).rejects.toThrow("No licence");
    expect(closed).toEqual(["good", "bad"]);
  });
});

test("a source that is not ready delays no tool that is known, and no request that is cancelled", async () => {
  const slow = { tools: () => [], call() {}, ready: () => new Promise(() => {}) };
  const { execute, invoke } = await start({ sources: [slow], tools: { one: { execute: () => 1 } } });
  expect((await invoke("one")).result).toBe(1);
  expect((await execute("return 1", {}, { signal: AbortSignal.timeout(20) })).error.code).toBe("CANCELLED");
});

test("tools of one name are told apart by their apps, and two that cannot be stop the start", async () => {
  const source = (appId) => ({
    tools: () => [tool("send", appId)],
    call: async () => ({ kind: "value", value: appId }),
    instructions: `Mind ${appId}.`,
  });
  const { codeCall, invoke } = await start({ sources: [source("mail"), source("chat")] });
  expect((await codeCall.search({ queries: ["send"] })).tools.map(({ name }) => name).sort()).toEqual([
    "chat:send",
    "mail:send",
  ]);
  expect((await invoke("chat:send")).result).toBe("chat");
  expect(codeCall.instructions).toMatch(/\n\nMind mail\.\n\nMind chat\.$/);
  const twice: any = { sources: [source("mail"), source("mail")] };
  expect((await failureOf(createCodeCall(twice))).message).toBe('Two tools are named "mail:send". Rename one of them');
});

describe("in the plugin, a source's tools", () => {
  test("obey the mode and the host's guards, and every call of them is activity", async () => {
    const [records, events] = [[] as any[], [] as any[]];
    const { server, invoke, listed } = await startPlugin({
      mode: "metadata_driven",
      sources: [{ tools: () => [tool("mail.send")], call: async () => ({ kind: "value", value: { sent: true } }) }],
      onActivity: (record) => records.push(record),
      onAudit: ({ type }) => events.push(type),
      server: { throttle: { enabled: true, defaultRateLimit: { maxRequests: 2 } } },
    });
    expect(await listed()).toContain("mail.send");
    expect((await server.callTool("mail.send", { to: "ann" })).structuredContent).toEqual({ sent: true });
    expect((await invoke("mail.send", { to: "bob" })).structuredContent).toEqual({ sent: true });
    expect((await invoke("mail.send", { to: "eve" }))._meta.code).toBe("RATE_LIMIT_EXCEEDED");
    expect(records.map(({ server, tool, input, error }) => [server, tool, input.to, error])).toEqual([
      ["mail", "send", "ann", undefined],
      ["mail", "send", "bob", undefined],
      ["mail", "send", "eve", "RATE_LIMIT_EXCEEDED"],
    ]);
    expect(events).toEqual(["codecall:invoke:performed", "codecall:invoke:performed"]);
  });

  test("stay in doubt when a hook makes a call again and the second try is refused", async () => {
    class Retry {
      @ToolHook.Around("execute", { filter: ({ state }) => state.tool?.name === "mail.send" })
      again(_flow, next) {
        return next().catch(next);
      }
    }
    const effects = ["unknown", "none"];
    const call = async () => ({ kind: "failure", effect: effects.shift(), message: "No" });
    const server = { providers: [{ provide: Retry, useValue: new Retry() }] };
    const { execute } = await startPlugin({
      vm: { preset: "full" },
      sources: [{ tools: () => [tool("mail.send")], call }],
      server,
    });
    expect([(await execute(`await mail.send({})`)).writes, effects]).toMatchObject([[{ status: "unknown" }], []]);
  });
});
