// A lock file holds one version of isolated-vm, and no version has binaries for every Node. Ours holds 7, which npm
// skips on Node 22, so a clone gets 6 here. Where the package is a dependency, npm chooses by itself.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

if (process.versions.node.startsWith("22.") && !existsSync("node_modules/isolated-vm")) {
  // If this fails, npm says why, and scripts run on QuickJS.
  spawnSync("npm install --no-save --ignore-scripts --no-audit --no-fund isolated-vm@6", {
    shell: true,
    stdio: ["ignore", 2, 2],
  });
}
