import { resolve } from "node:path";
import { ConfigError, loadConfig, logOutOf } from "#gateway";
import { addServer, configFileOf, machineOf, removeServers, type Edited } from "#gateway/setup";
import type { CommonFlags } from "./flags.js";
import { commandOn } from "./init-text.js";
import { logoutText } from "./login.js";
import { indent, print, printable } from "./output.js";

interface AddFlags extends CommonFlags {
  readonly env?: string[];
  readonly header?: string[];
  readonly cwd?: string;
  readonly openapi?: string;
  readonly type?: "stdio" | "http" | "sse";
}

export function addCommand(name: string, target: string[], flags: AddFlags): void {
  const machine = machineOf({});
  const file = configFileOf(flags.config, machine.home);
  const entry = entryOf(target, flags);
  const words = process.argv.slice(process.argv.indexOf(name) + 1);
  // In `add x sh -c script`, the script would be taken for the config's name.
  if (
    entry.command &&
    !words.includes("--") &&
    words.slice(words.indexOf(target[0] ?? "")).some((word) => /^(-c|--config)/.test(word))
  )
    throw new ConfigError("Put -- before the server's command, so that its flags are not taken for codecall's");
  report(`Added to ${file}:`, addServer(file, name, entry, machine));
  const login =
    entry.url && !flags.header ? ` If it needs a login, run: ${commandOn(file, machine.home, "login", name)}` : "";
  print(`Restart your client to use it.${login}`);
}

export async function removeCommand(names: string[], flags: CommonFlags): Promise<void> {
  const machine = machineOf({});
  const file = configFileOf(flags.config, machine.home);
  const before = loadConfig(flags.config);
  report(`Removed from ${file}:`, removeServers(file, names, machine));
  // Without its entry, no command could find a server's tokens any more.
  for (const name of new Set(names)) {
    try {
      const outcome = await logOutOf(before, name);
      if (outcome !== "none") print(logoutText(name, outcome));
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error; // That one says that the server can have no login.
    }
  }
  print("A running gateway keeps its servers until you restart your client.");
}

function report(title: string, { changes, warnings }: Edited): void {
  print(`${title}\n${indent(changes.join("\n"), 2)}`);
  for (const warning of warnings) process.stderr.write(`warning: ${printable(warning)}\n`);
}

/** No error quotes a value, which may be a secret. */
function entryOf(
  [first = "", ...args]: string[],
  { env, header, cwd, type, openapi }: AddFlags,
): Record<string, unknown> {
  if (openapi !== undefined && type) throw new ConfigError("--type does not go with --openapi");
  if (type ? type !== "stdio" : /^([a-z][\w+.-]+:\/\/|localhost:\d)/i.test(first)) {
    const stray = args.length > 0 ? "Arguments go" : env ? "--env goes" : cwd && "--cwd goes";
    if (stray) throw new ConfigError(`${stray} with a command, not with an address`);
    const headers = header?.map((line) => {
      const [, key, value] = /^([^:\s]+):\s*(.*)$/s.exec(line) ?? [];
      if (key === undefined)
        throw new ConfigError("--header takes a name, a colon and a value, such as 'X-Key: ${env:KEY}'");
      return [key, value];
    });
    const document = openapi && (/^([~$]|https?:)/i.test(openapi) ? openapi : resolve(openapi));
    return {
      ...(type === "sse" && { type }),
      ...(document !== undefined && { openapi: document }),
      url: first,
      ...(headers && { headers: Object.fromEntries(headers) }),
    };
  }
  const stray = header ? "--header" : openapi !== undefined && "--openapi";
  if (stray) throw new ConfigError(`${stray} goes with an address, which begins with http:// or https://`);
  const variables = env?.map((pair) => {
    const [, key, value = `\${env:${key}}`] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(pair) ?? [];
    if (key === undefined) throw new ConfigError("--env takes NAME=VALUE, or NAME");
    return [key, value];
  });
  return {
    command: first,
    ...(args.length > 0 && { args }),
    ...(variables && { env: Object.fromEntries(variables) }),
    ...(cwd && { cwd: /^[~$]/.test(cwd) ? cwd : resolve(cwd) }),
  };
}
