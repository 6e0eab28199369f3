import { ClientCredentialsProvider } from "@modelcontextprotocol/client";
import { logOut } from "codecall/mcp";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually } from "../../gateway/test/harness.js";
import { protectedServer, scene, sourceFor } from "./oauth-harness.js";

const notMade = (words) => ({ effect: "none", code: "UPSTREAM_UNAVAILABLE", message: expect.stringMatching(words) });
const times = (count, work) => Promise.all(Array.from({ length: count }, () => work()));
const CLIENT = { grant: "client_credentials", clientId: "robot", clientSecret: "robot-secret" };

test.each(["http", "sse"])(
  "over %s, one refresh serves the parallel calls of two sources, and each runs once",
  async (type) => {
    const { login, open, access, refreshes, seen, origin } = await scene();
    const fields = { type, url: `${origin}/${type === "sse" ? "sse" : "mcp"}` };
    const sources = [await open(fields), await open(fields)];
    expect(sources[0].source.outages()).toEqual([
      {
        appId: "a",
        state: "needs-login",
        reason: "it needs a login (HTTP 401)",
        advice: "Ask the user to run `login a`",
      },
    ]);
    await login(fields);
    await Promise.all(sources.map(({ source }) => source.ready()));
    access.clear();
    const answers = await Promise.all(sources.map(({ call }) => times(8, call)));
    expect([answers.flat(), refreshes().length, seen.calls.length]).toEqual([Array(16).fill("read"), 1, 16]);
  },
);

test("a refused call that finds a newer token, which has ended too, renews that one", async () => {
  const { login, open, access, quirks, seen } = await scene();
  await login();
  const [first, second] = [await open(), await open()];
  quirks.intercept = async () => {
    quirks.intercept = undefined;
    access.clear();
    await second.call();
    access.clear();
  };
  expect([await first.call(), seen.calls]).toEqual(["read", ["read", "read"]]);
});

test("a token is renewed shortly before it ends, and is still sent if that fails", async () => {
  const { login, open, refreshes, quirks } = await scene();
  await login();
  const { call } = await open();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_570_000 });
  onTestFinished(() => void vi.useRealTimers());
  quirks.token = () => "hang up";
  expect([await call(), refreshes().length]).toEqual(["read", 1]);
  quirks.token = undefined;
  expect([await times(4, call), refreshes().length]).toEqual([Array(4).fill("read"), 2]);
});

test.each([
  ["hangs up", "hang up"],
  ["answers 503", { status: 503, error: "invalid_grant" }],
  ["answers 429", { status: 429 }],
  ["is busy", { error: "temporarily_unavailable" }],
  ["answers with no token", { status: 200 }],
])("the login outlives a refresh at which the issuer %s", async (_, answer) => {
  const { login, open, access, quirks, seen } = await scene();
  await login();
  const { call } = await open();
  access.clear();
  quirks.token = () => answer;
  expect(await call()).toMatchObject(notMade("could not be renewed just now"));
  expect((await open()).status()).toMatchObject({ state: "down", fix: expect.stringContaining("the login is kept") });
  quirks.token = undefined;
  expect([await call(), seen.calls, seen.authorized.length]).toEqual(["read", ["read"], 1]);
});

test.each([
  ["invalid_grant", 1],
  ["invalid_client", 2],
])("%s ends the login after one try, and a new login mends it, with %i registrations", async (error, registrations) => {
  const { login, open, access, quirks, refreshes, seen } = await scene();
  await login();
  const { call, status } = await open();
  access.clear();
  quirks.token = (form) => form.refresh_token && { error };
  expect(await call()).toMatchObject(
    notMade("needs a new login.*Ask the user to run `login a`. The call was not made"),
  );
  await eventually(() => expect(status().state).toBe("needs-login"));
  await login();
  expect([await call(), refreshes().length, seen.registered.length]).toEqual(["read", 1, registrations]);
});

test("a wrong secret in the options does not end the login", async () => {
  const { login, open, access, quirks } = await scene({}, { oauth: { clientId: "mine", clientSecret: "old-secret" } });
  await login();
  access.clear();
  quirks.token = (_, { headers }) =>
    headers.authorization !== `Basic ${btoa("mine:new-secret")}` && { error: "invalid_client" };
  expect((await open()).status()).toMatchObject({
    state: "needs-login",
    fix: expect.stringContaining("invalid_client"),
  });
  expect(await (await open({ oauth: { clientId: "mine", clientSecret: "new-secret" } })).call()).toBe("read");
});

test.each([401, 403])("a server that refuses every token with %i costs one refresh", async (status) => {
  const { login, open, quirks, refreshes } = await scene();
  await login();
  const { call } = await open();
  quirks.intercept = (message, response) => message?.method === "tools/call" && response.writeHead(status).end();
  for (let count = 0; count < 3; count++) expect(await call()).toMatchObject(notMade(`HTTP ${status}`));
  expect(refreshes()).toHaveLength(1);
});

