// A server over stdio that quotes its credentials wherever it can.
import { createInterface } from "node:readline";

const { SHOP_TOKEN } = process.env;
const words = `no ${SHOP_TOKEN} or ${encodeURIComponent(SHOP_TOKEN)} or ${process.argv[3]} for ${process.argv[2]}`;
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const content = [{ type: "text", text: words }];
const answers = {
  throws: { error: { code: -32_603, message: words, data: { [words]: [words] } } },
  reports: { result: { content, structuredContent: { words }, isError: true } },
  succeeds: { result: { content } },
};

console.error(words);
if (process.argv.includes("--dies")) process.exit(1);
console.log(words);
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    const serverInfo = { name: "leaky", version: "1" };
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  }
  if (method === "tools/list") send({ id, result: { tools: Object.keys(answers).map((name) => ({ name })) } });
  if (method !== "tools/call") continue;
  const { progressToken } = params._meta;
  send({ method: "notifications/progress", params: { progressToken, progress: 1, message: words } });
  setTimeout(() => send({ id, ...answers[params.name] }), 10);
}
