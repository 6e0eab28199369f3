import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { transform } from "esbuild";
import { onTestFinished } from "vitest";

export const EXAMPLE = readFileSync(join(import.meta.dirname, "../src/example/help-desk.ts"), "utf8");

/** Serves the example from a Node process, for one test, to a client whose user gives `decision` when asked. */
export async function nodeServer({ preset = "full", mode = "codecall_only", decision = "allow" } = {}) {
  const app = EXAMPLE.replace('preset: "full"', `preset: "${preset}"`).replace('"codecall_only"', `"${mode}"`);
  const main = `${app}\nimport { serve } from "codecall/host";\nawait serve(Server, { stdio: true });`;
  const { code } = await transform(main, { loader: "ts", target: "es2022" });
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: { form: {} } } });
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { decision } }));
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: ["--input-type=module", "--eval", code],
      // The package refers to itself by name from its own root.
      cwd: join(import.meta.dirname, "../.."),
      stderr: "ignore",
    }),
  );
  return {
    listed: async () => (await client.listTools()).tools,
    async call(name: string, args: object): Promise<any> {
      return (await client.callTool({ name: `codecall:${name}`, arguments: { ...args } })).structuredContent;
    },
  };
}
