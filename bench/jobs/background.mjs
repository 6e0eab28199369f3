// Keeps one job's servers up between the invocations of job.mjs, which starts it. It ends when answered or left idle.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { openConversation } from "./conversation.mjs";
import { jobNamed } from "./jobs/index.mjs";
import { callText, writeRecording } from "./recording.mjs";
import { CACHE } from "./servers.mjs";

const IDLE_MS = 15 * 60_000;
const [mode, name, socketPath] = process.argv.slice(2);
const conversation = await openConversation(jobNamed(name), mode);
const turns = [];
let answered = false;
const transcript = join(CACHE, `transcript-${mode}-${name}.txt`);
writeFileSync(transcript, `${conversation.task}\n`);

const COMMANDS = {
  start({ known }) {
    const { task, listing, hide } = conversation;
    const digest = createHash("sha256").update(hide(listing)).digest("hex").slice(0, 8);
    return `# Task\n${task}\n\n# Tools (listing ${digest})\n${known === digest ? "As before." : listing}`;
  },
  async turn({ calls }) {
    const turn = [];
    for (const call of calls) turn.push({ ...call, ...(await conversation.call(call)) });
    turns.push(turn);
    writeRecording({ mode, name, conversation, turns });
    for (const exchange of turn) {
      appendFileSync(transcript, `\n# Turn ${turns.length}: ${callText(exchange)}\n${exchange.text}\n`);
    }
    const show = ({ tool, isError, text }, at) => `# Reply ${at + 1}: ${tool}${isError ? " (error)" : ""}\n${text}`;
    return turn.map(show).join("\n\n");
  },
  answer({ answer, corrected }) {
    const verdict = conversation.judge(answer);
    writeRecording({ mode, name, conversation, turns, ending: { answer, corrected, verdict } });
    answered = true;
    return `The job is over, and was done ${verdict.right ? "right" : "wrong"}.`;
  },
};

let stopping = false;
async function stop() {
  if (stopping) return;
  stopping = true;
  server.close();
  rmSync(dirname(socketPath), { recursive: true, force: true });
  await conversation.close();
  process.exit();
}

async function respond(line) {
  idle.refresh();
  try {
    if (answered || stopping) throw new Error("The job is over.");
    const request = JSON.parse(line);
    return { text: await COMMANDS[request.command](request) };
  } catch (error) {
    return { error: error.message };
  }
}

const idle = setTimeout(stop, IDLE_MS);
let queue = Promise.resolve();
const server = createServer((socket) => {
  // A command that was interrupted misses its reply, and the job goes on.
  const lines = createInterface({ input: socket.on("error", () => {}) }).on("error", () => {});
  lines.once("line", (line) => {
    queue = queue.then(async () => {
      const reply = JSON.stringify(await respond(line));
      await new Promise((resolve) => socket.end(reply, resolve));
      if (answered) await stop();
    });
  });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, stop);
await once(server.listen(socketPath), "listening");
if (process.connected) process.send("ready", () => {});
