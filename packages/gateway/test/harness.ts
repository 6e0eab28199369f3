import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { loadConfig, openGateway } from "#gateway";
import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { afterAll, onTestFinished, vi } from "vitest";

export const MOCK = join(import.meta.dirname, "mock-server.mjs");

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    // A container's first process may never collect an orphan.
    return !existsSync("/proc") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** A folder that stands in for the home folder, with a config in its usual place. */
export function makeHome() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "codecall-gateway-")));
  const write = (name, content) => {
    const path = join(home, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      path,
      typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content),
    );
    return path;
  };
  const lines = (name) =>
    existsSync(join(home, name))
      ? readFileSync(join(home, name), "utf8")
          .split("\n")
          .filter(Boolean)
          .map((line) => JSON.parse(line))
      : [];
  return {
    home,
    write,
    lines,
    file: join(home, ".codecall/mcp_config.json"),
    scripts: join(home, ".codecall/scripts"),
    configure: (config) => write(".codecall/mcp_config.json", config),
    /** What the mock servers have seen, by kind: `started`, `called` or `cancelled`. */
    seen: (kind) =>
      lines("mock.log")
        .filter((event) => kind in event)
        .map((event) => event[kind]),
    remove: () => rmSync(home, { recursive: true, force: true }),
  };
}

export function homeForTest() {
  const place = makeHome();
  onTestFinished(place.remove);
  return place;
}

/** A config entry for the mock server. */
export const mock = (flags = "", fields = {}) => ({
  command: process.execPath,
  args: [MOCK, ...flags.split(" ").filter(Boolean)],
  env: { MOCK_LOG: "~/mock.log" },
  ...fields,
});

async function open(config, { oneShot = true, environment = {} } = {}) {
  const place = makeHome();
  place.configure(config);
  const logs: any[] = [];
  const keep = (message, fields) => logs.push({ message, ...fields });
  const logging = { logger: { debug: keep, info: keep, warn: keep, error: keep } };
  const loaded = loadConfig(undefined, { home: place.home, environment: { PATH: process.env.PATH, ...environment } });
  const { host, gateway } = await openGateway(loaded, { oneShot, logging });
  const connect = async (options = {}) => {
    const [near, far] = InMemoryTransport.createLinkedPair();
    await host.connect(far);
    const client = new Client({ name: "test", version: "1" }, options);
    await client.connect(near);
    return client;
  };
  const client = await connect();
  const call = (name, args, options?): Promise<any> => client.callTool({ name, arguments: args }, options);
  const data = async (name, args) => (await call(name, args)).structuredContent;
  return {
    ...place,
    host,
    gateway,
    client,
    connect,
    logs,
    call,
    run: (code, rest = {}) => data("code_execution", { code, ...rest }),
    execute: (script, rest = {}) => data("codecall_execute", { script, ...rest }),
    search: (query) => data("codecall_search", { queries: [query] }),
    invoke: (tool, input = {}, options?) => call("codecall_invoke", { tool, input }, options),
    listed: async () => (await client.listTools()).tools.map((tool) => tool.name),
    status: (name) => gateway.upstreams.status().find((server) => server.name === name),
    close: () => host.dispose().then(place.remove),
  };
}

/** A gateway for one test. */
export async function start(config, options?) {
  const opened = await open(config, options);
  onTestFinished(opened.close);
  return opened;
}

/** A gateway that the tests of one block share. It starts on first use. */
export function shared(config, options?) {
  let opening: ReturnType<typeof open> | undefined;
  afterAll(async () => (await opening)?.close());
  return () => (opening ??= open(config, options));
}
