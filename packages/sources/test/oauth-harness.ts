// An MCP server behind a small issuer whose every answer a test can bend. The real one is in cli/test/logged-in-server.ts.
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer as FirstServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { fromMcpServers, logIn } from "codecall/mcp";
import { onTestFinished } from "vitest";
import { LoginFolder } from "../../../dist/gateway/src/login-folder.js";
import { homeForTest } from "../../gateway/test/harness.js";

export async function listen(handler) {
  const http = createServer(handler);
  await once(http.listen(0, "127.0.0.1"), "listening");
  const stop = () => void http.close().closeAllConnections();
  onTestFinished(stop);
  const { port } = http.address() as any;
  return { origin: `http://127.0.0.1:${port}`, port, stop, http };
}

export async function protectedServer(given = {}) {
  const quirks: any = { ...given };
  const seen = {
    registered: [],
    authorized: [],
    token: [],
    revoked: [],
    calls: [],
    headers: [],
    issuerHeaders: [],
  } as any;
  const [access, refresh, codes] = [new Map(), new Map(), new Map()];
  const json = (response, status, body) => {
    const headers = {
      "content-type": "application/json",
      ...(quirks.gzip === "declared" && { "content-encoding": "gzip" }),
    };
    response.writeHead(status, headers).end(quirks.gzip ? gzipSync(JSON.stringify(body)) : JSON.stringify(body));
  };
  const issue = (scope) => {
    const [access_token, refresh_token] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`];
    access.set(access_token, scope ?? "");
    refresh.set(refresh_token, scope);
    return { access_token, refresh_token, token_type: "Bearer", expires_in: 3600, scope, ...quirks.tokenFields };
  };
  const metadata = (origin) => ({
    issuer: origin,
    authorization_endpoint: `${origin}/authorize`,
    token_endpoint: `${origin}/token`,
    registration_endpoint: `${origin}/register`,
    revocation_endpoint: `${origin}/revoke`,
    response_types_supported: ["code"],
    code_challenge_methods_supported: ["S256"],
    ...quirks.issuerFields,
  });

  const serveIssuer = async (request, response) => {
    const origin = `http://${request.headers.host}`;
    const { pathname, searchParams } = new URL(request.url, origin);
    const body = await text(request);
    const form = Object.fromEntries(request.method === "GET" ? searchParams : new URLSearchParams(body));
    seen.issuerHeaders.push(request.headers);
    if (pathname === (quirks.metadataPath ?? "/.well-known/oauth-authorization-server"))
      return json(response, 200, metadata(origin));
    if (pathname === "/register") {
      if (quirks.registerStatus) return void response.writeHead(quirks.registerStatus).end("Forbidden");
      const client = { ...JSON.parse(body), client_id: `client-${seen.registered.length}`, ...quirks.clientFields };
      seen.registered.push(client);
      return json(response, 201, client);
    }
    if (pathname === "/authorize") {
      seen.authorized.push(form);
      const code = `code-${randomUUID()}`;
      codes.set(code, form);
      const answer = new URLSearchParams({ state: form.state, ...(quirks.authorize?.(form) ?? { code }) });
      return void response.writeHead(302, { location: `${form.redirect_uri}?${answer}` }).end();
    }
    if (pathname === "/revoke") return (seen.revoked.push(form.token), access.delete(form.token), response.end());
    if (pathname !== "/token") return void response.writeHead(404).end();
    seen.token.push({ ...form, authorization: request.headers.authorization });
    const bent = await quirks.token?.(form, request);
    if (bent === "hang up") return request.socket.destroy();
    if (bent) return json(response, bent.status ?? 400, bent);
    if (form.grant_type === "client_credentials") return json(response, 200, issue(form.scope));
    const asked = codes.get(form.code);
    const proof = createHash("sha256")
      .update(form.code_verifier ?? "")
      .digest("base64url");
    if (asked?.code_challenge === proof && asked.redirect_uri === form.redirect_uri && codes.delete(form.code))
      return json(response, quirks.tokenStatus ?? 200, issue(asked.scope));
    if (!refresh.has(form.refresh_token)) return json(response, 400, { error: "invalid_grant" });
    const tokens = issue(refresh.get(form.refresh_token));
    if (quirks.keepsRefreshToken) tokens.refresh_token = undefined;
    else refresh.delete(form.refresh_token);
    json(response, 200, tokens);
  };
  const issuer = await listen(serveIssuer);

  const withTools = (server) => {
    for (const name of ["read", "write", "slow"])
      server.registerTool(name, {}, async () => {
        seen.calls.push(name);
        if (name === "slow") await quirks.slow;
        return { content: [{ type: "text", text: quirks.quote ?? name }], isError: Boolean(quirks.quote) };
      });
    return server;
  };
  const serveMcp = toNodeHandler(createMcpHandler(() => withTools(new McpServer({ name: "kept", version: "1" }))));
  const streams = new Map();
  const mcp = await listen(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, mcp.origin);
    if (pathname === (quirks.resourcePath ?? "/.well-known/oauth-protected-resource") && !quirks.isOld) {
      const described = { resource: mcp.origin, authorization_servers: [issuer.origin], scopes_supported: ["read"] };
      return json(response, 200, { ...described, ...quirks.resourceFields });
    }
    if (!["/mcp", "/sse", "/messages"].includes(pathname))
      return quirks.isOld ? serveIssuer(request, response) : response.writeHead(404).end();
    const message = JSON.parse((await text(request)) || "null") ?? undefined;
    seen.headers.push(request.headers);
    if (await quirks.intercept?.(message, response, request)) return;
    const scope = access.get(request.headers.authorization?.slice("Bearer ".length));
    const refuse = (status, words = "") => {
      const where = quirks.isOld
        ? ""
        : `, resource_metadata="${quirks.origin ?? mcp.origin}${quirks.resourcePath ?? "/.well-known/oauth-protected-resource"}"`;
      response.writeHead(status, { "www-authenticate": `Bearer realm="mcp"${where}${words}` }).end();
    };
    const isCall = message?.method === "tools/call";
    if (scope === undefined && (isCall || !quirks.listsForAnyone))
      return refuse(
        (request.headers.authorization && quirks.badTokenStatus) || 401,
        quirks.challengeScope ? `, scope="${quirks.challengeScope}"` : "",
      );
    if (isCall && message.params.name === "write" && !scope.split(" ").includes("write"))
      return refuse(403, ', error="insufficient_scope", scope="write"');
    if (pathname === "/mcp") return serveMcp(request, response, message);
    if (pathname === "/messages")
      return streams.get(searchParams.get("sessionId")).handlePostMessage(request, response, message);
    const transport = new SSEServerTransport("/messages", response);
    streams.set(transport.sessionId, transport);
    await withTools(new FirstServer({ name: "kept", version: "1" })).connect(transport);
  });
  const refreshes = () => seen.token.filter((form) => form.grant_type === "refresh_token");
  return {
    url: `${mcp.origin}/mcp`,
    origin: mcp.origin,
    http: mcp.http,
    issuer,
    quirks,
    seen,
    access,
    refresh,
    refreshes,
    issue,
  };
}

