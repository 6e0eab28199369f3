import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";
import { notePackages, writeLicenses } from "./licenses.ts";
import manifest from "../package.json" with { type: "json" };

/** The playground bundles the built package of this checkout, through the entries that its manifest names. */
const built = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

const output = {
  // Errors take their names from their classes.
  minify: { compress: { keepNames: { class: true, function: true } }, mangle: { keepNames: true } },
  comments: { legal: true, annotation: false, jsdoc: false },
};

/** The library's Workers are run by the page. An app, which is not bundled, has the browser's own `Worker`. */
const inject: Record<string, [string, string]> = {
  Worker: [built("playground/src/server/hosted-worker.ts"), "HostedWorker"],
};

export default defineConfig({
  base: "./",
  plugins: [notePackages, writeLicenses],
  resolve: {
    // The shared components would otherwise bring the root's copies beside the editor's.
    dedupe: ["@lezer/common", "@lezer/highlight", "@lezer/javascript"],
    alias: [
      { find: /^#ui\//, replacement: built("packages/ui/") },
      { find: /^codecall$/, replacement: built(manifest.exports["."]) },
      { find: /^codecall\/host$/, replacement: built(manifest.exports["./host"]) },
      ...(["#plugin", "#core/plugin", "#schema"] as const).map((name) => ({
        find: new RegExp(`^${name}$`),
        replacement: built(manifest.imports[name]),
      })),
    ],
  },
  build: {
    // The plugin sends some of its functions to the sandbox as text, so they must not come to need a helper.
    target: "esnext",
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 3000,
    reportCompressedSize: false,
    rolldownOptions: { checks: { pluginTimings: false } },
  },
  worker: { format: "es", plugins: () => [notePackages], rolldownOptions: { output, transform: { inject } } },
});
