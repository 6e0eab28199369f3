import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { FrontMcpInstance } from "codecall/host";
import express from "express";
import { Hono } from "hono";
import { onTestFinished } from "vitest";
import { base } from "./support.js";

export async function listening(listener) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, origin: `http://127.0.0.1:${(server.address() as any).port}` };
}

export async function handlerOf(kind, config, options?) {
  const handler = await FrontMcpInstance[kind]({ ...base, ...config }, options);
  onTestFinished(() => handler.close());
  return handler;
}

const inExpress = (parser?) => async (config, options?) => {
  const handler = await handlerOf("createHandler", config, options);
  const app = express().get("/", (_req, res) => res.send("home"));
  if (parser) app.use(parser);
  app.use("/api", express.Router().all("/agent", handler));
  app.get("/.well-known/oauth-protected-resource/api/agent", handler);
  const { server, origin } = await listening(app);
  return { handler, server, origin, url: `${origin}/api/agent` };
};

async function inHono(config, options?) {
  const handler = await handlerOf("createFetchHandler", config, options);
  const app = new Hono().get("/", (c) => c.text("home"));
  const answer = (c) => handler(c.req.raw, { clientIp: c.env.incoming.socket.remoteAddress, context: c });
  app.route("/api", new Hono().all("/agent", answer));
  app.get("/.well-known/oauth-protected-resource/api/agent", answer);
  // Other test files share this process. The installed package's test lets Hono replace the globals.
  const { server, origin } = await listening(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  return { handler, server, origin, url: `${origin}/api/agent` };
}

/** Each starts an app with a page of its own, and MCP at /api/agent. */
export const MOUNTS = {
  Express: inExpress(),
  "Express after express.json()": inExpress(express.json({ limit: "10mb" })),
  Hono: inHono,
};

export const initialize = {
  id: 0,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "t", version: "1" } },
};

export const rpc = (message, headers?) => ({
  method: "POST",
  headers: { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers },
  body: typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message }),
});
