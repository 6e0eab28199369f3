// A desktop app starts its servers with a bare PATH, so what the user's shell finds is written down in full.
import { accessSync, closeSync, constants, openSync, readSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Machine } from "../config/dialects/dialect.js";
import { literal } from "../config/variables.js";

const BARE_PATH = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"];

export function findProgram(name: string, { environment, platform }: Machine): string | undefined {
  if (/[/\\]/.test(name)) return undefined;
  const endings = platform === "win32" && !/\.(exe|cmd|bat|com)$/i.test(name) ? [".exe", ".cmd", ".bat", ".com"] : [""];
  const folders = (environment.PATH ?? environment.Path ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !/[/\\]_npx[/\\]/.test(folder))
    .sort((a, b) => Number(mayBeFromNpm(a)) - Number(mayBeFromNpm(b)));
  const found = folders.flatMap((folder) => endings.map((ending) => join(folder, name + ending))).find(isProgram);
  // fnm's folder ends with the shell that it was made for.
  return found?.includes("fnm_multishells") ? join(realpathSync(dirname(found)), basename(found)) : found;
}

/** npm puts such folders first for the length of one command, so a program of the user's own PATH is preferred. */
function mayBeFromNpm(folder: string): boolean {
  return /node_modules[/\\](\.bin|.*node-gyp-bin)[/\\]?$/.test(folder);
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false; // As a shell does, go on to the next folder.
  }
}

/** What `#!/usr/bin/env node` looks for. */
function interpreterOf(file: string): string | undefined {
  try {
    const start = Buffer.alloc(200);
    const handle = openSync(file, "r");
    readSync(handle, start);
    closeSync(handle);
    return /^#!\s*\S*\/env\s+(?:-S\s+)?([\w.-]+)/.exec(start.toString())?.[1];
  } catch {
    return undefined; // A program that cannot be read is no script.
  }
}

/** The full path of a command, and a PATH on which it finds its interpreter and its neighbours. */
export function pinned(command: string, args: readonly string[], machine: Machine): { command: string; path?: string } {
  const found = findProgram(command, machine) ?? (isAbsolute(command) ? command : undefined);
  // On Windows an app gets the user's whole PATH.
  if (!found || machine.platform === "win32") return { command: found ?? command };
  const wrapped = /^(env|(ba|z|da)?sh)$/.test(basename(found)) ? (args.join(" ").match(/[\w.-]+/g) ?? []) : [];
  const programs = [
    ...(found === command ? [] : [found]),
    ...wrapped.flatMap((word) => findProgram(word, machine) ?? []),
  ];
  const interpreters = [found, ...programs].flatMap((file) => findProgram(interpreterOf(file) ?? "", machine) ?? []);
  const folders = new Set(
    [...interpreters, ...programs].map((file) => dirname(file)).filter((folder) => !BARE_PATH.includes(folder)),
  );
  const path = [...[...folders].map(literal), `\${PATH:-${BARE_PATH.join(":")}}`].join(":");
  return { command: found, ...(folders.size > 0 && { path }) };
}

/** The words that start this very installation. */
export function gatewayProgram(machine: Machine): { command: string; script: string } {
  // A link such as Homebrew's outlives an upgrade, and the file that it leads to does not.
  const linked = findProgram("node", machine);
  const command = linked && realpathSync(linked) === realpathSync(process.execPath) ? linked : process.execPath;
  return { command, script: fileURLToPath(new URL("../../../cli/src/main.js", import.meta.url)) };
}
