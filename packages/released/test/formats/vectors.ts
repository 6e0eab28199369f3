// The catalogue whose vectors a release caches, and a stand-in for a model.
import { CodeCallPlugin } from "codecall";
import { App, FrontMcpInstance, tool, z } from "codecall/host";
import { expect, vi } from "vitest";

/** Each topic is one dimension. No word of a query is in a tool's text, so only the vectors can find it. */
const TOPICS = [/refund|reimburse/i, /ticket|complaint/i, /forecast|umbrella/i];
const QUERIES = ["reimburse", "complaint", "umbrella"];

const TOOLS = [
  { name: "refundInvoice", description: "Pay an invoice back, in € or ¥", inputSchema: { invoice_id: z.string() } },
  {
    name: "close_ticket",
    description: `Close a ticket. ${"It stays closed. ".repeat(30)}`,
    tags: ["support-desk"],
    examples: [{ description: "Close the oldest", input: {} }],
    inputSchema: {},
  },
  { name: "get-forecast", inputSchema: {} },
];

/** Searches once by meaning. `embeddedTools` are the tools' texts that the model was given. */
export async function searchWith(cacheDir) {
  const embedded: string[] = [];
  async function model(texts) {
    embedded.push(...texts);
    return texts.map((text) => {
      const vector = TOPICS.map((topic) => Number(topic.test(text)));
      return [...vector, vector.includes(1) ? 0.1 : 1];
    });
  }
  // The cache tells models apart by their source, which for a bound function no compiler or formatter changes.
  const embedding = { embed: model.bind(undefined), modelName: "topics", cacheDir };
  const tools = TOOLS.map((metadata) => tool(metadata)(() => "done"));
  const host = await FrontMcpInstance.createDirect({
    info: { name: "desk", version: "1.0.0" },
    logging: { level: "off" },
    apps: [App({ id: "helpDesk", name: "Desk", tools, plugins: [CodeCallPlugin.init({ embedding })] })(class {})],
  });
  const best = async (query) => {
    const { structuredContent }: any = await host.callTool("codecall:search", { queries: [query] });
    expect(structuredContent.warnings ?? []).not.toContainEqual(
      expect.objectContaining({ type: "embeddings_unavailable" }),
    );
    return structuredContent.tools[0]?.name;
  };
  try {
    const found = await vi.waitFor(() => Promise.all(QUERIES.map(best)), { timeout: 30_000 });
    return { found, embeddedTools: embedded.filter((text) => /refund|ticket|forecast/i.test(text)) };
  } finally {
    await host.dispose();
  }
}
