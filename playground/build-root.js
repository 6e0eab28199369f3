// The site bundles the built package, which a fresh clone does not have yet.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

const root = new URL("../", import.meta.url);
const run = (command) => execSync(command, { cwd: root, stdio: "inherit" });

if (!existsSync(new URL("node_modules", root))) run("npm ci --ignore-scripts --no-audit --no-fund");
if (!existsSync(new URL("dist/plugin/src/index.js", root))) run("npm run build");
