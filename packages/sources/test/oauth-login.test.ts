import { readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fromMcpServers, logIn, logOut } from "codecall/mcp";
import { expect, test } from "vitest";
import { agree, listen, protectedServer, scene, sourceFor } from "./oauth-harness.js";

const filesIn = (home) =>
  readdirSync(join(home, "logins"))
    .filter((name) => !name.startsWith("."))
    .map((name) => join(home, "logins", name));
const redirectOf = async (url) => (await fetch(url, { redirect: "manual" })).headers.get("location");
const portOf = (address) => Number(new URL(address).port);

test("a login registers, proves its key, names its resource throughout, and is kept for its owner alone", async () => {
  const { login, open, seen, origin, issuer, home, access, url } = await scene();
  expect(await login()).toEqual({ issuer: issuer.origin, scopes: ["read"] });
  const { call } = await open();
  access.clear();
  expect(await call()).toBe("read");

  expect(seen.registered).toMatchObject([{ token_endpoint_auth_method: "none", application_type: "native" }]);
  expect(seen.authorized).toMatchObject([
    { code_challenge_method: "S256", resource: origin, state: expect.stringMatching(/.{32}/) },
  ]);
  expect(seen.token).toMatchObject([
    { grant_type: "authorization_code", resource: origin, client_id: "client-0" },
    { grant_type: "refresh_token", resource: origin, client_id: "client-0" },
  ]);
  const [file] = filesIn(home);
  expect([statSync(file).mode & 0o777, statSync(join(home, "logins")).mode & 0o777]).toEqual([0o600, 0o700]);
  expect(JSON.parse(readFileSync(file, "utf8"))).toMatchObject({
    version: 1,
    server: "a",
    url,
    login: {
      issuer: { issuer: issuer.origin },
      client: { client_id: "client-0" },
      tokens: { access: [...access.keys()][0] },
    },
  });
});

test.each([
  ["answers 201 with its tokens", { tokenStatus: 201 }],
  ["gives no lifetime", { tokenFields: { expires_in: undefined } }],
  [
    "writes null for what it does not set",
    { tokenFields: { expires_in: null, scope: null, id_token: null }, clientFields: { client_secret: null } },
  ],
  ["gives no token type, and its scopes as a list", { tokenFields: { token_type: undefined, scope: ["read"] } }],
  ["compresses its replies", { gzip: "declared" }],
  ["compresses its replies without saying so", { gzip: "undeclared" }],
  ["keeps its refresh token", { keepsRefreshToken: true }],
  ["is described only where the challenge says", { resourcePath: "/elsewhere" }],
  ["is the server itself", { isOld: true }],
  ["is the server itself, with no metadata at all", { isOld: true, metadataPath: "/none" }],
  [
    "gives a registered client a secret",
    { clientFields: { client_secret: "issued-secret", token_endpoint_auth_method: "client_secret_post" } },
  ],
])("logs in and refreshes, no sooner than it must, at an issuer that %s", async (_, quirks: any) => {
  const { login, open, access, refreshes } = await scene(quirks);
  await login();
  const { call } = await open();
  for (const count of [0, 1, 2]) {
    expect([await call(), refreshes().length]).toEqual(["read", count]);
    access.clear();
  }
  expect(refreshes()[1].client_secret).toBe(quirks.clientFields?.client_secret ?? undefined);
});

test.each([
  [
    "has no registration",
    { issuerFields: { registration_endpoint: undefined } },
    /does not let clients register.*"clientId"/,
  ],
  ["forbids registration", { registerStatus: 403 }, /refused to register a client \(HTTP 403\).*"clientId"/],
  ["does not announce PKCE", { issuerFields: { code_challenge_methods_supported: undefined } }, /PKCE.*"clientId"/],
])("asks for a client of the user's own where the issuer %s, and uses it", async (_, quirks, message) => {
  const { login, open, seen, home, access } = await scene(quirks);
  await expect(login()).rejects.toThrow(message);
  const oauth = { clientId: "mine", clientSecret: "my-own-secret" };
  await login({ oauth });
  access.clear();
  expect(await (await open({ oauth })).call()).toBe("read");
  expect(seen.token.map((form) => form.authorization)).toEqual(Array(2).fill(`Basic ${btoa("mine:my-own-secret")}`));
  expect(readFileSync(filesIn(home)[0], "utf8")).not.toContain("my-own-secret");
});

