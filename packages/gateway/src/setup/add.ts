import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import type { Machine } from "../config/dialects/dialect.js";
import { ConfigError } from "../config/document.js";
import { literal } from "../config/variables.js";
import { OwnConfig } from "./own-config.js";
import { variablesOf, type Entry } from "./portable.js";
import { findProgram, pinned } from "./programs.js";

export interface Edited {
  readonly changes: readonly string[];
  readonly warnings: readonly string[];
}

/** A relative path in `given` starts in the working folder. Throws a {@link ConfigError}. */
export function addServer(file: string, name: string, given: Entry, machine: Machine): Edited {
  if (!/^[^:*\p{Cc}]+$/u.test(name) || name.trim() !== name || name === "__proto__")
    throw new ConfigError(
      "A server's name cannot be empty, begin or end with a space, or hold a colon, a star or a control character",
    );
  const config = new OwnConfig(file, machine);
  if (config.servers.some(({ entry }) => entry.name === name))
    throw new ConfigError(`${file} already has a server called ${name}. Remove it first, or choose another name`);
  const warnings: string[] = [];
  const entry = { ...given };
  if (typeof given.command === "string") {
    const args = Array.isArray(given.args) ? given.args.map(String) : [];
    const { command, path } =
      "PATH" in Object(given.env) ? { command: given.command, path: undefined } : pinned(given.command, args, machine);
    Object.assign(entry, { command }, path && { env: { ...Object(given.env), PATH: path } });
    if (!/[/\\$\s]/.test(command) && !findProgram(command, machine)) warnings.push(`${command} is not on your PATH`);
    // A client starts the gateway in some other folder.
    const isHere = (word: string): boolean =>
      word !== "" && !isAbsolute(word) && existsSync(resolve(machine.cwd, word));
    if ((/[/\\]/.test(command) && isHere(command)) || args.some(isHere)) entry.cwd ??= literal(machine.cwd);
  }
  if (!config.before) config.recommend();
  config.add(name, entry, `the server ${name}`);
  const { target } = config.servers.find((server) => server.entry.name === name)?.entry ?? {};
  if (target && "reason" in target) {
    // The client that starts the gateway may have a variable that this shell lacks.
    if (!variablesOf(entry).some((each) => machine.environment[each] === undefined))
      throw new ConfigError(`${name} was not added: ${target.reason.replace(/^.*?:\d+:\d+: /, "")}`);
    warnings.push(target.reason);
  }
  config.save();
  return { changes: config.changes, warnings };
}

/** Throws a {@link ConfigError}. */
export function removeServers(file: string, names: readonly string[], machine: Machine): Edited {
  const config = new OwnConfig(file, machine);
  if (!config.before) throw new ConfigError(`There is no config at ${file}`);
  for (const name of new Set(names)) {
    const { servers } = config;
    const server = servers.find(({ entry }) => entry.name === name);
    if (!server)
      throw new ConfigError(
        `${file} has no server called ${name}. It has: ${servers.map(({ entry }) => entry.name).join(", ") || "none"}`,
      );
    config.remove(server);
  }
  config.save();
  return { changes: config.changes, warnings: [] };
}
