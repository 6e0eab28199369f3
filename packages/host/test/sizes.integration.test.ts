import { fileURLToPath } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { serve } from "codecall/host";
import { expect, onTestFinished, test } from "vitest";
import { shop } from "./fixtures/shop.js";
import { base } from "./support.js";

const MIB = 2 ** 20;
const entry = fileURLToPath(new URL("fixtures/stdio-sizes.js", import.meta.url));

async function connect(transport, mode) {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(transport);
  onTestFinished(() => client.close());
  return client;
}
const stdio = (how) => new StdioClientTransport({ command: process.execPath, args: [entry, how], stderr: "ignore" });

test.each([
  ["serve", "legacy"],
  ["serve", "auto"],
  ["connect", "legacy"],
])("under %s, no answer is so large that a stdio client (%s) hangs up", async (how, mode) => {
  const client = await connect(stdio(how), mode);
  // Each character takes two bytes.
  const fill = (bytes): Promise<any> => client.callTool({ name: "fill", arguments: { count: bytes / 2 } });

  const twice = await fill(4 * MIB);
  expect(twice.content[0].text.length).toBe(2 * MIB + 11);

  const once = await fill(8 * MIB);
  expect(once.structuredContent.text.length).toBe(4 * MIB);
  expect(once.content).toEqual([{ type: "text", text: expect.stringContaining("structuredContent") }]);

  expect(await fill(10 * MIB)).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/has run.*10 MiB/) }],
    _meta: { code: "RESULT_TOO_LARGE" },
  });
  await expect(client.readResource({ uri: "big://text" })).rejects.toThrow("10 MiB");
  expect((await fill(2)).structuredContent).toEqual({ text: "é" });
});

test("a request of more than 10 MiB does not end a stdio server", async () => {
  const client = await connect(stdio("serve"), "legacy");
  const result = await client.callTool({ name: "measure", arguments: { text: "x".repeat(11 * MIB) } });
  expect(result.structuredContent).toEqual({ length: 11 * MIB });
});

test("more than 1,024 clients of the new era can listen for changes", async () => {
  const { url, close } = await serve({ ...shop(), ...base }, { port: 0 });
  onTestFinished(close);
  const client = await connect(new StreamableHTTPClientTransport(new URL(url)), "auto");
  for (let count = 0; count < 1024; count++) await client.listen({ toolsListChanged: true });
  await expect(client.listen({ toolsListChanged: true })).resolves.toHaveProperty("closed");
});
