import { discoverOAuthProtectedResourceMetadata, extractWWWAuthenticateParams } from "@modelcontextprotocol/client";
import { serve } from "codecall/host";
import { SignJWT, UnsecuredJWT, decodeJwt } from "jose";
import { afterAll, expect, test } from "vitest";
import { startIssuer } from "../../../examples/production/issuer.mjs";
import { base, fn, http, httpClient, recordingLogger } from "./support.js";

const audience = "https://mcp.example.com/desk/mcp";
const [issuer, stranger] = await Promise.all([startIssuer(audience), startIssuer(audience)]);
afterAll(() => Promise.all([issuer.close(), stranger.close()]));

const metadata = 'resource_metadata="https://mcp.example.com/.well-known/oauth-protected-resource/desk/mcp"';
const routes = () => new Response("in");
const bearer = (token) => ({ authorization: `Bearer ${token}` });
const get = (server, headers, path = "/api") => fetch(new URL(path, server.url), { headers });
const who = fn("who", (_input, { caller, authInfo }) => ({ caller, ...authInfo }));

test.each([false, true])("a token's claims reach authInfo and authorities (modern: %s)", async (modern) => {
  const tools = [who, fn("purge", undefined, { authorities: { roles: { any: ["admin"] } } })];
  const { url } = await http({ auth: issuer.auth, tools });
  const token = await issuer.token({ sub: "ann", roles: ["admin"], scope: "read write", azp: "desktop" });
  const ann = await httpClient(url, { modern, headers: bearer(token) });
  const bob = await httpClient(url, { modern, headers: bearer(await issuer.token({ sub: "bob" })) });
  expect((await ann.callTool({ name: "who" })).structuredContent).toMatchObject({
    caller: `user:ann#${issuer.auth.issuer}`,
    token,
    clientId: "desktop",
    scopes: ["read", "write"],
    user: { sub: "ann", roles: ["admin"] },
  });
  expect((await ann.listTools()).tools).toHaveLength(2);
  expect((await bob.listTools()).tools).toHaveLength(1);
});

test("a request without a token gets the challenge that leads a client to the issuer", async () => {
  const server = await http({ auth: { ...issuer.auth, scopes: ["mcp"] } });
  const token = await issuer.token({ sub: "ann", scope: "mcp" });
  for (const response of [
    await fetch(server.url, { method: "POST" }),
    await get(server, { authorization: `Basic ${token}` }),
    await get(server, {}, `/mcp?access_token=${token}`),
  ]) {
    expect([response.status, response.headers.get("www-authenticate")]).toEqual([
      401,
      `Bearer scope="mcp", ${metadata}`,
    ]);
  }
  for (const path of ["", "/mcp", "/desk/mcp"]) {
    expect(await (await get(server, {}, `/.well-known/oauth-protected-resource${path}`)).json()).toEqual({
      resource: audience,
      authorization_servers: [issuer.auth.issuer],
      bearer_methods_supported: ["header"],
      scopes_supported: ["mcp"],
    });
  }
});

test("with an audience that is no URL, the SDK's client discovers the server's own address", async () => {
  const { url } = await http({ auth: { ...issuer.auth, audience: "desk" } });
  const { resourceMetadataUrl } = extractWWWAuthenticateParams(await fetch(url));
  expect(await discoverOAuthProtectedResourceMetadata(url, { resourceMetadataUrl })).toMatchObject({ resource: url });
});

const now = Math.floor(Date.now() / 1000);
const claims = decodeJwt(await issuer.token({ sub: "ann" }));
const NOT_SIGNED = "The token is not a JWT signed by the issuer";
const sharedSecret = new TextEncoder().encode(JSON.stringify(issuer.keySet.keys[0]));