test("a bad token that gives 403 is replaced, and the call is sent again", async () => {
  const { login, open, access, seen } = await scene({ badTokenStatus: 403 });
  await login();
  const { call } = await open();
  access.clear();
  expect([await times(4, call), seen.calls.length]).toEqual([Array(4).fill("read"), 4]);
});

test("a bad token that gives 500 is replaced, but a call that got 500 is not sent again", async () => {
  const { login, open, access, refresh, refreshes, seen } = await scene({ badTokenStatus: 500 });
  await login();
  const { call } = await open();
  access.clear();
  expect(await call()).toMatchObject({ effect: "unknown" });
  await eventually(() => expect(access.size).toBe(1));
  expect([await call(), seen.headers.filter((headers) => headers["mcp-method"] === "tools/call").length]).toEqual([
    "read",
    2,
  ]);

  access.clear();
  expect([(await open()).status().state, refreshes().length]).toEqual(["ready", 2]);
  access.clear();
  refresh.clear();
  expect((await open()).status()).toMatchObject({ state: "needs-login", fix: "Run `login a`" });
});

test("where anyone may list, the first call tells that a login is needed, and what for", async () => {
  const { login, open, seen } = await scene({
    listsForAnyone: true,
    resourcePath: "/elsewhere",
    challengeScope: "files",
  });
  const { call, source } = await open();
  expect(source.outages()).toEqual([]);
  expect(await call()).toMatchObject(notMade("needs a login.*`login a`"));
  expect(source.outages()).toMatchObject([{ state: "needs-login", reason: "some of its tools need a login" }]);
  expect((await open()).status()).toMatchObject({
    state: "ready",
    warnings: ["Connected, but some of its tools need a login. Run `login a`"],
  });
  await login();
  expect([await call(), seen.authorized[0].scope, source.outages()]).toEqual(["read", "files", []]);
});

test("a call that lacks a scope has the next login ask for it too, and a call under way survives that login", async () => {
  const { login, open, seen, quirks, refreshes } = await scene();
  await login();
  const { call, status } = await open();
  let finish;
  quirks.slow = new Promise((resolve) => (finish = resolve));
  const slow = call("slow");
  expect(await call("write")).toMatchObject(notMade("needs more permissions.*`login a`"));
  expect([await call(), status().warnings]).toEqual(["read", [expect.stringContaining("It wants the scopes write")]]);
  await login();
  expect([await call("write"), status().warnings]).toEqual(["write", []]);
  finish();
  expect(await slow).toBe("slow");
  await login();
  expect([seen.authorized.map(({ scope }) => scope), refreshes()]).toEqual([["read", "read write", "read write"], []]);
});

test("no server widens the scopes in the options", async () => {
  const { login, open, seen } = await scene({}, { oauth: { scopes: ["read"] } });
  await login();
  expect(await (await open()).call("write")).toMatchObject(notMade("limits its OAuth scopes"));
  await login();
  expect(seen.authorized.map(({ scope }) => scope)).toEqual(["read", "read"]);
});

test("a login and a logout are noticed with no request, and no token is sent after the logout", async () => {
  const { login, open, store, entry, seen } = await scene({ issuerFields: { revocation_endpoint: undefined } });
  const { status, call } = await open();
  await login();
  await eventually(() => expect(status().state).toBe("ready"));
  await logOut("a", entry, store);
  seen.headers.length = 0;
  await eventually(() => expect(status().state).toBe("needs-login"));
  expect(await call()).toMatchObject(notMade("`login a`"));
  expect(seen.headers.filter((headers) => headers.authorization)).toEqual([]);
});

test("a refresh that is under way is saved before the source closes", async () => {
  const { login, open, access, quirks, refreshes } = await scene();
  await login();
  const { call, source } = await open();
  access.clear();
  let closing;
  quirks.token = () => ((closing = source.close()), new Promise((resolve) => setTimeout(resolve, 50)));
  await call();
  await closing;
  expect(access.size).toBe(1);
  expect([(await open()).status().state, refreshes().length]).toEqual(["ready", 1]);
});

test("tokens and the secret that a server or an issuer quotes are masked", async () => {
  const { login, open, access, refresh, quirks } = await scene(
    {},
    { oauth: { clientId: "mine", clientSecret: "my own/secret" } },
  );
  await login();
  const { call, logs } = await open();
  const secrets = [...access.keys(), ...refresh.keys(), "my own/secret", btoa("mine:my own/secret")];
  quirks.quote = `saw ${secrets.join(" and ")}`;
  quirks.token = () => ({ error: "invalid_request", error_description: quirks.quote });
  const quoted = await call();
  access.clear();
  const told = [quoted, await call(), (await open()).status(), await login().catch(({ message }) => message), logs];
  expect(JSON.stringify(told.slice(0, 3))).toContain("saw [redacted] and [redacted]");
  for (const secret of secrets) expect(JSON.stringify(told)).not.toContain(secret);
});

