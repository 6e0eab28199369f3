// The site carries the licences of what it bundles. Vite's own list leaves out the Workers and the fonts.
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "vite";

const folders = new Map<string, string>();

export const notePackages: Plugin = {
  name: "note-packages",
  buildEnd() {
    for (const id of this.getModuleIds()) {
      const [folder, name] = /^[\w/].*\/node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(id.replaceAll("\\", "/")) ?? [];
      if (folder && name) folders.set(name, folder);
    }
  },
};

export const writeLicenses: Plugin = {
  name: "write-licenses",
  generateBundle() {
    const sections = [...folders].sort().map(([name, folder]) => `## ${name}\n\n${licenseOf(folder)}\n`);
    this.emitFile({ type: "asset", fileName: "licenses.md", source: `# Licences\n\n${sections.join("\n")}` });
  },
};

function licenseOf(folder: string): string {
  const read = (file: string): string => readFileSync(join(folder, file), "utf8");
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return file ? read(file).trim() : String(JSON.parse(read("package.json")).license);
}
