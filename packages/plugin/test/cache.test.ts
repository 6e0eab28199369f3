import { serve, skill } from "codecall/host";
import { expect, onTestFinished, test, vi } from "vitest";
import { configOf, shared, signedIn } from "./harness.js";
import { namesOf, stub } from "./stubs.js";

const setup = {
  engine: "quickjs",
  tools: [stub("ping"), stub("ping_all", { authorities: { roles: { any: ["admin"] } } })],
  app: { skills: [skill({ name: "ping-guide", description: "How to ping", instructions: "Ping." })] },
};
const desk = shared(setup);
const search = { queries: ["ping"] };
const markOf = async (caller, input = search) => (await (await desk()).call("search", input, caller))._meta?.cache;

test.each([
  ["search", search],
  ["searchSkills", search],
  ["searchKnowledge", search],
  ["describe", { toolNames: ["ping"] }],
])("a repeated %s gives the first result again, marked as a hit", async (name, input) => {
  const { call } = await desk();
  const first = await call(name, input, signedIn("ann"));
  expect(first._meta).toBeUndefined();
  expect(await call(name, input, signedIn("ann"))).toEqual({ ...first, _meta: { cache: "hit" } });
});

test("another caller, issuer or input gets no hit", async () => {
  await markOf(signedIn("bob"));
  expect(await markOf(signedIn("cy"))).toBeUndefined();
  expect(await markOf(signedIn("bob", { iss: "https://other.example" }))).toBeUndefined();
  expect(await markOf(signedIn("bob"), { queries: ["ping"], topK: 2 })).toBeUndefined();
  expect(await markOf(signedIn("bob"))).toBe("hit");
});

test("an answer lasts 60 seconds", async () => {
  await desk();
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  await markOf(signedIn("di"));
  vi.advanceTimersByTime(59_999);
  expect(await markOf(signedIn("di"))).toBe("hit");
  vi.advanceTimersByTime(1);
  expect(await markOf(signedIn("di"))).toBeUndefined();
});

test("a change of the tools drops it", async () => {
  await markOf(signedIn("ed"));
  (await desk()).server.scope.tools.add(stub("other"));
  expect(await markOf(signedIn("ed"))).toBeUndefined();
});

test("a caller who has lost a role does not get the earlier answer", async () => {
  const found = async (roles) => namesOf((await (await desk()).search(["ping"], {}, signedIn("flo", { roles }))).tools);
  expect(await found(["admin"])).toEqual(["ping", "ping_all"]);
  expect(await found([])).toEqual(["ping"]);
});

test("an anonymous HTTP caller never gets a hit, and a signed-in one does", async () => {
  const auth = ({ headers }) => (headers.has("x-user") ? { user: { sub: headers.get("x-user") } } : "anonymous");
  const server = await serve(
    { ...configOf(setup), auth },
    {
      port: 0,
      routes: async (_, client) => Response.json(await client.callTool("codecall:search", search)),
    },
  );
  onTestFinished(() => server.close());
  const twice = async (headers) => {
    const ask = async () => (await fetch(new URL("/search", server.url), { headers })).json();
    await ask();
    const { _meta, structuredContent } = await ask();
    return [_meta?.cache, namesOf(structuredContent.tools)];
  };
  expect(await twice({})).toEqual([undefined, ["ping"]]);
  expect(await twice({ "x-user": "ann" })).toEqual(["hit", ["ping"]]);
});