test("a secret that Basic would leave in doubt goes in the body", async () => {
  const { login, seen } = await scene({
    issuerFields: { token_endpoint_auth_methods_supported: ["client_secret_basic", "client_secret_post"] },
  });
  await login({ oauth: { clientId: "mine", clientSecret: "a+b%2F:é" } });
  expect(seen.token).toMatchObject([{ client_secret: "a+b%2F:é", authorization: undefined }]);
});

const LASTING = { issuerFields: { scopes_supported: ["openid", "email", "profile", "offline_access"] } };

test.each([
  [
    "those that the resource names, and none of the issuer's",
    { issuerFields: { scopes_supported: ["openid", "email"] } },
    {},
    "read",
  ],
  ["the challenge's before those", { challengeScope: "files" }, {}, "files"],
  ["none, where the resource's list is empty", { ...LASTING, resourceFields: { scopes_supported: [] } }, {}, undefined],
  ["offline_access, where the issuer has it", LASTING, {}, "read offline_access"],
  ["only the configured ones", { challengeScope: "files" }, { scopes: ["mine"] }, "mine"],
  ["none, where the configured list is empty", LASTING, { scopes: [] }, undefined],
  [
    ".default without its API's others",
    { ...LASTING, challengeScope: "api://x/.default api://x/read" },
    {},
    "api://x/.default offline_access",
  ],
])("asks for these scopes: %s", async (_, quirks, oauth, scope) => {
  const { login, seen } = await scene(quirks);
  await login({ oauth });
  expect([seen.registered[0].scope, seen.authorized[0].scope]).toEqual([scope, scope]);
});

test("a refresh has a scope only for an issuer that insists", async () => {
  const token = (form) =>
    form.refresh_token && !form.scope && { error: "invalid_request", error_description: "AADSTS90009" };
  const { login, open, access, refreshes } = await scene({
    ...LASTING,
    challengeScope: "api://x/.default other",
    token,
  });
  await login();
  access.clear();
  expect(await (await open()).call()).toBe("read");
  expect(refreshes().map(({ scope }) => scope)).toEqual([undefined, "api://x/.default offline_access"]);
});

test("the resource is the address without its query if nothing names one, and can be replaced or left out", async () => {
  const { login, open, seen, url, quirks, access } = await scene({ isOld: true });
  await login({ url: `${url}?key=1` });
  await login({ oauth: { extraParams: { resource: "urn:x", audience: "y" } } });
  quirks.authorize = ({ resource }) => resource && { error: "invalid_target" };
  await expect(login()).rejects.toThrow(
    'The issuer answered invalid_target. Set "resource" to what the issuer expects, or to false',
  );
  await login({ oauth: { resource: false } });
  access.clear();
  await open({ oauth: { resource: false } });
  expect(seen.authorized.map(({ resource }) => resource)).toEqual([url, "urn:x", url, undefined]);
  expect(seen.token.map(({ resource }) => resource)).toEqual([url, "urn:x", undefined, undefined]);
  expect([seen.authorized[1].audience, seen.token[1].audience]).toEqual(["y", "y"]);
});

test("the port and the client are kept, and a client is registered again for a new port or after a login that did not end", async () => {
  const { login, seen } = await scene();
  await login();
  await login();
  expect(seen.registered).toHaveLength(1);
  await expect(login({}, { authorize: () => Promise.reject(new Error("Gave up")) })).rejects.toThrow("Gave up");
  await login();
  const [first] = seen.registered[0].redirect_uris;
  expect(seen.registered[1].redirect_uris).toEqual([first]);

  const squatter = await listen(() => undefined);
  await new Promise((resolve) =>
    squatter.http.close(() => squatter.http.listen(portOf(first), "127.0.0.1", resolve as any)),
  );
  await login();
  expect(seen.authorized.at(-1)).toMatchObject({
    client_id: "client-2",
    redirect_uri: seen.registered[2].redirect_uris[0],
  });
  expect(seen.registered[2].redirect_uris).not.toEqual([first]);
});

test("a configured port is used as written, and while it is taken a pasted address ends the login", async () => {
  const { login, seen } = await scene();
  const taken = await listen(() => undefined);
  const authorize = async ({ url, obstacle, finish }) => {
    expect(obstacle).toBe(`port ${taken.port} is in use`);
    expect([finish("hello"), finish(` '${await redirectOf(url)}#_' `)]).toEqual([false, true]);
  };
  await login({ oauth: { callbackPort: taken.port } }, { authorize });
  taken.stop();
  await login({ oauth: { callbackPort: taken.port } });
  await login({ oauth: { redirectUri: `${taken.origin}/oauth/done` } });
  const local = `http://localhost:${taken.port}/callback`;
  expect(seen.authorized.map((form) => form.redirect_uri)).toEqual([local, local, `${taken.origin}/oauth/done`]);
});

