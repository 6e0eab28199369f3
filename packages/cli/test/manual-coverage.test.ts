// What a user can write in a config, or import, is named in the manual.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { oauthSchema, rootSchema, serverSchema } from "../../gateway/src/config/fields.js";

const docs = new URL("../../../docs/", import.meta.url);
const pages = readdirSync(docs).flatMap((file) => /^(.+)\.md$/.exec(file)?.[1] ?? []);
const page = (name) => readFileSync(new URL(`${name}.md`, docs), "utf8");
const surface = readFileSync(new URL("surface.txt", import.meta.url), "utf8");

/** Other programs' spellings, which the gateway reads so that their files load as they are. */
const FOREIGN_FIELDS = {
  server: [
    "protocol",
    "transport",
    "working_dir",
    "serverUrl",
    "httpUrl",
    "sandboxEnabled",
    "enabledTools",
    "includeTools",
    "tools",
    "disabledTools",
    "excludeTools",
    "isolation.enabled",
    "isolation.mode",
  ],
  root: ["$schema", "mcp", "docker_isolation"],
};

/** The dotted path of each field, down through the sections. */
const pathsOf = (section) =>
  Object.entries(section.out?.shape ?? {}).flatMap(([name, field]) => [
    name,
    ...pathsOf(field.unwrap()).map((path) => `${name}.${path}`),
  ]);

test.each([
  ["a server", serverSchema, FOREIGN_FIELDS.server, ["gateway", "openapi"]],
  ["the gateway", rootSchema, FOREIGN_FIELDS.root, ["gateway", "code-execution", "console", "deploying"]],
  ["a login", oauthSchema, [], ["oauth"]],
])("each config field of %s is in the manual", (_, schema, foreign, names) => {
  const paths = pathsOf(schema);
  expect(paths).toEqual(expect.arrayContaining(foreign));
  expect(paths.length).toBeGreaterThan(foreign.length);

  const text = pages
    .filter((name) => names.includes(name))
    .map(page)
    .join("\n");
  const quoted = text.replace(/```.*?```/gs, "").match(/`[^`\n]+`/g);
  // As in `cwd`, `tls.enabled` and `enabled: false`.
  const named = new Set(quoted.flatMap((span) => /^`"?([\w.]+)"?[`:]/.exec(span)?.[1].split(".") ?? []));
  const own = paths.filter((path) => !foreign.some((name) => `${path}.`.startsWith(`${name}.`)));
  expect(own.filter((path) => !named.has(path.split(".").at(-1)))).toEqual([]);
});

test("each exported value is in the manual, outside the host and the testing kit", () => {
  const values = surface.match(/(?<=^codecall(?!\/host:|\/testing:)\S*: )(?!default$)\w+$/gm);
  expect(values).toContain("createCodeCall");
  const words = new Set(pages.flatMap((name) => page(name).match(/\w+/g)));
  expect(values.filter((name) => !words.has(name))).toEqual([]);
});
