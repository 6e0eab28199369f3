// The o200k tokens that a model reads: the listing, and the reply to one query. README.md gives the method.
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { FrontMcpInstance } from "../../dist/host/src/index.js";
import { CodeCallPlugin } from "../../dist/plugin/src/index.js";
import { appsOf } from "./engines.js";

/** With no `topK` in the request, so the preset's or the options' own applies. */
export async function measureTokens({ tools, queries }, options) {
  const server = await FrontMcpInstance.createDirect({
    info: { name: "bench", version: "1" },
    apps: appsOf(tools),
    plugins: [CodeCallPlugin.init({ toolNames: "portable", ...options })],
    logging: { level: "error" },
  });
  const listing = countTokens(JSON.stringify((await server.listTools()).tools));
  const [replies, recalls] = [[], []];
  for (const { query, relevant } of queries) {
    const { content, structuredContent } = await server.callTool("codecall_search", { queries: [query] });
    const names = structuredContent.tools.slice(0, 5).map(({ name }) => name);
    replies.push(countTokens(content[0].text));
    recalls.push(relevant.filter((name) => names.includes(name)).length / relevant.length);
  }
  await server.dispose();
  return { listing, replies, recalls };
}
