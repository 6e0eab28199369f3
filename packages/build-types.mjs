// After tsc, makes the declarations readable under `moduleResolution: node10`, which TypeScript 5 takes for
// `module: commonjs`. It knows neither `exports` nor `imports` in package.json, only `typesVersions` and paths.
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { posix, sep } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { exports, imports } = JSON.parse(readFileSync("package.json", "utf8"));
const pathFrom = (file, target) => `./${posix.relative(posix.dirname(file), target)}`;

for (const name of readdirSync("dist", { recursive: true }).filter((name) => name.endsWith(".d.ts"))) {
  const file = `dist/${name.replaceAll(sep, "/")}`;
  const text = readFileSync(file, "utf8");
  const byPath = text.replace(/(?<=(?:from |import[ (])")#[^"]+/g, (internal) =>
    pathFrom(file, imports[internal].default ?? imports[internal]),
  );
  if (byPath !== text) writeFileSync(file, byPath);
}

// `typesVersions` leads to this folder.
mkdirSync("dist/entries", { recursive: true });
for (const [entry, target] of Object.entries(exports).filter(([, target]) => target.endsWith(".js"))) {
  const file = `dist/entries/${entry === "." ? "index" : posix.basename(entry)}.d.ts`;
  const hasDefault = /^export (default |\{[^}]*\bdefault\s*[,}])/m.test(readFileSync(target, "utf8"));
  const exported = hasDefault ? ["*", "{ default }"] : ["*"];
  writeFileSync(file, exported.map((names) => `export ${names} from "${pathFrom(file, target)}";\n`).join(""));
}