/** A browser whose user agrees. */
export const agree = ({ url }) => fetch(url).then(() => undefined);

/** A source for one server, named `a`, which is called as the engine calls it. */
export async function sourceFor(server, options = {}) {
  const logs: unknown[] = [];
  const keep = (...line) => void logs.push(line);
  const logger: any = { debug: keep, info: keep, warn: keep, error: keep, enabled: () => true, child: () => logger };
  const source = fromMcpServers({ a: server }, options);
  onTestFinished(() => source.close());
  await source.start({ logger, toolsChanged() {} });
  const call = async (name = "read"): Promise<any> => {
    await source.ready();
    const context: any = { signal: new AbortController().signal, progress() {}, setSent() {} };
    const outcome = await source.call(
      source.tools().find((tool) => tool.name === `a.${name}`),
      {},
      context,
    );
    return outcome.kind === "result" ? outcome.result.content[0].text : outcome;
  };
  return { source, call, logs, status: () => source.status()[0] };
}

export async function scene(quirks = {}, fields = {}) {
  const server = await protectedServer(quirks);
  const { home } = homeForTest();
  const store = new LoginFolder(home);
  const entry = { url: server.url, ...fields };
  return {
    ...server,
    home,
    store,
    entry,
    login: (more = {}, options = {}) => logIn("a", { ...entry, ...more }, { store, authorize: agree, ...options }),
    open: (more = {}) => sourceFor({ ...entry, ...more }, { logins: { store, command: (name) => `login ${name}` } }),
  };
}
