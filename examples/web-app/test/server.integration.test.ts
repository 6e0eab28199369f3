import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { httpClient } from "../../../packages/host/test/support.js";

test("a script finishes the user's own note once they allow it, the app shows it, and SIGTERM ends both", async () => {
  const main = fileURLToPath(new URL("../server.mjs", import.meta.url));
  const child = spawn(process.execPath, [main], { env: { PORT: "0" }, stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [url] = await once(createInterface(child.stdout), "line");
  const doneFor = async (key) => {
    const notes = await (await fetch(new URL("notes", url), { headers: { "x-api-key": key } })).json();
    return notes.map(({ done }) => done);
  };

  expect((await fetch(url)).status).toBe(401);
  const client = await httpClient(url, { headers: { "x-api-key": "ann-key" }, capabilities: { elicitation: {} } });
  const questions = [];
  client.setRequestHandler("elicitation/create", ({ params }) => {
    questions.push(params.message);
    return { action: "accept", content: { decision: "allow" } };
  });
  const script = `
    const { notes } = await callTool("list_notes", {});
    for (const { id, text } of notes) if (text.startsWith("Order")) await callTool("finish_note", { id });`;
  await client.callTool({ name: "codecall_execute", arguments: { script } });
  expect(questions).toEqual([expect.stringContaining("finish_note")]);
  expect([await doneFor("ann-key"), await doneFor("bob-key")]).toEqual([[true, false], [false]]);

  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([0, null]);
});
