import { join } from "node:path";
import { z } from "codecall/host";
import { isRecord } from "../../values.js";
import { literal } from "../variables.js";
import { appFolder, withSideFiles, xdgFolder, type Dialect, type Machine } from "./dialect.js";
import { moveTimeout } from "./translating.js";

const ACTIONS = { allow: "allow", confirm: "ask", deny: "deny" } as const;

const profiles = z.record(
  z.string(),
  z.object({
    enable_all_context_servers: z.boolean().nullish(),
    context_servers: z
      .record(z.string(), z.object({ tools: z.record(z.string(), z.boolean()).default({}) }))
      .default({}),
  }),
);
const permissions = z.record(z.string(), z.object({ default: z.enum(["allow", "confirm", "deny"]).nullish() }));

export function zedSettingsFile(machine: Machine): string {
  if (machine.platform === "win32") return join(appFolder(machine), "Zed", "settings.json");
  return join(
    machine.platform === "darwin" ? join(machine.home, ".config") : xdgFolder(machine),
    "zed",
    "settings.json",
  );
}

export const zed: Dialect = {
  client: "Zed",
  path: /\/\.?zed\/settings\.json$/i,
  recognises: (document) => isRecord(document.at(["context_servers"])),
  holdsSettings: true,
  lists: () => [["context_servers"]],
  translate(server) {
    const { source, settings, command, url } = server.fields;
    if (source === "extension" || (settings && !command && !url)) server.skip("an extension of Zed provides it");
    for (const field of ["source", "settings"]) server.drop(field);
    server.rewrite(literal);
    moveTimeout(server, "timeout", "call_tool_timeout", 1000);
  },
  restrict(server, reading) {
    const { project } = reading;
    const settings = withSideFiles(
      reading,
      project && join(project, ".zed", "settings.json"),
      zedSettingsFile(reading),
    );
    const enabled = ["context_servers", server.name, "enabled"];
    for (const document of server.project ? [] : settings)
      if (document.at(enabled) === false) server.switchOff(document, enabled);

    const document = settings.find((each) => each.at(["agent"]));
    if (!document) return;
    const current = document.read(z.string(), "agent", "default_profile") ?? "write";
    for (const [id, profile] of Object.entries(document.read(profiles, "agent", "profiles") ?? {})) {
      const path = ["agent", "profiles", id];
      const tools = Object.entries(profile.context_servers[server.name]?.tools ?? {});
      const [on, off] = [true, false].map((state) => tools.filter(([, isOn]) => isOn === state).map(([tool]) => tool));
      // Of Zed's own profiles, only this one has every server on.
      const hasAll = profile.enable_all_context_servers ?? id === "write";
      if (id !== current) {
        if (off?.length)
          server.lost.push(
            document.describe(
              path,
              `the gateway knows only the default profile, so this one gets all of ${server.name}`,
            ),
          );
      } else if (hasAll) server.rule("deny", ...(off ?? []));
      else if (on?.length) server.set("includeTools", on, []);
      else server.switchOff(document, path);
    }
    for (const [tool, given] of Object.entries(document.read(permissions, "agent", "tool_permissions", "tools") ?? {}))
      if (given.default) server.ruleByPrefix(ACTIONS[given.default], [tool], `mcp:${server.name}:`);
  },
};
