import { serve } from "@hono/node-server";
import { getConnInfo } from "@hono/node-server/conninfo";
import { FrontMcpInstance } from "codecall/host";
import { Hono } from "hono";
import { config } from "./config.js";

const mcp = await FrontMcpInstance.createFetchHandler(config);
const app = new Hono();
app.get("/", (c) => c.text("home"));
app.all("/api/mcp", (c) => mcp(c.req.raw, { clientIp: getConnInfo(c).remote.address }));
const server = serve({ fetch: app.fetch, port: 0, hostname: "127.0.0.1" }, ({ port }) => console.log(port));
process.once("SIGTERM", () => mcp.drain().then(() => server.close()));

// This only has to compile.
export const plain = (): unknown => serve({ fetch: mcp });
