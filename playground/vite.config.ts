import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";
import manifest from "../package.json" with { type: "json" };

/** The playground bundles the built package of this checkout, through the entries that its manifest names. */
const built = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

// Errors take their names from their classes.
const output = { minify: { compress: { keepNames: { class: true, function: true } }, mangle: { keepNames: true } } };

export default defineConfig({
  base: "./",
  resolve: {
    alias: [
      { find: /^codecall$/, replacement: built(manifest.exports["."]) },
      { find: /^codecall\/host$/, replacement: built(manifest.exports["./host"]) },
      { find: /^#plugin$/, replacement: built(manifest.imports["#plugin"]) },
    ],
  },
  build: {
    // The plugin sends some of its functions to the sandbox as text, so they must not come to need a helper.
    target: "esnext",
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 3000,
    reportCompressedSize: false,
  },
  worker: { format: "es", rolldownOptions: { output } },
});
