// Bundles the command, after tsc. Loading its several hundred modules one by one took most of a short command's time.
//
// The last step replaces tsc's dist/cli/src/main.js with one that loads the bundle. The next tsc puts its own back,
// which loads the separate modules, so the command never runs a bundle that is older than they are.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { noticesOf } from "./notices.mjs";

const root = fileURLToPath(new URL("../../", import.meta.url));
const dist = join(root, "dist");
const outfile = join(dist, "cli/bundle/command.cjs");

/** Large, and imported only on demand. So is whatever a module loads through `createRequire`. */
const EXTERNAL = ["#console/load", "ioredis", "undici", "yaml"];
/** They build hundreds of schemas as they load, and a command often needs only one of them, or none. Import them by name. */
const LAZY =
  /^(@modelcontextprotocol\/(server|client)(\/stdio|\/ext\/tasks)?|node:(http|worker_threads|stream\/consumers))$/;

/** esbuild reads a CommonJS module's export where it is used, so these getters load a library at its first use. */
const lazyLibraries = {
  name: "lazy-libraries",
  setup(bundler) {
    bundler.onResolve({ filter: LAZY }, ({ path, importer, kind }) =>
      kind === "import-statement" && importer.startsWith(dist + sep) ? { path, namespace: "lazy" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "lazy" }, async ({ path }) => ({
      resolveDir: root,
      contents: `
        let library;
        for (const name of ${JSON.stringify(Object.keys(await import(path)))})
          Object.defineProperty(exports, name, { enumerable: true, get: () => (library ??= require("lazy-target:${path}"))[name] });`,
    }));
    // As an import, so that it is the build of the library that everything else gets.
    bundler.onResolve({ filter: /^lazy-target:/ }, ({ path }) =>
      bundler.resolve(path.slice("lazy-target:".length), { kind: "import-statement", resolveDir: root }),
    );
  },
};

/** Modules find workers, children and addons by their own address, so each keeps the one that it has in dist. */
const ownAddresses = {
  name: "own-addresses",
  setup(bundler) {
    bundler.onLoad({ filter: /\.m?js$/ }, ({ path }) => {
      const text = readFileSync(path, "utf8");
      // Libraries' source maps would bring their sources, or name files that an install may not have.
      if (!path.startsWith(dist + sep)) return { contents: text.replace(/^\/\/# sourceMappingURL=.*$/m, "") };
      const address = JSON.stringify(relative(dirname(outfile), path).replaceAll(sep, "/"));
      // An error is named after its class, which esbuild renames if a library has one of the same name.
      const names = [...text.matchAll(/^export class (\w+Error)\b/gm)].map(
        ([, name]) => `Object.defineProperty(${name}, "name", { value: "${name}" });`,
      );
      return { contents: [text.replaceAll("import.meta.url", `__addressOf(${address})`), ...names].join("\n") };
    });
  },
};

/** In one step, since a command may be starting. */
function write(path, text, mode) {
  if (existsSync(path) && readFileSync(path, "utf8") === text) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, text, { mode });
  renameSync(`${path}.${process.pid}`, path);
}

const common = {
  absWorkingDir: root,
  bundle: true,
  platform: "node",
  target: "node20",
  write: false,
  sourcemap: true,
  sourcesContent: false,
};

const command = await build({
  ...common,
  entryPoints: [join(dist, "cli/src/run.js")],
  outfile,
  format: "cjs",
  mainFields: ["module", "main"],
  external: EXTERNAL,
  // Names stay, so that a stack trace can be read without the source map.
  minifyWhitespace: true,
  lineLimit: 160,
  // Code from a cache cannot call `import()`.
  supported: { "dynamic-import": false },
  metafile: true,
  legalComments: "eof",
  logOverride: { "empty-import-meta": "error" },
  plugins: [lazyLibraries, ownAddresses],
  banner: {
    js: `"use strict";
/*! Includes libraries, whose licences are in NOTICES.txt beside this file. */
const __addressOf = (path) => new URL(path, require("node:url").pathToFileURL(__filename)).href;`,
  },
});

const launcher = await build({
  ...common,
  entryPoints: ["packages/cli/src/launch.ts"],
  outfile: join(dist, "cli/src/main.js"),
  format: "esm",
  banner: { js: "#!/usr/bin/env node" },
});

write(join(dirname(outfile), "NOTICES.txt"), noticesOf(root, command.metafile));
for (const { path, text } of [...command.outputFiles, ...launcher.outputFiles])
  write(path, text, text.startsWith("#!") ? 0o755 : 0o644);
