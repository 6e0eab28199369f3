// Prints 21. The script is TypeScript and uses a library, so it needs each kind of file that codecall loads late.
import { createCodeCall } from "codecall/core";

async function main() {
  const codeCall = await createCodeCall({
    tools: { half: { inputSchema: { type: "object" }, execute: ({ n }) => n / 2 } },
  });
  const script = `const n: number = Number(new URL("https://example.com/42").pathname.slice(1)); return callTool("half", { n })`;
  const answer = await codeCall.execute({ script });
  // It is left open: an idle one must not keep the process alive.
  console.log(answer.result ?? answer);
}

void main();
