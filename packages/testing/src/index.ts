export type { McpTestClient, ResourceResult, ToolResult } from "./client.js";
export { expect } from "./matchers.js";
export type { TestOptions } from "./server.js";
export { test } from "./fixtures.js";
