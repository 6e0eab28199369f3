import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { eventually } from "../../gateway/test/harness.js";

const installed = process.env.CODECALL_COMMAND;
export const [COMMAND, ...PREFIX] = installed
  ? [installed]
  : [process.execPath, join(import.meta.dirname, "../../../dist/cli/src/main.js")];

const environment = (home, env?) => ({ PATH: process.env.PATH, HOME: home, USERPROFILE: home, ...env });

export function launch({ home }, args, env?) {
  return spawn(COMMAND, [...PREFIX, ...args], { cwd: home, env: environment(home, env) });
}

/** Runs the command to its end. */
export async function codecall(place, args, env?) {
  const child = launch(place, args, env);
  child.stdin.end();
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { stdout, stderr, code };
}

/** `codecall stdio`, started as a client starts it. */
export async function overStdio({ home }, args = [], options = {}, env = {}, prepare?: (client: Client) => void) {
  const transport = new StdioClientTransport({
    command: COMMAND,
    args: [...PREFIX, "stdio", ...args],
    cwd: home,
    env: environment(home, env),
    stderr: "ignore",
  });
  const client = new Client({ name: "test", version: "1" }, options);
  prepare?.(client);
  await client.connect(transport);
  return client;
}

/** `codecall serve`, on a free port. */
export async function serving(place, args = [], env?) {
  const child = launch(place, ["serve", "--listen", "127.0.0.1:0", ...args], env);
  const exited = once(child, "close");
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  const origin = await eventually(() => /"url":"(http:[^"]+)\/mcp"/.exec(log)[1]);
  const stop = async (signal: NodeJS.Signals = "SIGTERM") => {
    child.kill(signal);
    return (await exited)[0];
  };
  return { origin, stop, log: () => log };
}
