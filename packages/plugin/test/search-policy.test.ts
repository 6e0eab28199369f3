import { CodeCallPlugin } from "codecall";
import { FrontMcpInstance, tool } from "codecall/host";
import { expect, onTestFinished, test, vi } from "vitest";

const declare = (name, authorities?) => tool({ name, inputSchema: {}, authorities })(() => ({}));

async function start(tools, options = {}) {
  const plugins = [CodeCallPlugin.init(options)];
  const server = await FrontMcpInstance.createDirect({
    info: { name: "test", version: "1" },
    tools,
    plugins,
    logging: { level: "off" },
  });
  onTestFinished(() => server.dispose());
  let callers = 0;
  async function search(query, roles = []) {
    const caller = { authContext: { user: { sub: `caller-${callers++}`, roles } } };
    const { structuredContent } = await server.callTool("codecall:search", { queries: [query] }, caller);
    return [structuredContent.tools.map(({ name }) => name), structuredContent.totalAvailableTools];
  }
  return { server, search };
}

test("rules share a verdict only when they are the same rule", async () => {
  const needs = (role) => (context) => context.user.roles.includes(role);
  const { search } = await start([
    declare("ticket_1", { roles: { any: ["agent"] } }),
    declare("ticket_2", { roles: { any: ["agent"] } }),
    declare("ticket_3", { not: { roles: { any: ["agent"] } } }),
    declare("ticket_4", { guards: [needs("agent")] }),
    declare("ticket_5", { guards: [needs("admin")] }),
  ]);
  expect(await search("ticket", ["agent"])).toEqual([["ticket_1", "ticket_2", "ticket_4"], 3]);
  expect(await search("ticket", ["admin"])).toEqual([["ticket_3", "ticket_5"], 2]);
});

test("a rule repeated on many tools is judged once a search", async () => {
  const guard = vi.fn(() => true);
  const { search } = await start([1, 2, 3].map((n) => declare(`ticket_${n}`, { guards: [guard] })));
  await search("ticket");
  expect(guard).toHaveBeenCalledTimes(1);
});

test("the count of available tools follows changes", async () => {
  const { server, search } = await start([declare("ticket_1")]);
  expect(await search("ticket")).toEqual([["ticket_1"], 1]);
  server.scope.tools.add(declare("ticket_2"));
  expect(await search("ticket")).toEqual([["ticket_1", "ticket_2"], 2]);
});

test("in a large catalogue, includeTools hides a tool at once and shows one within a second", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  let hidden = "ticket_new";
  const tools = [...Array.from({ length: 10_000 }, (_, n) => `other${n}`), "ticket_old", "ticket_new"];
  const { search } = await start(
    tools.map((name) => declare(name)),
    { includeTools: ({ name }) => name !== hidden },
  );
  expect(await search("ticket")).toEqual([["ticket_old"], 10_001]);
  hidden = "ticket_old";
  expect(await search("ticket")).toEqual([[], 10_001]);
  vi.advanceTimersByTime(1_000);
  expect(await search("ticket")).toEqual([["ticket_new"], 10_001]);
});

test("the server answers while a large catalogue is being indexed, and a tool added meanwhile is found", async () => {
  const { server, search } = await start(Array.from({ length: 5000 }, (_, n) => declare(`other${n}`)));
  const first = search("ticket").then(() => "searched");
  expect(await Promise.race([first, new Promise((resolve) => setTimeout(resolve, 0, "had a turn"))])).toBe(
    "had a turn",
  );
  server.scope.tools.add(declare("ticket_1"));
  expect(await search("ticket")).toEqual([["ticket_1"], 5001]);
});
