// Builds what cannot load modules at run time: the code that runs inside a realm, the child processes, which may read
// only these bundles, and the workers, whose glue code matches one exact WebAssembly binary.
import { existsSync } from "node:fs";
import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const require = createRequire(import.meta.url);
const src = fileURLToPath(new URL("src/", import.meta.url));
const out = fileURLToPath(new URL("../../dist/sandbox/bundles/", import.meta.url));

async function licence(name) {
  // Without the slash, `buffer` would be the module that is built into Node.
  const candidates = require.resolve.paths(`${name}/`).map((folder) => join(folder, name, "LICENSE"));
  const text = await readFile(candidates.find(existsSync), "utf8");
  return `/*! Includes ${name}\n\n${text.replaceAll("*/", "* /").trim()}\n*/\n`;
}

/** A module as the text of a function that returns its exports, and the packages that are in it. */
async function factory(entry, options) {
  const { outputFiles, metafile } = await build({
    entryPoints: [join(src, "realm", entry)],
    bundle: true,
    write: false,
    metafile: true,
    format: "iife",
    globalName: "exported",
    target: "es2022",
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: "none",
    ...options,
  });
  const packages = Object.entries(Object.values(metafile.outputs)[0].inputs)
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .flatMap(([path]) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []);
  return { source: `function(){"use strict";${outputFiles[0].text}return exported}`, packages: new Set(packages) };
}

/** Packages probe these names to learn where they run, and a script or a tool's namespace may have taken any of them. */
const define = Object.fromEntries(["define", "jQuery", "process"].map((name) => [name, "undefined"]));

/** A file of its own, which is read only for a script that uses it. It is text, so that no bundler rewrites it. */
async function library(name) {
  const { source, packages } = await factory(`builtins/${name}.ts`, { define });
  const notices = await Promise.all([...packages].sort().map(licence));
  await writeFile(join(out, `library-${name}.txt`), `${notices.join("")}(${source})\n`);
}

const libraries = "language clone encoding url abort buffer csv digest dom literal yaml".split(" ");
const sources = { RUNTIME: (await factory("runtime.ts")).source };

const realmSources = {
  name: "realm-sources",
  setup(bundler) {
    bundler.onResolve({ filter: /\/realm\/sources\.js$/ }, () => ({ path: "sources", namespace: "realm" }));
    bundler.onLoad({ filter: /^sources$/, namespace: "realm" }, () => ({
      contents: JSON.stringify(sources),
      loader: "json",
    }));
  },
};

const quickJs = (await licence("quickjs-emscripten-core")) + (await licence("@jitl/quickjs-wasmfile-release-sync"));

function bundle(entry, file, notice, options) {
  return build({
    entryPoints: [join(src, entry)],
    outfile: join(out, file),
    bundle: true,
    target: "es2022",
    plugins: [realmSources],
    banner: { js: notice },
    ...options,
  });
}

const worker = { format: "esm", platform: "browser", external: ["node:*"] };
await mkdir(out, { recursive: true });
await Promise.all([
  ...libraries.map(library),
  bundle("isolate/child.ts", "child.cjs", "", { format: "cjs", platform: "node" }),
  bundle("child/watchdog-thread.ts", "watchdog.cjs", "", { format: "cjs", platform: "node" }),
  bundle("quickjs/node-worker.ts", "node-worker.js", quickJs, worker),
  bundle("quickjs/child.ts", "quickjs-child.mjs", quickJs, worker),
  bundle("quickjs/browser-worker.ts", "browser-worker.js", quickJs, worker),
  copyFile(require.resolve("@jitl/quickjs-wasmfile-release-sync/wasm"), join(out, "emscripten-module.wasm")),
]);
