import { join } from "node:path";
import { names } from "../fields.js";
import type { Dialect } from "./dialect.js";

export const cursor: Dialect = {
  client: "Cursor",
  path: /\/\.cursor\/mcp\.json$/,
  restrict(server, { home, project, sideFiles }) {
    const prefix = `${server.name}:`;
    // Its command has permissions of its own, as `Mcp(server:tool)`.
    const settings = sideFiles.open(
      join(home, ".cursor", "cli-config.json"),
      project && join(project, ".cursor", "cli.json"),
    );
    for (const action of ["deny", "allow"] as const) {
      const written = settings.flatMap((document) => document.read(names, "permissions", action) ?? []);
      const patterns = written.flatMap((rule) => /^Mcp\((.+)\)$/.exec(rule)?.[1] ?? []);
      server.ruleByPrefix(
        action,
        patterns.map((pattern) => (pattern.includes(":") ? pattern : `${pattern}:*`)),
        prefix,
      );
    }
    for (const document of sideFiles.open(join(home, ".cursor", "permissions.json")))
      server.ruleByPrefix("allow", document.read(names, "mcpAllowlist"), prefix);
  },
};
