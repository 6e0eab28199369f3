import { CodeCallRuntime } from "codecall";
import { serve } from "codecall/host";
import { expect, onTestFinished, test } from "vitest";
import { configOf, signedIn, start } from "./harness.js";
import { namesOf, stub } from "./stubs.js";

const QUERY = "close a ticket";
const tools = [
  stub("close_ticket", { description: "Close a ticket" }),
  stub("archive_case", { description: "Close a ticket, and store it for the auditors" }),
  stub("fail_ticket", { description: "Close a ticket badly" }, () => ({ isError: true, content: [] })),
  stub("purge", { description: "Close a ticket for good", authorities: { roles: { any: ["admin"] } } }),
];
const setup = { engine: "quickjs", tools, embedding: { learn: "shared" } };

test("a shared lesson shows nothing to a caller who may not use its tool, and never its query", async () => {
  let runtime;
  const providers = [{ provide: Symbol(), inject: () => [CodeCallRuntime], useFactory: (given) => (runtime = given) }];
  const desk = await start({ ...setup, app: { providers } });
  const [ann, bob] = [signedIn("ann", { roles: ["admin"] }), signedIn("bob")];
  const before = await desk.search([QUERY], {}, bob);
  await desk.invoke("fail_ticket", {}, bob);
  await desk.search([QUERY], {}, ann);
  await desk.invoke("purge", {}, ann);
  expect(namesOf((await desk.search([QUERY], {}, ann)).tools)[0]).toBe("purge");
  expect(await desk.search([QUERY], {}, bob)).toEqual(before);

  await desk.search(["closed tickets"], {}, ann);
  await desk.execute(`return callTool("archive_case", {})`, {}, ann);
  await desk.search([QUERY], {}, ann);
  const after = await desk.search([QUERY], {}, bob);
  expect(namesOf(after.tools)[0]).toBe("archive_case");
  expect(JSON.stringify(after)).not.toContain("closed tickets");

  await runtime.forgetSearches(desk.events.find(({ caller }) => caller?.includes("ann")).caller);
  expect(await desk.search([QUERY], {}, bob)).toEqual(before);
});

test("an anonymous HTTP caller neither teaches nor is taught", async () => {
  const auth = ({ headers }) => (headers.has("x-user") ? { user: { sub: headers.get("x-user") } } : "anonymous");
  const routes = async (_, client) => {
    const { structuredContent } = await client.callTool("codecall:search", { queries: [QUERY] });
    await client.callTool("codecall:invoke", { tool: "archive_case", input: {} });
    return Response.json(structuredContent.tools[0].name);
  };
  const server = await serve({ ...configOf(setup), auth }, { port: 0, routes });
  onTestFinished(() => server.close());
  const firsts = [];
  for (const headers of [{}, {}, { "x-user": "ann" }, { "x-user": "ann" }, {}])
    firsts.push(await (await fetch(new URL("/use", server.url), { headers })).json());
  expect(firsts).toEqual(["close_ticket", "close_ticket", "close_ticket", "archive_case", "close_ticket"]);
});
