// Builds the console's page into dist/console/page, with the licences of the libraries and fonts that it holds.
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { noticesOf } from "../cli/notices.mjs";

const root = fileURLToPath(new URL("../../", import.meta.url));
const outdir = join(root, "dist/console/page");
const notice = "/*! Includes libraries and fonts, whose licences are in NOTICES.txt beside this file. */";

const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: { console: "packages/console/page/main.tsx" },
  outdir,
  bundle: true,
  format: "esm",
  target: "es2023",
  minify: true,
  tsconfig: "packages/console/page/tsconfig.json",
  loader: { ".svg": "file", ".woff2": "file" },
  assetNames: "[name]",
  banner: { js: notice, css: notice },
  metafile: true,
  logLevel: "warning",
});

copyFileSync(join(root, "packages/console/page/index.html"), join(outdir, "index.html"));
writeFileSync(join(outdir, "NOTICES.txt"), noticesOf(root, metafile));
