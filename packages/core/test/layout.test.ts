import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ERROR_CODES } from "codecall/core";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { PAGE, tables } from "../write-error-codes.mjs";

const root = join(import.meta.dirname, "../../..");

async function modulesBehind(entry, platform) {
  const { metafile } = await build({
    stdin: { contents: `export * from "${entry}"`, resolveDir: root },
    absWorkingDir: root,
    bundle: true,
    write: false,
    metafile: true,
    format: "esm",
    platform,
    logLevel: "silent",
  });
  return Object.keys(metafile.inputs);
}

test.each(["node", "browser"])("codecall/core loads neither the host nor an SDK in %s", async (platform) => {
  const isForeign = (path) =>
    /dist\/(host|plugin|gateway|sources|adapters)\/|@modelcontextprotocol|@openai|\/ai\//.test(path);
  expect((await modulesBehind("codecall/core", platform)).filter(isForeign)).toEqual([]);
  expect((await modulesBehind("codecall", platform)).some(isForeign)).toBe(true);
});

test("the linter refuses an import that points the wrong way, and a cycle of types", async () => {
  const files = {
    "core/src/gate/up.ts": 'export type { A } from "../runs/a.js";',
    "core/src/model/up.ts": 'export type { A } from "../policy/a.js";',
    "core/src/engine/deep/mcp.ts": 'export type { A } from "@modelcontextprotocol/client";',
    "core/src/engine/host.ts": 'export type { A } from "codecall/host";',
    "gateway/src/private.ts": 'export type { A } from "#core/plugin";',
    "gateway/src/relative.ts": 'export type { A } from "../../core/src/a.js";',
    "sources/src/host.ts": 'export type { A } from "codecall/host";',
    "schema/src/core.ts": 'export type { A } from "codecall/core";',
    "plugin/src/one.ts": 'import type { Two } from "./two.js";\nexport type One = Two[];',
    "plugin/src/two.ts": 'import type { One } from "./one.js";\nexport type Two = { one: One };',
  };
  const allowed = {
    "core/src/gate/down.ts": 'export type { A } from "../policy/a.js";',
    "gateway/src/public.ts": 'export type { A } from "codecall/mcp";',
  };
  const folder = mkdtempSync(join(tmpdir(), "codecall-lint-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync(join(root, ".oxlintrc.json"), join(folder, ".oxlintrc.json"));
  for (const [name, text] of Object.entries({ ...files, ...allowed })) {
    mkdirSync(dirname(join(folder, "packages", name)), { recursive: true });
    writeFileSync(join(folder, "packages", name), text);
  }
  const oxlint = join(root, "node_modules/.bin/oxlint");
  const report: string = await new Promise((resolve) =>
    execFile(oxlint, ["-f", "json"], { cwd: folder }, (_, out) => resolve(out)),
  );
  const refused = JSON.parse(report).diagnostics.map(({ filename }) => filename.replace("packages/", ""));
  expect([...new Set(refused)].sort()).toEqual(Object.keys(files).sort());
});

test("the manual's tables of error codes are the catalogue's", () => {
  const rows = (text) =>
    [...text.matchAll(/^\| `(\w+)` +\| (.*?) +\| (safe|change|resume|check) +\|$/gm)].map(([, ...cells]) => cells);
  expect(rows(tables())).toHaveLength(Object.keys(ERROR_CODES).length);
  expect(rows(readFileSync(PAGE, "utf8"))).toEqual(rows(tables()));
});

test("the catalogue has every code that the host and the gateway give", () => {
  const sources = ["host", "gateway"].flatMap((name) => {
    const folder = join(root, "packages", name, "src");
    return readdirSync(folder, { recursive: true }).flatMap((file) =>
      file.endsWith(".ts") ? readFileSync(join(folder, file), "utf8") : [],
    );
  });
  const words = new Set(
    sources.flatMap((text) => [...text.matchAll(/"([A-Z]+(?:_[A-Z]+)+)"/g)].map(([, word]) => word)),
  );
  const variables = /^(CODECALL|NODE|ERR|SSL|CLAUDE|CLIENT)_|_(PROXY|BUNDLE)$/;
  expect(words).toContain("SCRIPT_NOT_FOUND");
  expect([...words].filter((word) => !variables.test(word) && !ERROR_CODES[word])).toEqual([]);
});
