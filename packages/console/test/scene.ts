// Real processes for the browser test and the picture: a gateway over stdio, its MCP client, and the console.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const installed = process.env.CODECALL_COMMAND;
const [COMMAND, ...PREFIX] = installed
  ? [installed]
  : [process.execPath, join(import.meta.dirname, "../../../dist/cli/src/main.js")];

export const ARCHIVE = `const { names } = await files.list_directory({ path: "inbox" });
for (const name of names) {
  await files.move_file({ source: \`inbox/\${name}\`, destination: \`archive/2026/\${name}\` });
}
return { moved: names.length };`;

export function configWith(approvals = {}, env = {}) {
  const server = (file: string) => ({ command: process.execPath, args: [join(import.meta.dirname, file)] });
  return {
    mcpServers: {
      files: { ...server("files-server.mjs"), env: { LOG: "~/mock.log", ...env } },
      github: { command: process.execPath, args: ["-e", 'console.error("GITHUB_TOKEN is not set"); process.exit(1)'] },
      wiki: { ...server("files-server.mjs"), disabled: true },
    },
    codecall: {
      approvals: {
        require: "destructive",
        rules: [{ tools: "files.delete_*", action: "deny" }],
        plan: true,
        via: ["console"],
        ...approvals,
      },
    },
  };
}

const environmentIn = (home: string) => ({ PATH: process.env.PATH!, HOME: home, USERPROFILE: home });

/** A client that declares no elicitation, with a gateway of its own. */
export async function connectClient(home: string, args: string[] = []) {
  const client = new Client({ name: "no-elicitation", version: "1" }, { capabilities: {} });
  const env = environmentIn(home);
  await client.connect(
    new StdioClientTransport({
      command: COMMAND,
      args: [...PREFIX, "stdio", ...args],
      cwd: home,
      env,
      stderr: "ignore",
    }),
  );
  const execute = async (input: Record<string, unknown>): Promise<any> =>
    (await client.callTool({ name: "codecall_execute", arguments: input }, { timeout: 120_000 })).structuredContent;
  return { execute, close: () => client.close() };
}

/** `codecall console`, once it has printed its link. */
export async function launchConsole(home: string, args = ["--no-open"], env = {}) {
  const child = spawn(COMMAND, [...PREFIX, "console", ...args], { cwd: home, env: { ...environmentIn(home), ...env } });
  const exited = once(child, "close");
  let errors = "";
  child.stderr.on("data", (chunk) => (errors += chunk));
  const printed = String((await Promise.race([once(child.stdout, "data"), exited]))[0]);
  const [link, origin, key] = /(http:\S+)\/#key=(\S+)/.exec(printed) ?? [];
  if (!link) throw new Error(`The console did not start: ${errors}`);
  return { link, origin, key, printed, exited, stop: () => (child.kill(), exited) };
}
