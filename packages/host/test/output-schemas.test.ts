import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { App, FrontMcpInstance, tool, z } from "codecall/host";
import { expect, onTestFinished, test } from "vitest";
import { base } from "./support.js";

/** Each value passes its Zod schema, and fails the JSON Schema that Zod writes for it in some client. */
const CASES = {
  flags: [z.string().regex(/^abc$/i), "ABC"],
  not_unicode: [z.string().regex(/^[\w-.]+$/), "a.b"],
  two_patterns: [z.string().regex(/a/i).regex(/b/i), "AB"],
  keys: [z.looseRecord(z.string().regex(/^[\w-.]+$/), z.number()), { a: 1 }],
  url: [z.url(), "https://example.com/über uns"],
  duration: [z.iso.duration(), "PT1.5S"],
  cents: [z.number().multipleOf(0.01), 0.07],
  tuple: [z.tuple([z.string(), z.number()]), ["a", 1]],
  tuple_with_rest: [z.tuple([z.string()], z.number()), ["a", 1]],
  unknown: [z.unknown(), undefined],
  or_undefined: [z.union([z.string(), z.undefined()]), undefined],
  nested: [z.array(z.object({ pattern: z.url().nullable() })), [{ pattern: "https://example.com/ü" }]],
} as const;

async function connect(Kind, tools) {
  @App({ id: "app", name: "App", tools })
  class Tools {}
  const server = await FrontMcpInstance.createDirect({ ...base, apps: [Tools] });
  onTestFinished(server.dispose);
  const [near, far] = InMemoryTransport.createLinkedPair();
  const send = far.send.bind(far);
  far.send = (message) => send(JSON.parse(JSON.stringify(message)));
  await server.connect(far);
  const client = new Kind({ name: "test", version: "1" });
  await client.connect(near);
  return { client, server };
}

test.each([
  ["v1", ClientV1],
  ["v2", Client],
])("the %s client accepts every result that the tool's own schema does", async (_, Kind) => {
  const tools = Object.entries(CASES).map(([name, [schema, value]]) =>
    tool({ name, inputSchema: {}, outputSchema: { value: schema } })(() => ({ value })),
  );
  const { client } = await connect(Kind, tools);
  await client.listTools();
  for (const [name, [, value]] of Object.entries(CASES)) {
    expect((await client.callTool({ name, arguments: {} })).structuredContent, name).toEqual({ value });
  }
});

test("the listing keeps types and names, and the server still enforces the rest", async () => {
  const outputSchema = { format: z.url(), at: z.iso.datetime() };
  const link = tool({ name: "link", inputSchema: {}, outputSchema })(() => ({ format: "no", at: "never" }));
  const { client, server } = await connect(Client, [link]);
  expect((await client.listTools()).tools[0].outputSchema).toEqual({
    type: "object",
    properties: { format: { type: "string" }, at: { type: "string", format: "date-time" } },
    required: ["format", "at"],
    additionalProperties: false,
  });
  expect(server.scope.tools.find("link").outputSchema.properties.format).toEqual({ type: "string", format: "uri" });
  await expect(server.callTool("link")).rejects.toMatchObject({ code: "INVALID_OUTPUT" });
});
