import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test, vi } from "vitest";
import { makeHome } from "../../gateway/test/harness.js";
import { codecall } from "./command.js";
import { logInWithCommand, oauthServer } from "./logged-in-server.js";

// .ci/servers/install puts it here.
const FILESYSTEM = join(import.meta.dirname, "../../../.ci/servers/node_modules/.bin/mcp-server-filesystem");
// Init counts on a desktop app to have /usr/bin, which matters only where Node is there.
const DESKTOP_PATH = dirname(process.execPath) === "/usr/bin" ? "/usr/bin" : "/nonexistent";

test(
  "from one client's config, init and login lead to a script over a local and a logged-in server",
  { timeout: 120_000 },
  async () => {
    const place = makeHome();
    onTestFinished(() => place.remove());
    const notes = await oauthServer();
    const files = join(place.home, "files");
    for (const folder of [files, join(place.home, ".cursor")]) mkdirSync(folder);
    place.write("files/todo.txt", "buy tea\ncall Ada");
    const mcpServers = { files: { command: FILESYSTEM, args: [files] }, notes: { url: notes.url } };
    place.write(".cursor/mcp.json", JSON.stringify({ mcpServers }));

    const init = await codecall(place, ["init", "--yes"]);
    expect([init.code, init.stdout]).toEqual([0, expect.stringContaining("login notes")]);

    // As a desktop app starts it: by the entry that init wrote, with none of the shell's PATH.
    const entries = JSON.parse(readFileSync(join(place.home, ".cursor/mcp.json"), "utf8")).mcpServers;
    expect(Object.keys(entries)).toEqual(["codecall"]);
    const { command, args, env } = entries.codecall;
    const client = new Client({ name: "desktop", version: "1" });
    await client.connect(
      new StdioClientTransport({
        command,
        args,
        cwd: "/",
        env: { HOME: place.home, PATH: DESKTOP_PATH, ...env },
        stderr: "ignore",
      }),
    );
    onTestFinished(() => client.close());
    const call = async (name, input): Promise<any> =>
      (await client.callTool({ name: `codecall_${name}`, arguments: input })).structuredContent;
    const search = () => call("search", { queries: ["add a note"] });
    await vi.waitFor(async () => expect(JSON.stringify((await search()).warnings)).toContain("login notes"), 30_000);

    expect((await logInWithCommand(place, "notes")).code).toBe(0);
    await vi.waitFor(async () => expect((await search()).tools[0].name).toBe("notes.add_note"), 30_000);
    const running = call("execute", {
      script: `const { content } = await files.read_text_file({ path: "${files}/todo.txt" });
      for (const text of content.split("\\n")) await notes.add_note({ text });
      return (await notes.whoami()).user`,
    });
    const [{ runId, summary }] = await vi.waitUntil(async () => {
      const open = JSON.parse((await codecall(place, ["approvals", "list", "-o", "json"])).stdout);
      return open.length > 0 && open;
    }, 30_000);
    expect([summary, notes.notes]).toEqual(["notes.add_note, 2 times", []]);
    expect((await codecall(place, ["approvals", "approve", runId, "--yes"])).code).toBe(0);
    const first = await running;
    const { result } = first.status === "paused" ? await call("execute", { resume: runId }) : first;
    expect([result, notes.notes]).toEqual(["ann", ["buy tea", "call Ada"]]);
  },
);
