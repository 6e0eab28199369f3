export { fromMcpClient, type McpClientOptions } from "./client.js";
export { logIn, logOut, type McpLoginOptions } from "./oauth/log-in.js";
export type { McpLoginStore, McpOAuthOptions } from "./oauth/options.js";
export type { McpServerOptions, McpServersOptions } from "./options.js";
export type { McpServerStatus } from "./server.js";
export { fromMcpServers, type McpServersSource } from "./servers.js";
