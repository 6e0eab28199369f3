import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";

const root = join(import.meta.dirname, "../../..");

/** What `body` returns in a new process, since the global dispatcher and the loaded modules belong to a process. */
async function inNewProcess(body, env = {}) {
  const source = `
    import { patientFetch } from "./dist/sources/src/upstream/patient-fetch.js";
    console.log(JSON.stringify(await (async () => { ${body} })()));`;
  const options = { cwd: root, env };
  return JSON.parse(
    (await promisify(execFile)(process.execPath, ["--input-type=module", "-e", source], options)).stdout,
  );
}

async function listen(handler) {
  const http = createServer(handler);
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => (http.close(), http.closeAllConnections()));
  return { http, url: `http://127.0.0.1:${(http.address() as any).port}/` };
}

test("a request outlasts the dispatcher's timeouts up to its own, and an idle event stream outlasts both", async () => {
  const { url } = await listen((request, response) => {
    const [, silentIn, ms] = request.url.split("/");
    if (silentIn === "body") response.flushHeaders();
    const timer = setTimeout(() => response.end("answered"), Number(ms));
    response.on("close", () => clearTimeout(timer));
  });
  const outcomes = await inNewProcess(`
    const { Agent, setGlobalDispatcher } = await import("undici");
    setGlobalDispatcher(new Agent({ headersTimeout: 100, bodyTimeout: 100 }));
    const ask = (send, method, path) =>
      send("${url}" + path, { method }).then((response) => response.text()).catch((error) => error.cause.code);
    const patient = patientFetch(100);
    return Promise.all([
      ask(fetch, "POST", "headers/3000"),
      ask(patient, "POST", "headers/3000"),
      ask(patient, "POST", "body/3000"),
      ask(patient, "POST", "headers/30000"),
      ask(patient, "POST", "body/30000"),
      ask(patient, "GET", "body/8000"),
    ]);`);
  expect(outcomes).toEqual([
    "UND_ERR_HEADERS_TIMEOUT",
    "answered",
    "answered",
    "UND_ERR_HEADERS_TIMEOUT",
    "UND_ERR_BODY_TIMEOUT",
    "answered",
  ]);
});

test("it gives Node's Response, and leaves the app's own fetch with Node's dispatcher", async () => {
  const { url } = await listen((_, response) => response.end());
  const outcome = await inNewProcess(`
    const response = await patientFetch(100)("${url}");
    const { Agent, getGlobalDispatcher } = await import("undici");
    return { nodes: response instanceof Response, replaced: getGlobalDispatcher() instanceof Agent };`);
  expect(outcome).toEqual({ nodes: true, replaced: false });
});

test("it obeys a global dispatcher that is set later, and has nothing but dispatch", async () => {
  const { url } = await listen((request, response) => response.end(request.url));
  const paths = await inNewProcess(`
    const patient = patientFetch(100);
    const ask = async () => (await patient("${url}")).text();
    const before = await ask();
    const { getGlobalDispatcher, setGlobalDispatcher } = await import("undici");
    const usual = getGlobalDispatcher();
    setGlobalDispatcher({ dispatch: (options, handler) => usual.dispatch({ ...options, path: "/rerouted" }, handler) });
    return [before, await ask()];`);
  expect(paths).toEqual(["/", "/rerouted"]);
});

test.runIf(Number.parseInt(process.versions.node) >= 24)("it and the app's fetch obey NODE_USE_ENV_PROXY", async () => {
  const { url } = await listen((_, response) => response.end("direct"));
  const proxy = await listen((_, response) => response.end("proxied"));
  proxy.http.on("connect", (_, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    proxy.http.emit("connection", socket);
  });
  const answers = await inNewProcess(
    `return [await (await patientFetch(100)("${url}")).text(), await (await fetch("${url}")).text()];`,
    { NODE_USE_ENV_PROXY: "1", HTTP_PROXY: proxy.url },
  );
  expect(answers).toEqual(["proxied", "proxied"]);
});

test("a failure keeps the code that tells whether the request was sent", async () => {
  const cuts = await listen((request) => request.socket.end());
  const gone = await listen(() => {});
  await once(gone.http.close(), "close");
  const codes = await inNewProcess(`
    const { systemCodeOf } = await import("./dist/sources/src/upstream/system-errors.js");
    return Promise.all(["${gone.url}", "${cuts.url}"].map((url) => patientFetch(100)(url).catch(systemCodeOf)));`);
  expect(codes).toEqual(["ECONNREFUSED", "UND_ERR_SOCKET"]);
});

test.each([
  ["stdio", false],
  ["http", true],
])("connecting to a server over %s loads undici: %s", async (kind, expected) => {
  const { url } = await listen((_, response) => response.writeHead(401).end());
  const server =
    kind === "http" ? { url } : { command: process.execPath, args: ["packages/gateway/test/mock-server.mjs"] };
  const outcome = await inNewProcess(`
    const { createRequire } = await import("node:module");
    const { fromMcpServers } = await import("codecall/mcp");
    const source = fromMcpServers({ a: ${JSON.stringify(server)} });
    const logger = { debug() {}, info() {}, warn() {}, error() {}, enabled: () => false, child: () => logger };
    await source.start({ logger, toolsChanged() {} });
    await source.connect();
    const [{ state }] = source.status();
    await source.close();
    const require = createRequire(import.meta.url);
    return { state, loaded: require.resolve("undici") in require.cache };`);
  expect(outcome).toEqual({ state: kind === "http" ? "needs-login" : "ready", loaded: expected });
});
