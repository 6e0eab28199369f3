import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { App, FrontMcpInstance, serve, tool } from "codecall/host";
import { onTestFinished } from "vitest";

export const base = { info: { name: "test", version: "1.0.0" }, logging: { level: "off" } };

export const app = (id, members) => App({ name: id, ...members })(class {});

export const fn = (name, handler = () => name, metadata = {}) => tool({ name, inputSchema: {}, ...metadata })(handler);

/** Calls the tool that its input names, as a script would. */
export const relay = fn("relay", ({ name, args }, ctx) => ctx.callTool(name, args), {
  rawInputSchema: { type: "object" },
});

export const as = (sub, claims) => ({ authContext: { user: { sub, ...claims } } });

export async function direct(config) {
  const server = await FrontMcpInstance.createDirect({ ...base, ...config });
  onTestFinished(() => server.dispose());
  return Object.assign(server, {
    value: async (...call) => {
      const { structuredContent } = await server.callTool(...call);
      return structuredContent.value ?? structuredContent;
    },
    names: async (options) => (await server.listTools(options)).tools.map(({ name }) => name),
  });
}

export async function http(config, options) {
  const server = await serve({ ...base, ...config }, { port: 0, ...options });
  onTestFinished(() => server.close());
  return server;
}

export async function httpClient(url, { modern = false, headers, ...options } = {}) {
  const client = new Client(
    { name: "test", version: "1" },
    { ...(modern && { versionNegotiation: { mode: "auto" } }), ...options },
  );
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  onTestFinished(() => client.close());
  return client;
}

export function deferred() {
  const result = {};
  result.promise = new Promise((resolve) => (result.resolve = resolve));
  return result;
}

export const aborted = (signal) => new Promise((resolve) => signal.addEventListener("abort", resolve));

export function recordingLogger() {
  const lines = [];
  const at = (level) => (message, fields) => lines.push({ level, message, ...fields });
  return { lines, logger: { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") } };
}
