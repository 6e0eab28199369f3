import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { startIssuer } from "../../../examples/production/issuer.mjs";
import { eventually, homeForTest, isAlive, mock } from "../../gateway/test/harness.js";
import { startRedis } from "../../host/test/redis-server.js";
import { httpClient } from "../../host/test/support.js";
import { codecall, serving } from "./command.js";

const example = JSON.parse(readFileSync(new URL("../../../examples/production/gateway.json", import.meta.url), "utf8"));

/** Two gateways on the production example's config. */
async function gateways(fields) {
  const [place, redis, issuer] = [homeForTest(), await startRedis(), await startIssuer("https://mcp.example.com/mcp")];
  onTestFinished(issuer.close);
  place.configure({ ...example, enable_code_execution: true, mcpServers: { a: mock() }, ...fields });
  const { issuer: ISSUER, jwks: JWKS_URL, audience: PUBLIC_URL } = issuer.auth;
  const env = { ISSUER, JWKS_URL, PUBLIC_URL, REDIS_URL: redis.url, CODECALL_API_KEY: "key" };
  const start = async () => {
    const gateway = await serving(place, [], env);
    onTestFinished(() => gateway.stop());
    const exec = async (code, headers) => {
      const init = { method: "POST", headers: { ...headers, "content-type": "application/json" } };
      const response = await fetch(`${gateway.origin}/api/v1/code/exec`, { ...init, body: JSON.stringify({ code }) });
      return { status: response.status, ...(await response.json()) };
    };
    return { ...gateway, exec };
  };
  const [a, b] = await Promise.all([start(), start()]);
  return { a, b, place, env, as: async (sub) => ({ authorization: `Bearer ${await issuer.token({ sub })}` }) };
}

test("gateways take tokens in place of the key, and share each caller's limits", async () => {
  const throttle = { global: { maxRequests: 2, partitionBy: "userId" } };
  const { a, b, as, place, env } = await gateways({ throttle });
  expect(await (await fetch(`${a.origin}/readyz`)).json()).toEqual({ status: "ready", redis: "up" });
  expect((await fetch(`${a.origin}/.well-known/oauth-protected-resource/mcp`)).status).toBe(200);
  expect((await a.exec("1", { "x-api-key": "key" })).status).toBe(401);
  const statuses = [];
  for (const [gateway, user] of [
    [a, "ann"],
    [b, "ann"],
    [a, "ann"],
    [b, "bob"],
  ]) {
    statuses.push((await gateway.exec("1", await as(user))).status);
  }
  expect(statuses).toEqual([200, 200, 429, 200]);
  expect((await codecall(place, ["code", "exec", "--code", "6 * 7"], env)).stdout).toContain("42");
});

test("a run that one gateway parks for approval finishes in the other", async () => {
  const { a, b, as, place } = await gateways();
  const options = { modern: true, headers: await as("ann"), capabilities: { elicitation: { form: {} } } };
  const request = {
    name: "code_execution",
    arguments: { code: 'call_tool("a", "close_issue", { id: 7 }).result.closed' },
  };
  const call = async ({ origin }, more) =>
    (await httpClient(`${origin}/mcp`, options)).callTool({ ...request, ...more }, { allowInputRequired: true });
  const { requestState } = await call(a);
  expect(place.seen("called")).toEqual([]);
  const inputResponses = { approval: { action: "accept", content: { decision: "allow" } } };
  expect((await call(b, { requestState, inputResponses })).structuredContent).toMatchObject({ ok: true, value: 7 });
  expect(place.seen("called")).toEqual(["close_issue"]);
});

test("on SIGTERM a gateway refuses new work, cuts off a script at drain_timeout, and leaves no upstream", async () => {
  const { a, b, as, place } = await gateways({ drain_timeout: "3s", codecall: {} });
  const ann = await as("ann");
  const running = a.exec('call_tool("a", "hang", {})', ann);
  await eventually(() => expect(place.seen("called")).toEqual(["hang"]));
  const stopped = a.stop();
  await eventually(() => expect(a.log()).toContain('"drainMs":3000'));
  expect(await a.exec("1", ann)).toMatchObject({ status: 503, ok: false, error: { code: "SHUTTING_DOWN" } });
  expect(await running).toMatchObject({ ok: false, error: { message: "The script was cancelled." } });
  expect([await stopped, await b.stop()]).toEqual([0, 0]);
  expect(place.seen("started").filter(isAlive)).toEqual([]);
});

test.each([
  [{ auth: { issuer: "login", audience: "a", jwks: "https://login.example.com" } }, "auth.issuer: Expected an http"],
  [{ auth: "anonymous" }, "auth: expected an object"],
  [{ redis: "localhost" }, "Expected a redis:// or rediss:// URL"],
  [{ redis: "${NO_SUCH_URL}" }, "Set the environment variable NO_SUCH_URL"],
  [{ throttle: { global: { max: 1 } } }, "throttle.global.maxRequests"],
])("%j stops the start, and names the place", async (config, message) => {
  const place = homeForTest();
  place.configure(config);
  const { code, stderr } = await codecall(place, ["serve", "--listen", "127.0.0.1:0"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(stderr).toContain("mcp_config.json:1:");
});
