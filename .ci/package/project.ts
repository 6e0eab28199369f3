// A user's project, outside the checkout. It is removed when the last test file has run.
import { execFile } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, inject } from "vitest";

export const root = join(import.meta.dirname, "../..");
export const tarball = inject("tarball");
/** What scripts run on, under the Node that runs the tests. */
export const engine = Number.parseInt(process.versions.node) >= 22 ? "isolated-vm" : "quickjs";

/** Runs a command to its end, and gives `{ stdout, stderr }`. The test fails if the command does. */
export const run = (cwd, command, ...args) =>
  promisify(execFile)(command, args, { cwd, maxBuffer: 2 ** 26 }).catch((error) =>
    expect.unreachable(`${error.message}\n${error.stdout}`),
  );

/** Makes a folder that holds only a package.json, for ES modules, and gives its path. */
export function emptyProject() {
  const project = mkdtempSync(join(dirname(tarball), "my app "));
  writeFileSync(join(project, "package.json"), '{ "private": true, "type": "module" }');
  return project;
}

/** Makes a project with these packages installed, as in `await projectWith(tarball, "express@5")`. */
export async function projectWith(...packages) {
  const project = emptyProject();
  await run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", ...packages);
  return project;
}

/** The path of a command that .ci/runtimes/install has installed. */
export const toolchain = (name) => join(root, ".ci/runtimes/node_modules/.bin", name);
