// First, so that an app that has bundled codecall in is told so before anything else fails.
import "codecall/core";

export { fromMcpClient, type McpClientOptions } from "./client.js";
export { logIn, logOut } from "./log-in.js";
export type { McpLoginOptions } from "../upstream/oauth/log-in.js";
export type { McpLoginStore, McpOAuthOptions } from "../upstream/oauth/options.js";
export type { McpServerOptions, McpServersOptions } from "./options.js";
export type { McpServerStatus } from "./server.js";
export { fromMcpServers, type McpServersSource } from "./servers.js";
