// Builds what cannot load modules at run time: the code that runs inside a realm, the child process, which may read
// no other file, and the workers, whose glue code matches one exact WebAssembly binary.
import { existsSync } from "node:fs";
import { copyFile, mkdir, readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const require = createRequire(import.meta.url);
const src = fileURLToPath(new URL("src/", import.meta.url));
const out = fileURLToPath(new URL("../../dist/sandbox/bundles/", import.meta.url));

async function licence(name) {
  const candidates = require.resolve.paths(name).map((folder) => join(folder, name, "LICENSE"));
  const text = await readFile(candidates.find(existsSync), "utf8");
  return `/*! Includes ${name}\n\n${text.replaceAll("*/", "* /").trim()}\n*/\n`;
}

/** A module as the text of a function that returns its exports. */
async function factory(entry) {
  const { outputFiles } = await build({
    entryPoints: [join(src, "realm", entry)],
    bundle: true,
    write: false,
    format: "iife",
    globalName: "exported",
    target: "es2022",
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: "none",
  });
  return `function(){"use strict";${outputFiles[0].text}return exported}`;
}

const libraries = ["language", "clone", "encoding", "url"];
const sources = {
  RUNTIME: await factory("runtime.ts"),
  LIBRARIES: Object.fromEntries(
    await Promise.all(libraries.map(async (name) => [name, await factory(`builtins/${name}.ts`)])),
  ),
};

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

const coreJs = await licence("core-js-pure");
const quickJs =
  coreJs + (await licence("quickjs-emscripten-core")) + (await licence("@jitl/quickjs-wasmfile-release-sync"));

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
  bundle("isolate/child.ts", "child.cjs", coreJs, { format: "cjs", platform: "node" }),
  bundle("isolate/watchdog-thread.ts", "watchdog.cjs", "", { format: "cjs", platform: "node" }),
  bundle("quickjs/node-worker.ts", "node-worker.js", quickJs, worker),
  bundle("quickjs/browser-worker.ts", "browser-worker.js", quickJs, worker),
  copyFile(require.resolve("@jitl/quickjs-wasmfile-release-sync/wasm"), join(out, "emscripten-module.wasm")),
]);
