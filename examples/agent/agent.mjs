// An AI SDK agent whose own tools are behind CodeCall. It needs no key: see model.mjs.
import { generateText, stepCountIs } from "ai";
import { recordDenials, toAiSdk } from "codecall/ai-sdk";
import { createCodeCall } from "codecall/core";
import { model } from "./model.mjs";
import { tools } from "./tools.mjs";

const codeCall = await createCodeCall({ tools });
const messages = [{ role: "user", content: "Refund every order that arrived damaged." }];

for (;;) {
  const result = await generateText({
    model,
    instructions: codeCall.instructions,
    messages,
    tools: toAiSdk(codeCall, { caller: "ann" }),
    stopWhen: stepCountIs(10),
    onStepEnd: ({ toolCalls }) => toolCalls.forEach(({ toolName }) => console.log(`The model calls ${toolName}`)),
  });
  messages.push(...result.responseMessages);
  const requests = result.content.filter(({ type }) => type === "tool-approval-request");
  if (requests.length === 0) {
    console.log(`The model says: ${result.text}`);
    break;
  }
  messages.push({ role: "tool", content: requests.map(answer) });
  // The SDK calls no tool for a denial. This closes the question, so that a stale approval cannot follow.
  await recordDenials(codeCall, messages);
}
await codeCall.close();

/** Your app would show the calls, and wait for its user. */
function answer({ approvalId, toolCall }) {
  const approved = !process.argv.includes("--deny");
  console.log(`The user is asked about ${toolCall.input.summary}:`);
  for (const { tool, input } of toolCall.input.calls) console.log(`  ${tool} ${JSON.stringify(input)}`);
  console.log(approved ? "The user approves" : "The user denies");
  return { type: "tool-approval-response", approvalId, approved };
}