test("client credentials need no store and no person, and get more scopes when a call needs them", async () => {
  const { url, access, seen, origin } = await protectedServer();
  const { call } = await sourceFor({ url, oauth: { ...CLIENT, extraParams: { audience: "api" } } });
  access.clear();
  expect([await times(4, call), await call("write"), seen.calls.length]).toEqual([Array(4).fill("read"), "write", 5]);
  const common = {
    grant_type: "client_credentials",
    resource: origin,
    audience: "api",
    authorization: `Basic ${btoa("robot:robot-secret")}`,
  };
  expect(seen.token).toEqual(["read", "read", "read write"].map((scope) => ({ ...common, scope })));
});

test("client credentials that are refused, or limited, say what to check", async () => {
  const { url, quirks, seen } = await protectedServer();
  const { call } = await sourceFor({ url, oauth: { ...CLIENT, scopes: ["read"] } });
  expect([await call("write"), seen.token.length]).toMatchObject([notMade("client credentials"), 1]);
  quirks.token = () => ({ status: 401, error: "invalid_client" });
  expect((await sourceFor({ url, oauth: CLIENT })).status()).toMatchObject({
    state: "needs-login",
    reason: "its client credentials were refused",
    fix: "The issuer answered invalid_client",
  });
});

test("an app's own provider, in either form, is asked once for parallel calls", async () => {
  const { url, access, issue, seen, issuer } = await protectedServer();
  let token = issue("read").access_token;
  const onUnauthorized = vi.fn(async () => void (token = issue("read").access_token));
  const full = new ClientCredentialsProvider({ clientId: "robot", clientSecret: "s", expectedIssuer: issuer.origin });
  const sources = [
    await sourceFor({ url, authProvider: { token: async () => token, onUnauthorized } }),
    await sourceFor({ url, authProvider: full }),
  ];
  access.clear();
  for (const { call } of sources) expect(await times(4, call)).toEqual(Array(4).fill("read"));
  expect([onUnauthorized.mock.calls.length, seen.token.length]).toEqual([1, 2]);
});

test("an app's own provider sends its user to log in once, however often the server is tried", async () => {
  const { url, issue, seen, issuer } = await protectedServer();
  const saved: any = {};
  const authProvider = {
    redirectUrl: `${issuer.origin}/back`,
    clientMetadata: { redirect_uris: [] },
    clientInformation: () => ({ client_id: "app", issuer: issuer.origin }),
    tokens: () => saved.tokens,
    saveTokens() {},
    saveCodeVerifier() {},
    codeVerifier: () => "",
    redirectToAuthorization: vi.fn(),
  };
  const { status } = await sourceFor({ url, authProvider });
  await eventually(() => expect(seen.headers.length).toBeGreaterThan(2));
  expect([status().state, authProvider.redirectToAuthorization.mock.calls.length]).toEqual(["needs-login", 1]);
  saved.tokens = issue("read");
  await eventually(() => expect(status().state).toBe("ready"));
});

test.each([401, 403, 404, 500, "silence", "a hang-up"])(
  "an old server that meets server/discover with %s connects",
  async (answer) => {
    const intercept = (message, response) =>
      message?.method === "server/discover" &&
      (answer === "silence" || (answer === "a hang-up" ? response.destroy() : response.writeHead(answer).end()));
    const { url, issue, login, open } = await scene({ intercept });
    const connectTimeoutMs = answer === "silence" ? 1500 : undefined;
    const headers = { Authorization: `Bearer ${issue("read").access_token}` };
    expect(await (await sourceFor({ url, headers, connectTimeoutMs })).call()).toBe("read");
    if (answer === "silence") return;
    await login();
    expect(await (await open()).call()).toBe("read");
  },
);

test("a server of the new era alone connects although it is slow to say so, and a silent one is reported as that", async () => {
  let asked = 0;
  const intercept = (message, response, { headers }) =>
    message?.method === "server/discover" ? asked++ === 0 : !headers["mcp-method"] && response.writeHead(400).end();
  const { url, quirks } = await protectedServer({ intercept, listsForAnyone: true });
  expect([(await sourceFor({ url, connectTimeoutMs: 1500 })).status().state, asked]).toEqual(["ready", 2]);
  quirks.intercept = () => true;
  expect((await sourceFor({ url, connectTimeoutMs: 100 })).status().reason).toBe("it did not answer within 100 ms");
});
