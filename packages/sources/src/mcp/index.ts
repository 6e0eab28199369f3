export { fromMcpClient, type McpClientOptions } from "./client.js";
export type { McpOAuthOptions } from "./oauth/options.js";
export type { McpServerOptions, McpServersOptions } from "./options.js";
export type { McpServerStatus } from "./server.js";
export { fromMcpServers, type McpServersSource } from "./servers.js";
