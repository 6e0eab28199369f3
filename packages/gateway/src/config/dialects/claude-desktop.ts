import type { Dialect } from "./dialect.js";
import { keepUnsetVariables } from "./translating.js";

export const claudeDesktop: Dialect = {
  client: "Claude Desktop",
  path: /\/claude_desktop_config\.json$/,
  translate: keepUnsetVariables,
};