test.each([
  ["has expired", issuer.token({ sub: "ann", exp: now - 60 }), "The token has expired"],
  ["never expires", issuer.token({ sub: "ann", exp: undefined }), "The token's exp claim is missing or wrong"],
  ["is not valid yet", issuer.token({ sub: "ann", nbf: now + 600 }), "The token's nbf claim is missing or wrong"],
  ["is for another server", issuer.token({ sub: "ann", aud: "other" }), "The token's aud claim is missing or wrong"],
  ["names another issuer", issuer.token({ sub: "ann", iss: "other" }), "The token's iss claim is missing or wrong"],
  ["has no subject", issuer.token({}), "The token names no subject"],
  ["another key signed", stranger.token(claims), NOT_SIGNED],
  ["is unsigned", new UnsecuredJWT(claims).encode(), NOT_SIGNED],
  [
    "has a symmetric signature",
    new SignJWT(claims).setProtectedHeader({ alg: "HS256" }).sign(sharedSecret),
    NOT_SIGNED,
  ],
  ["is no JWT", "a.b.c", NOT_SIGNED],
])("refuses a token that %s", async (_title, token, why) => {
  const { lines, logger } = recordingLogger();
  const server = await http({ auth: issuer.auth, logging: { level: "debug", logger } }, { routes });
  const response = await get(server, bearer(await token));
  expect([response.status, response.headers.get("www-authenticate")]).toEqual([
    401,
    `Bearer error="invalid_token", error_description="${why}", ${metadata}`,
  ]);
  expect(JSON.stringify(lines)).not.toContain(await token);
});

test("takes several audiences, either spelling of scopes, and any of the issuer's keys", async () => {
  const jwks = { keys: [...stranger.keySet.keys, ...issuer.keySet.keys] };
  const server = await http({ auth: { ...issuer.auth, jwks, scopes: ["a", "b"] } }, { routes });
  const send = async (more) => get(server, { authorization: `bearer ${await issuer.token({ sub: "ann", ...more })}` });
  expect((await send({ aud: ["other", audience], scope: "b c a" })).status).toBe(200);
  expect((await send({ scp: ["a", "b"] })).status).toBe(200);
  const lacking = await send({ scope: "a" });
  expect(lacking.status).toBe(403);
  expect(extractWWWAuthenticateParams(lacking)).toMatchObject({ error: "insufficient_scope", scope: "a b" });
});

test("keys that cannot be fetched give 503, and keys that were fetched go on serving", async () => {
  const own = await startIssuer(audience);
  const [warm, cold] = [await http({ auth: own.auth }, { routes }), await http({ auth: own.auth }, { routes })];
  const headers = bearer(await own.token({ sub: "ann" }));
  await get(warm, headers);
  await own.close();
  expect([(await get(warm, headers)).status, (await get(cold, headers)).status]).toEqual([200, 503]);
});

test("verify checks tokens that are no JWTs, behind the same challenge", async () => {
  const verify = async (token) =>
    token === "boom" ? Promise.reject(new Error("down")) : { good: { sub: "ann" } }[token];
  const server = await http({ auth: { issuer: issuer.auth.issuer, audience, verify }, tools: [who] });
  const client = await httpClient(server.url, { headers: bearer("good") });
  expect((await client.callTool({ name: "who" })).structuredContent.caller).toBe(`user:ann#${issuer.auth.issuer}`);
  expect((await get(server, bearer("bad"))).headers.get("www-authenticate")).toContain(metadata);
  expect((await get(server, bearer("boom"))).status).toBe(503);
});

test.each([
  [{ issuer: "desk", audience, jwks: issuer.auth.jwks }, "at auth.issuer"],
  [{ ...issuer.auth, audience: undefined }, "at auth.audience"],
  [{ ...issuer.auth, jwks: undefined }, "Expected either jwks or verify"],
  [{ ...issuer.auth, scopes: ["a b"] }, "Expected one scope"],
  [{ ...issuer.auth, scope: "a" }, 'Unrecognized key: "scope"'],
  [false, 'a function or "anonymous"'],
  [null, "at auth"],
])("a wrong auth stops the start (%#)", async (auth, message) => {
  await expect(serve({ ...base, auth }, { port: 0 })).rejects.toThrow(message);
});

test.each(["0.0.0.0", "::", "127.0.0.1.example.com"])("will not listen on %s unasked with no sign-in", async (host) => {
  await expect(serve(base, { host, port: 0 })).rejects.toThrow('set it to "anonymous"');
});

test('"anonymous" asks for it', async () => {
  // A provider that cannot start shows that the check was passed, without opening a port to the network.
  const providers = [{ provide: "stop", useFactory: () => Promise.reject(new Error("got past the check")) }];
  await expect(serve({ ...base, auth: "anonymous", providers }, { host: "0.0.0.0" })).rejects.toThrow("got past");
});
