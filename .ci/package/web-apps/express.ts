import { type Server, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { FrontMcpInstance, type ServerConfig } from "codecall/host";
import compression from "compression";
import express from "express";
import { config } from "./config.js";

const mcp = await FrontMcpInstance.createHandler(config);
const app = express().use(compression(), express.json({ limit: "10mb" }));
app.get("/", (_req, res) => void res.send("home"));
app.use("/api/mcp", mcp);
const server: Server = app.listen(0, "127.0.0.1", () => console.log((server.address() as AddressInfo).port));
process.once("SIGTERM", () => mcp.drain().then(() => server.close()));

// These only have to compile.
export const plain = (): Server => createServer(mcp);
export const auth: ServerConfig["auth"] = (_request, req: express.Request) => ({ user: { sub: req.hostname } });
