import type { Dialect } from "./dialect.js";
import { moveTimeout } from "./translating.js";

export const cline: Dialect = {
  client: "Cline",
  path: /\/cline_mcp_settings\.json$/,
  translate: (server) => moveTimeout(server, "timeout", "call_tool_timeout", 1000),
};
