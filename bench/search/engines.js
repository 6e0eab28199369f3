// Each engine takes a catalogue and gives `search(query)`, which resolves to the five best names, and `close()`.
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import MiniSearch from "minisearch";
import TfIdf from "natural/lib/natural/tfidf/tfidf.js";
import { createCodeCall } from "../../dist/core/src/index.js";
import { App, FrontMcpInstance, tool } from "../../dist/host/src/index.js";
import { CodeCallPlugin } from "../../dist/plugin/src/index.js";

const TOP_K = 5;
const cacheDir = fileURLToPath(new URL("../../.cache/transformers", import.meta.url));

// The model's process looks here for the optional peers.
process.env.NODE_PATH = fileURLToPath(new URL("node_modules", import.meta.url));

export function appsOf(tools) {
  const servers = new Map();
  for (const { name, server, description, inputSchema } of tools) {
    if (!servers.has(server)) servers.set(server, []);
    servers.get(server).push(tool({ name, description, inputSchema: {}, rawInputSchema: inputSchema })(() => ({})));
  }
  return Array.from(servers, ([name, declared]) => {
    class Server {}
    App({ name, tools: declared })(Server);
    return Server;
  });
}

export const codecall = (embedding) => async (tools) => {
  let complaint;
  const complain = (message) => (complaint = message);
  const server = await FrontMcpInstance.createDirect({
    info: { name: "bench", version: "1" },
    apps: appsOf(tools),
    plugins: [CodeCallPlugin.init({ embedding: { cacheDir, ...embedding } })],
    logging: { level: "warn", logger: { debug() {}, info() {}, warn: complain, error: complain } },
  });
  let callers = 0;
  async function call(query, input) {
    // A new caller each time, so that no answer comes from the result cache.
    const caller = { authContext: { user: { sub: `caller-${callers++}` } } };
    const result = await server.callTool("codecall:search", { queries: [query], topK: TOP_K, ...input }, caller);
    if (complaint) throw new Error(complaint);
    const { tools: hits, warnings } = result.structuredContent;
    return { hits, isDegraded: warnings.some(({ type }) => type === "embeddings_unavailable") };
  }
  while ((await call("ready")).isDegraded) await setTimeout(200);
  return {
    async search(query, input) {
      const { hits, isDegraded } = await call(query, input);
      if (isDegraded) throw new Error(`Words served in place of embeddings for: ${query}`);
      return hits.map(({ name }) => name);
    },
    replaceOne({ name, description }) {
      server.scope.tools.update({ remove: [name], add: [tool({ name, description, inputSchema: {} })(() => ({}))] });
    },
    close: () => server.dispose(),
  };
};

/** `createCodeCall` over tools as a source lists them. A call succeeds whatever its input, and does nothing. */
export async function library(embedding, tools) {
  const source = { tools: () => tools, call: () => ({ kind: "value", value: null }) };
  const codeCall = await createCodeCall({
    sources: [source],
    embedding: { cacheDir, ...embedding },
    logging: { level: "warn" },
  });
  const ask = async (query, caller) => {
    const { tools: hits, warnings } = await codeCall.search({ queries: [query], topK: TOP_K }, { caller });
    return { hits, problem: warnings.find(({ type }) => type === "embeddings_unavailable")?.message };
  };
  for (let problem; (problem = (await ask("ready")).problem); await setTimeout(200))
    if (!problem.includes("in a moment")) throw new Error(problem);
  return {
    async search(query, caller) {
      const { hits, problem } = await ask(query, caller);
      if (problem) throw new Error(problem);
      return hits.map(({ name }) => name);
    },
    async call(name, caller) {
      const result = await codeCall.invoke({ tool: name, input: {} }, { caller });
      if (result.status !== "ok") throw new Error(result.error.message);
    },
    close: () => codeCall.close(),
  };
}

/** Neither library splits identifiers, so that is done for them. */
function textsOf({ name, description, inputSchema }) {
  const spaced = (identifier) => identifier.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[_.-]/g, " ");
  return { name: spaced(name), description, parameters: spaced(Object.keys(inputSchema?.properties ?? {}).join(" ")) };
}

export function miniSearch(tools) {
  const index = new MiniSearch({ fields: ["name", "description", "parameters"] });
  index.addAll(tools.map((each) => ({ id: each.name, ...textsOf(each) })));
  return {
    search: (query) =>
      index
        .search(query)
        .slice(0, TOP_K)
        .map(({ id }) => id),
    close() {},
  };
}

export function naturalTfIdf(tools) {
  const index = new TfIdf();
  for (const each of tools) index.addDocument(Object.values(textsOf(each)).join(" "));
  const search = (query) =>
    index
      .tfidfs(query)
      .map((score, at) => ({ score, name: tools[at].name }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score)
      .slice(0, TOP_K)
      .map(({ name }) => name);
  return { search, close() {} };
}