test("logins at the same time each keep their own verifier", async () => {
  const { login, open } = await scene();
  const requests: any[] = [];
  const authorize = async (request) => void (requests.push(request) === 3 && (await Promise.all(requests.map(agree))));
  await Promise.all([1, 2, 3].map(() => login({}, { authorize })));
  expect(await (await open()).call()).toBe("read");
});

test("an answer with another state is turned away, and the login goes on", async () => {
  const { login, seen } = await scene();
  const pages: unknown[] = [];
  const visit = async (address) => fetch(address).then(async (page) => pages.push([page.status, await page.text()]));
  let browsing;
  const browse = async ({ url, redirectUri }) => {
    for (const query of ["?code=planted&state=other", "?code=planted", "?error=access_denied"])
      await visit(redirectUri + query);
    await visit(url);
  };
  await login({}, { authorize: (request) => (browsing = browse(request)) });
  await browsing;
  expect(pages).toEqual([
    ...Array.from({ length: 3 }, () => [400, "This is not the login that CodeCall is waiting for."]),
    [200, "You are logged in, and can close this page."],
  ]);
  expect(seen.token).toHaveLength(1);
});

test.each([
  [
    "the user declines",
    { authorize: () => ({ error: "access_denied", error_description: "No thanks" }) },
    "The issuer answered access_denied: No thanks",
  ],
  ["another issuer answers", { authorize: () => ({ code: "c", iss: "https://other.example" }) }, /issuer/i],
  [
    "an issuer that names itself does not",
    { issuerFields: { authorization_response_iss_parameter_supported: true } },
    /issuer/i,
  ],
  [
    "the metadata is another issuer's",
    { issuerFields: { issuer: "https://other.example" } },
    /"authServerMetadataUrl"/,
  ],
  [
    "the server wants a token for another",
    { resourceFields: { resource: "https://other.example/mcp" } },
    /not its own address/,
  ],
  [
    "the page is a file",
    { issuerFields: { authorization_endpoint: "file:///etc/hosts" } },
    /not a plain http or https/,
  ],
  ["the page is an app's", { issuerFields: { authorization_endpoint: "vscode://x/y" } }, /not a plain http or https/],
  ["the page is not encrypted", { issuerFields: { authorization_endpoint: "http://login.example/" } }, /not encrypted/],
  ["only plain PKCE is offered", { issuerFields: { code_challenge_methods_supported: ["plain"] } }, /S256/],
  ["the metadata is too large", { issuerFields: { padding: "x".repeat(2 ** 20) } }, /larger than 1 MiB/],
])("no code is exchanged when %s", async (_, quirks: any, message) => {
  const { login, seen, issuer } = await scene(quirks);
  const authorize = (request) => (expect(new URL(request.url).origin).toBe(issuer.origin), agree(request));
  await expect(login({}, { authorize })).rejects.toThrow(message);
  expect(seen.token).toEqual([]);
});

test("authServerMetadataUrl and issuer take the place of what the server says", async () => {
  const { login, issuer, quirks, origin } = await scene({ resourceFields: { authorization_servers: [] } });
  expect(await login({ oauth: { issuer: issuer.origin } })).toMatchObject({ issuer: issuer.origin });
  Object.assign(quirks, { metadataPath: "/common/v2", issuerFields: { issuer: `${issuer.origin}/{tenant}` } });
  const authServerMetadataUrl = `${issuer.origin}/common/v2`;
  expect(await login({ oauth: { authServerMetadataUrl } })).toMatchObject({ issuer: `${issuer.origin}/{tenant}` });
  await expect(login({ oauth: { authServerMetadataUrl, issuer: origin } })).rejects.toThrow(
    `but "issuer" is ${origin}`,
  );
});

test("a server that needs no login says so", async () => {
  const { login } = await scene({ isOld: true, metadataPath: "/none", listsForAnyone: true });
  await expect(login()).rejects.toThrow("The server asks for no login, and publishes no OAuth metadata");
});

test("a token goes to no other name, address or client, and the entry's headers go to no issuer", async () => {
  const { login, store, url, seen, open } = await scene({}, { headers: { "X-Key": "own" } });
  await login();
  const other = await protectedServer();
  seen.headers.length = 0;
  for (const fields of [
    { url: other.url },
    { url: `${url}?tenant=2` },
    { oauth: { clientId: "x" } },
    { oauth: { scopes: [] } },
    { oauth: false },
  ])
    expect((await open(fields)).status().state).toBe("needs-login");
  expect(await logOut("b", { url }, store)).toBe("none");
  expect([...seen.headers, ...other.seen.headers].filter((headers) => headers.authorization)).toEqual([]);
  expect(seen.issuerHeaders.filter((headers) => headers["x-key"])).toEqual([]);
  expect((await open()).status().state).toBe("ready");
});

