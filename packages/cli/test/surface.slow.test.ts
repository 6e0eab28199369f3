// What a release offers is kept in every later one. A name may be added here, and never removed.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { codeCallPluginOptionsSchema } from "codecall";
import { z } from "codecall/host";
import { expect, test } from "vitest";

const root = join(import.meta.dirname, "../../..");
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** Read from the declarations, so that types count too. */
function exportsOf(file) {
  const lists = [
    ...readFileSync(join(root, file.replace(/\.js$/, ".d.ts")), "utf8").matchAll(/^export (type )?\{([^}]*)\}/gm),
  ];
  const names = lists.flatMap(([, type = "", list]) =>
    list.split(",").map((name) => type + name.trim().replace(/\w+ as /, "")),
  );
  return names.filter((name) => /\w$/.test(name)).sort();
}

function pathsOf(schema, prefix = "") {
  const nested = (schema.anyOf ?? []).flatMap((each) => pathsOf(each, prefix));
  return [
    ...nested,
    ...Object.entries(schema.properties ?? {}).flatMap(([key, each]) => [
      prefix + key,
      ...pathsOf(each, `${prefix}${key}.`),
    ]),
  ];
}

function flagsOf(...command) {
  const help = execFileSync(process.execPath, [join(root, manifest.bin.codecall), ...command, "--help"], {
    encoding: "utf8",
  });
  const below = [...(help.split("Commands:")[1] ?? "").matchAll(/^ {2}(?!help\b)([a-z][a-z-]*)/gm)].map(
    ([, name]) => name,
  );
  const own = [...help.matchAll(/^ {2}(?:-\w, )?(--[\w-]+)/gm)].map(([, flag]) => [...command, flag].join(" "));
  return [...own, ...below.flatMap((name) => flagsOf(...command, name))];
}

test("the public surface is the one that is pinned", async () => {
  const entries = Object.entries(manifest.exports).filter(([, file]) => file.endsWith(".js"));
  const options = pathsOf(z.toJSONSchema(codeCallPluginOptionsSchema, { io: "input", unrepresentable: "any" }));
  const lines = [
    ...entries.flatMap(([entry, file]) => exportsOf(file).map((name) => `codecall${entry.slice(1)}: ${name}`)),
    ...options.map((path) => `option: ${path}`),
    ...flagsOf().map((flag) => `command: ${flag}`),
  ];
  await expect(`${lines.join("\n")}\n`).toMatchFileSnapshot("surface.txt");
});
