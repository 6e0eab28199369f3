// Everything here is on loopback. The command is taught that names ending in .test are this machine, and the proxy
// passes requests only to the ports of this test's servers.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request as send } from "node:http";
import { createServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { homeForTest } from "../../gateway/test/harness.js";
import { listen, protectedServer } from "../../sources/test/oauth-harness.js";
import { codecall } from "./command.js";
import { logInWithCommand } from "./logged-in-server.js";

const RESOLVER = `const dns = require("node:dns"), { lookup } = dns;
  dns.lookup = (name, ...rest) => lookup(name.endsWith(".test") ? "127.0.0.1" : name, ...rest);`;
const ROBOT = { grant: "client_credentials", clientId: "robot", clientSecret: "robot-secret" };

async function scene() {
  const place = homeForTest();
  const [key, certificate] = [join(place.home, "key.pem"), join(place.home, "certificate.pem")];
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=DNS:mcp.test,DNS:login.test"];
  const kind = "req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1".split(" ");
  execFileSync("openssl", [...kind, "-keyout", key, "-out", certificate, ...subject], { stdio: "ignore" });
  const server = await protectedServer();
  const secure = async (name, plain) => {
    const https = createServer({ key: readFileSync(key), cert: readFileSync(certificate) }, (...exchange) =>
      plain.emit("request", ...exchange),
    );
    await once(https.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void https.close().closeAllConnections());
    return `https://${name}:${(https.address() as any).port}`;
  };
  const [mcp, issuer] = [await secure("mcp.test", server.http), await secure("login.test", server.issuer.http)];
  Object.assign(server.quirks, {
    origin: mcp,
    resourceFields: { resource: mcp, authorization_servers: [issuer] },
    issuerFields: { issuer, token_endpoint: `${issuer}/token` },
  });

  const ports = [mcp, issuer, server.origin].map((origin) => new URL(origin).port);
  const passed = new Set<string>();
  const admit = (address, { headers }) => {
    const { hostname, port } = new URL(address);
    if (headers["proxy-authorization"] !== `Basic ${btoa("me:pass word")}` || !ports.includes(port)) return undefined;
    passed.add(hostname);
    return Number(port);
  };
  const proxy = await listen((request, response) => {
    const port = admit(request.url, request);
    if (!port) return void response.writeHead(407).end();
    const { method, headers } = request;
    const onward = send({ host: "127.0.0.1", port, method, headers, path: new URL(request.url).pathname }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  });
  proxy.http.on("connect", (request, socket) => {
    const port = admit(`http://${request.url}`, request);
    socket.on("error", () => undefined);
    if (!port) return void socket.end("HTTP/1.1 407 Who are you\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(port, "127.0.0.1").on("error", () => socket.destroy())).pipe(socket);
  });

  const NODE_OPTIONS = `--require ${place.write("resolver.cjs", RESOLVER)}`;
  const doctor = async (entry, env) => {
    passed.clear();
    place.configure({ data_dir: crypto.randomUUID(), mcpServers: { a: entry } });
    const [status] = JSON.parse(
      (await codecall(place, ["doctor", "-o", "json"], { NODE_OPTIONS, ...env })).stdout,
    ).servers;
    return { ...status, passed: [...passed].sort() };
  };
  return {
    place,
    server,
    doctor,
    certificate,
    NODE_OPTIONS,
    hosted: { url: `${mcp}/mcp`, oauth: ROBOT },
    proxy: `me:pass%20word@127.0.0.1:${proxy.port}`,
  };
}

test("requests to a server and to its issuer obey the proxy and certificate variables", async () => {
  const { doctor, certificate, hosted, proxy } = await scene();
  const trusting = { NODE_EXTRA_CA_CERTS: certificate };
  for (const [env, passed] of [
    [{ ...trusting, HTTPS_PROXY: `http://${proxy}` }, ["login.test", "mcp.test"]],
    [{ SSL_CERT_FILE: certificate, https_proxy: proxy, no_proxy: "other.test, .login.test" }, ["mcp.test"]],
    [{ ...trusting, SSL_CERT_FILE: "missing.pem", ALL_PROXY: proxy, NO_PROXY: "*" }, []],
    [{ SSL_CERT_FILE: certificate }, []],
  ])
    expect(await doctor(hosted, env), JSON.stringify(env)).toMatchObject({ state: "ready", passed });
});

test("plain HTTP goes to HTTP_PROXY, and loopback never does", async () => {
  const { doctor, server, proxy } = await scene();
  const headers = { Authorization: `Bearer ${server.issue("read").access_token}` };
  const named = { url: server.url.replace("127.0.0.1", "mcp.test"), headers };
  expect(await doctor(named, { HTTP_PROXY: proxy })).toMatchObject({ state: "ready", passed: ["mcp.test"] });
  expect(await doctor(named, { HTTPS_PROXY: proxy })).toMatchObject({ state: "ready", passed: [] });
  expect(await doctor({ url: server.url, headers }, { HTTP_PROXY: proxy })).toMatchObject({
    state: "ready",
    passed: [],
  });
});

test("doctor names a certificate that is not trusted and a proxy that is of no use, without its password", async () => {
  const { doctor, certificate, hosted, proxy } = await scene();
  for (const entry of [hosted, { url: hosted.url }])
    for (const [env, words] of [
      [{}, "NODE_EXTRA_CA_CERTS"],
      [{ SSL_CERT_FILE: certificate, HTTPS_PROXY: proxy.replace("word", "wrong") }, "407"],
      [{ HTTPS_PROXY: `ftp://${proxy}` }, "A proxy variable"],
    ] as const) {
      const status = await doctor(entry, env);
      expect(status).toMatchObject({ state: "down", fix: expect.stringContaining(words) });
      expect(status.fix).not.toContain("pass%20");
    }
});

test("a server elsewhere cannot turn a login against this machine", async () => {
  const { place, server, certificate, hosted, NODE_OPTIONS } = await scene();
  server.quirks.resourceFields.authorization_servers = [server.issuer.origin];
  place.configure({ mcpServers: { a: { url: hosted.url } } });
  const { code, stderr } = await logInWithCommand(place, "a", { env: { NODE_OPTIONS, SSL_CERT_FILE: certificate } });
  expect([code, stderr, server.seen.issuerHeaders]).toEqual([1, expect.stringContaining("points at this machine"), []]);
});
