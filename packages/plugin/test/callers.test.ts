import { expect, onTestFinished, test } from "vitest";
import { startIssuer } from "../../../examples/production/issuer.mjs";
import { fn, http, httpClient } from "../../host/test/support.js";
import { configOf } from "./harness.js";

test("nothing of one signed-in caller reaches another: cache, shapes, runs, sessions, limits", async () => {
  const issuer = await startIssuer("desk");
  onTestFinished(issuer.close);
  const annotations = { readOnlyHint: true };
  const tools = [
    fn("profile", (_input, { authInfo }) => ({ name: authInfo.user.sub }), { annotations }),
    fn("once", undefined, { rateLimit: { maxRequests: 1, partitionBy: "userId" } }),
  ];
  const events = [];
  const { url } = await http(configOf({ tools, vm: { preset: "full" }, server: { auth: issuer.auth } }, events));
  const signIn = async (claims) => {
    const headers = { authorization: `Bearer ${await issuer.token(claims)}` };
    const client = await httpClient(url, { headers });
    const call = (name, args) => client.callTool({ name: `codecall:${name}`, arguments: args });
    return { headers, call, sessionId: client.transport.sessionId };
  };
  const [ann, annAgain, bob] = await Promise.all(
    [{ sub: "ann" }, { sub: "ann", jti: "2" }, { sub: "bob" }].map(signIn),
  );

  const cached = async ({ call }) => (await call("search", { queries: ["profile"] }))._meta?.cache;
  expect([await cached(ann), await cached(annAgain), await cached(bob)]).toEqual([undefined, "hit", undefined]);

  const failed = await ann.call("execute", { script: 'await callTool("profile", {}); throw new Error("stop");' });
  const described = async ({ call }) => (await call("describe", { toolNames: ["profile"] })).content[0].text;
  expect(await described(annAgain)).toContain("result: observed");
  expect(await described(bob)).not.toContain("result: observed");

  const resume = { resume: failed.structuredContent.runId, script: 'return callTool("profile", {});' };
  expect((await bob.call("execute", resume)).structuredContent.error.code).toBe("RUN_NOT_FOUND");
  expect((await annAgain.call("execute", resume)).structuredContent.result).toEqual({ name: "ann" });

  const limited = async ({ call }) => (await call("invoke", { tool: "once", input: {} }))._meta?.code;
  expect([await limited(ann), await limited(annAgain), await limited(bob)]).toEqual([
    undefined,
    "RATE_LIMIT_EXCEEDED",
    undefined,
  ]);

  const endSession = ({ headers }) =>
    fetch(url, { method: "DELETE", headers: { ...headers, "mcp-session-id": ann.sessionId } });
  expect([(await endSession(bob)).status, (await endSession(annAgain)).status]).toEqual([404, 200]);

  const invokers = events.filter(({ type }) => type === "codecall:invoke:performed").map(({ caller }) => caller);
  expect(invokers).toEqual(["ann", "ann", "bob"].map((sub) => `user:${sub}#${issuer.auth.issuer}`));
});
