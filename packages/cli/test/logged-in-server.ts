// A server on the MCP SDK behind a real oidc-provider, both on loopback. It needs `.ci/oauth/install`.
//
//   const server = await oauthServer();
//   place.configure({ mcpServers: { notes: { url: server.url } } });
//   await logInWithCommand(place, "notes");
//
// Its tools are `whoami`, which gives `{ user }`, and `add_note({ text })`, which needs the scope `notes:write`.
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { exportJWK, generateKeyPair } from "jose";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { eventually } from "../../gateway/test/harness.js";
import { launch } from "./command.js";

export const ROBOT = { grant: "client_credentials", clientId: "robot", clientSecret: "a robot's+secret/1" };
const SCOPES = "notes:read notes:write";

async function listen() {
  const http = createServer();
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void http.close().closeAllConnections());
  return { http, origin: `http://127.0.0.1:${(http.address() as any).port}` };
}

/** `announced` are the scopes that a first login asks for. */
export async function oauthServer({ announced = SCOPES } = {}) {
  const entry = createRequire(join(import.meta.dirname, "../../../.ci/oauth/")).resolve("oidc-provider");
  const { Provider, errors } = await import(pathToFileURL(entry).href);
  const [issuer, mcp] = [await listen(), await listen()];
  const url = `${mcp.origin}/mcp`;
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  const provider = new Provider(issuer.origin, {
    jwks: { keys: [await exportJWK(privateKey)] },
    cookies: { keys: [crypto.randomUUID()] },
    scopes: ["offline_access", ...SCOPES.split(" ")],
    clients: [
      {
        client_id: ROBOT.clientId,
        client_secret: ROBOT.clientSecret,
        grant_types: [ROBOT.grant],
        redirect_uris: [],
        response_types: [],
      },
    ],
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    // A refresh token that is used twice ends the whole grant.
    rotateRefreshToken: true,
    ttl: { AccessToken: 600, ClientCredentials: 600, RefreshToken: 3600, Grant: 3600, Interaction: 600, Session: 3600 },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      clientCredentials: { enabled: true },
      revocation: { enabled: true, allowedPolicy: () => true },
      resourceIndicators: {
        getResourceServerInfo(_, resource) {
          if (resource !== url) throw new errors.InvalidTarget();
          return { scope: SCOPES, audience: url, accessTokenFormat: "opaque" };
        },
      },
    },
  });

  const state = {
    user: "ann",
    isIssuerDown: false,
    grants: [] as string[],
    tokens: [] as string[],
    notes: [] as string[],
  };
  provider.on("grant.success", ({ oidc, body }) => {
    state.grants.push(oidc.params.grant_type);
    state.tokens.push(...[body.access_token, body.refresh_token].filter(Boolean));
  });
  provider.on("grant.error", (_, { error }) => state.grants.push(error));
  const serveIssuer = provider.callback();
  issuer.http.on("request", async (request, response) => {
    if (state.isIssuerDown) return void request.socket.destroy();
    if (!request.url.startsWith("/interaction/")) return serveIssuer(request, response);
    // In place of the pages on which a person signs in and agrees.
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: state.user, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(url, params.scope);
    await provider.interactionFinished(request, response, {
      login: { accountId: state.user },
      consent: { grantId: await grant.save() },
    });
  });

  const serveMcp = toNodeHandler(
    createMcpHandler(({ authInfo }) => {
      const server = new McpServer({ name: "notes", version: "1" });
      const answer = (value) => ({ content: [{ type: "text" as const, text: JSON.stringify(value) }] });
      server.registerTool("whoami", { description: "Who is logged in", annotations: { readOnlyHint: true } }, () =>
        answer(authInfo.extra),
      );
      server.registerTool(
        "add_note",
        { description: "Add a note", inputSchema: z.object({ text: z.string() }) },
        (note) => answer({ count: state.notes.push(note.text) }),
      );
      return server;
    }),
  );
  const expired = new Set<string>();
  const metadataPath = "/.well-known/oauth-protected-resource/mcp";
  mcp.http.on("request", async (request, response) => {
    if (request.url === metadataPath) {
      const described = {
        resource: url,
        authorization_servers: [issuer.origin],
        scopes_supported: announced.split(" "),
      };
      return void response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(described));
    }
    const refuse = (status, words) => void response.writeHead(status, { "www-authenticate": `Bearer ${words}` }).end();
    const token = request.headers.authorization?.slice("Bearer ".length);
    const found =
      token &&
      !expired.has(token) &&
      ((await provider.AccessToken.find(token)) ?? (await provider.ClientCredentials.find(token)));
    if (found?.aud !== url) return refuse(401, `resource_metadata="${mcp.origin}${metadataPath}"`);
    const message = JSON.parse((await text(request)) || "null") ?? undefined;
    if (message?.params?.name === "add_note" && !found.scopes.has("notes:write"))
      return refuse(403, 'error="insufficient_scope", scope="notes:write"');
    const auth = {
      token,
      clientId: found.clientId,
      scopes: [...found.scopes],
      extra: { user: found.accountId ?? found.clientId },
    };
    await serveMcp(Object.assign(request, { auth }), response, message);
  });
  return Object.assign(state, {
    url,
    issuer: issuer.origin,
    expireTokens: () => state.tokens.forEach((token) => expired.add(token)),
  });
}

/** Follows the issuer's redirects as a browser does, and gives the address that it sends the browser back to. */
export async function signIn(address: string): Promise<string> {
  const cookies = new Map<string, string>();
  let url = new URL(address);
  for (const { origin } = url; url.origin === origin;) {
    const response = await fetch(url, { redirect: "manual", headers: { cookie: [...cookies.values()].join("; ") } });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const location = response.headers.get("location");
    if (!location) throw new Error(`The issuer answered ${response.status}: ${await response.text()}`);
    url = new URL(location, url);
  }
  return url.href;
}

/** `codecall login NAME --no-browser`, with a user who agrees. With `paste`, the browser is on another machine. */
export async function logInWithCommand(place, name, { args = ["--no-browser"], env = {}, paste = false } = {}) {
  const child = launch(place, ["login", name, ...args], env);
  onTestFinished(() => void child.kill());
  let stdout = "";
  child.stdout.on("data", (chunk) => (stdout += chunk));
  const ending = Promise.all([text(child.stderr), once(child, "close")]);
  const address = await eventually(() => child.exitCode === null && /^(http\S+)\n/m.exec(stdout)[1]);
  if (address) {
    const back = await signIn(address);
    if (paste) child.stdin.write(`not an address\n${back}\n`);
    else await fetch(back);
  }
  const [stderr, [code]] = await ending;
  return { stdout, stderr, code, address };
}
