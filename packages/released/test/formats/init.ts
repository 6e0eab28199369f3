// What a release's `codecall init` leaves in a home folder.
import { readFileSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { applyPlan, planImport, survey } from "#gateway/setup";
import { homeForTest } from "../../../gateway/test/harness.js";

export const CLIENT_FILE = ".cursor/mcp.json";

export const CLIENT_CONFIG = { theme: "dark", mcpServers: { files: { command: "files-server", args: ["."] } } };

/** Each file's text by its path. Names in angle brackets stand for the places that differ between machines. */
export function recordInit() {
  const { home, file, write } = homeForTest();
  write(CLIENT_FILE, `${JSON.stringify(CLIENT_CONFIG, null, 2)}\n`);
  const machine = { home, cwd: home, platform: "linux" as const, environment: {} };
  const { places } = survey(machine);
  applyPlan(planImport(places, new Set(places.flatMap(({ servers }) => servers)), file, machine), home, () => {});
  const portable = (text) =>
    text
      .replaceAll(home, "<home>")
      .replaceAll(process.execPath, "<node>")
      .replaceAll(join(import.meta.dirname, "../../../.."), "<package>");
  const paths = readdirSync(home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [relative(home, path), portable(readFileSync(path, "utf8"))]));
}
