// The two ways to offer the servers to a model. Each gives `{ tools, instructions, call, close }`.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { CACHE, environment, serverConfig } from "./servers.mjs";

const here = import.meta.dirname;
const TIMEOUT_MS = 180_000;
const [GATEWAY, ...GATEWAY_ARGS] = process.env.CODECALL_COMMAND
  ? [process.env.CODECALL_COMMAND]
  : [process.execPath, join(here, "../../dist/cli/src/main.js")];

async function connect(transport) {
  const client = new Client({ name: "jobs", version: "1.0.0" });
  await client.connect(transport, { timeout: TIMEOUT_MS });
  return client;
}
const callTool = (client, name, args) => client.callTool({ name, arguments: args }, { timeout: TIMEOUT_MS });

/** Reads the log, since asking the gateway would change what it tells the model later. */
function whenReady(log, count) {
  const lines = [];
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error(`The gateway's servers did not all start:\n${lines.slice(-20).join("\n")}`));
    const timer = setTimeout(fail, TIMEOUT_MS).unref();
    createInterface({ input: log })
      .on("close", fail)
      .on("line", (line) => {
        lines.push(line);
        if (!line.includes("The server is ready") || --count > 0) return;
        clearTimeout(timer);
        resolve();
      });
  });
}

async function throughGateway(place, servers) {
  const mcpServers = Object.fromEntries(servers.map((name) => [name, serverConfig(name, place)]));
  mkdirSync(join(place.home, ".codecall"));
  writeFileSync(join(place.home, ".codecall/mcp_config.json"), JSON.stringify({ mcpServers }));
  const transport = new StdioClientTransport({
    command: GATEWAY,
    args: [...GATEWAY_ARGS, "stdio"],
    cwd: place.home,
    env: environment(place),
    stderr: "pipe",
  });
  try {
    const [client] = await Promise.all([connect(transport), whenReady(transport.stderr, servers.length)]);
    return {
      tools: (await client.listTools()).tools,
      instructions: [["codecall", client.getInstructions()]],
      call: (name, args) => callTool(client, name, args),
      close: () => client.close(),
    };
  } catch (error) {
    await transport.close();
    throw error;
  }
}

/** The servers are pinned, so each one's listing is kept on disk, and it starts only when it is called. */
async function direct(place, servers) {
  const started = new Map();
  function clientOf(server) {
    if (!started.has(server)) {
      const config = serverConfig(server, place);
      const env = { ...environment(place), ...config.env };
      started.set(server, connect(new StdioClientTransport({ ...config, env, stderr: "ignore" })));
    }
    return started.get(server);
  }
  const close = () => Promise.allSettled([...started.values()].map(async (client) => (await client).close()));

  const pins = ["package-lock.json", "requirements.txt", "requirements-sqlite.txt", "servers.mjs"];
  const digest = createHash("sha256").update(pins.map((name) => readFileSync(join(here, name))).join());
  const version = digest.digest("hex").slice(0, 12);
  async function listingOf(server) {
    const path = join(CACHE, `listing-${server}-${version}.json`);
    if (!existsSync(path)) {
      const client = await clientOf(server);
      const listing = { tools: (await client.listTools()).tools, instructions: client.getInstructions() };
      writeFileSync(`${path}.${process.pid}`, JSON.stringify(listing).replaceAll(place.root, "{{root}}"));
      renameSync(`${path}.${process.pid}`, path);
    }
    return { server, ...JSON.parse(readFileSync(path, "utf8").replaceAll("{{root}}", place.root)) };
  }

  const listings = await Promise.all(servers.map(listingOf)).catch(async (error) => {
    await close();
    throw error;
  });
  return {
    tools: listings.flatMap(({ server, tools }) => tools.map((tool) => ({ ...tool, name: `${server}__${tool.name}` }))),
    instructions: listings.map(({ server, instructions }) => [server, instructions]),
    async call(name, args) {
      const [, server, tool] = /^([a-z]+)__(.+)$/.exec(name) ?? [];
      if (!servers.includes(server)) throw new Error(`There is no tool named ${name}.`);
      return callTool(await clientOf(server), tool, args);
    },
    close,
  };
}

export const CLIENTS = { codecall: throughGateway, direct };