test("a server that names a new issuer gets neither the refresh token nor the client's secret sent there", async () => {
  const oauth = { clientId: "mine", clientSecret: "my-own-secret" };
  const { login, open, quirks, access } = await scene({}, { oauth });
  await login();
  const other = await protectedServer();
  quirks.resourceFields = { authorization_servers: [other.issuer.origin] };
  access.clear();
  expect(await (await open()).call()).toBe("read");
  await expect(login()).rejects.toThrow(`The server now names the issuer ${other.issuer.origin}`);
  expect(other.seen.token).toEqual([]);
});

test("a redirect to another origin is followed with neither a token nor a code", async () => {
  const requests: unknown[] = [];
  const other = await listen((request, response) => (requests.push(request.url), response.end()));
  const redirect = (response) => response.writeHead(307, { location: other.origin }).end();
  const redirector = await listen((_, response) => redirect(response));
  const { login, open, quirks } = await scene();
  await login();
  quirks.issuerFields = { token_endpoint: redirector.origin };
  await expect(login()).rejects.toThrow("The issuer answered");
  quirks.intercept = (_, response) => redirect(response);
  expect([(await open()).status().state, requests]).toEqual(["down", []]);
});

test("logging out revokes both tokens, and forgets them also when the issuer is gone", async () => {
  const { login, store, entry, seen, access, refresh, home, issuer } = await scene();
  await login();
  const tokens = [...access.keys(), ...refresh.keys()];
  expect([await logOut("a", entry, store), seen.revoked.sort(), filesIn(home)]).toEqual(["revoked", tokens, []]);
  await login();
  issuer.stop();
  expect([await logOut("a", entry, store), filesIn(home)]).toEqual(["forgotten", []]);
});

test("a damaged record is no login, and a later release's is left alone", async () => {
  const { login, open, home } = await scene();
  await login();
  const [file] = filesIn(home);
  writeFileSync(file, '{"version":1,"log');
  expect((await open()).status()).toMatchObject({ state: "needs-login", fix: "Run `login a`" });
  await login();
  writeFileSync(file, '{"version":2}');
  expect((await open()).status().fix).toContain("saved by a later release");
  await expect(login()).rejects.toThrow("saved by a later release");
  expect(readFileSync(file, "utf8")).toBe('{"version":2}');
});

test.each([
  [{ oauth: { clientSecret: "s" } }, /clientSecret.*needs a clientId/s],
  [{ oauth: { grant: "client_credentials" } }, /needs a clientId and a clientSecret/],
  [{ oauth: { extraParams: { state: "x" } } }, /state.*sets this parameter itself/s],
  [{ oauth: { clientID: "x" } }, /clientID/],
  [{ oauth: { callbackPort: "80" } }, /callbackPort/],
  [{ oauth: { clientId: "x" } }, /needs logins/],
  [{ oauth: false, authProvider: { token: async () => "t" } }, /either oauth or an authProvider/],
  [{ url: undefined, command: "x", oauth: false }, /does not go with a command/],
])("refuses the options %j", (fields: any, message) => {
  expect(() => fromMcpServers({ a: { url: "https://mcp.example/", ...fields } })).toThrow(message);
});

test("getHeaders runs for each connection and each login, over the fixed headers, and its failure is the server's", async () => {
  const { url, seen, issue, store } = await scene();
  const { access_token: token } = issue("read");
  const entry = {
    url,
    headers: { authorization: "old", "x-fixed": "1" },
    getHeaders: async () => ({ Authorization: `Bearer ${token}`, "X-Made": "2" }),
  };
  expect(await (await sourceFor(entry)).call()).toBe("read");
  await logIn("a", entry, { store, authorize: agree });
  expect(seen.headers.at(-1)).toMatchObject({ "x-fixed": "1", "x-made": "2" });
  for (const [getHeaders, fix] of [
    [() => Promise.reject(new Error("The helper failed")), "The helper failed"],
    [() => ({ a: "line\nbreak" }), expect.stringContaining("an HTTP header cannot")],
    [() => new Promise(() => undefined), "They did not come within 20 ms"],
  ])
    expect((await sourceFor({ url, getHeaders, connectTimeoutMs: 20 })).status()).toMatchObject({
      reason: "its headers could not be made",
      fix,
    });
});
