// Runs the named sections, or all of them, each in a process of its own so that none inherits another's heap.
import { spawnSync } from "node:child_process";
import { availableParallelism, cpus, loadavg } from "node:os";
import { fileURLToPath } from "node:url";

const SECTIONS = ["speed", "cold", "crowd", "scaling", "runaways", "soak"];
const chosen = process.argv.length > 2 ? process.argv.slice(2) : SECTIONS;

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const unknown = chosen.find((name) => !SECTIONS.includes(name));
if (unknown) refuse(`There is no section "${unknown}". Choose from ${SECTIONS.join(", ")}.`);
if (Number.parseInt(process.versions.node) !== 24) {
  refuse(`The benchmark needs Node 24, where our isolated-vm and the peers' both load. This is ${process.version}.`);
}
if (chosen.includes("speed") || chosen.includes("crowd")) {
  const cwd = fileURLToPath(new URL("..", import.meta.url));
  const { status } = spawnSync("npm install --no-audit --no-fund --loglevel error", {
    cwd,
    shell: true,
    stdio: ["ignore", 2, 2],
  });
  if (status !== 0) refuse("The peers could not be installed.");
}

console.log(
  `Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}, load ${loadavg()[0].toFixed(1)}`,
);
for (const name of chosen) {
  // The peers load isolated-vm into this process, which needs the first flag.
  const flags = ["--no-node-snapshot", "--expose-gc"];
  const file = fileURLToPath(new URL(`${name}.mjs`, import.meta.url));
  if (spawnSync(process.execPath, [...flags, file], { stdio: "inherit" }).status !== 0) process.exitCode = 1;
}
