// The command by which a model does a job from a shell, one turn for each invocation.
import { fork } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, openSync, readFileSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { jobNamed, JOBS } from "./jobs/index.mjs";
import { MODES, recordingPath } from "./recording.mjs";
import { parseJson, parseTurn } from "./turn.mjs";

const USAGE = `Usage: node bench/jobs/job.mjs COMMAND MODE JOB, where MODE is ${MODES.join(" or ")}

  start MODE JOB [--known LISTING]   Prints the task and the tools. Leaves out a listing that you name
  turn MODE JOB [--file FILE]        Sends the calls on stdin, in order, and prints the replies
  answer MODE JOB --corrected yes|no [--file FILE]
                                     Checks the JSON on stdin, once, and ends the job. Say yes if you sent any call
                                     or script again in a changed form because it had not done what you meant

A turn is [{"tool": "name", "args": {...}}, ...], or one block for each call:

  @@ tool_name {"argument": 1}
  @@ codecall_execute
  the lines of the script, as they are

Jobs: ${JOBS.map(({ name }) => name).join(", ")}`;

/** Gives nothing if the job is not open. */
async function ask(socketPath, request) {
  const socket = connect(socketPath);
  try {
    await once(socket, "connect");
  } catch (error) {
    if (["ENOENT", "ECONNREFUSED"].includes(error.code)) return undefined;
    throw error;
  }
  socket.write(`${JSON.stringify(request)}\n`);
  const reply = parseJson(await text(socket), "The background process's reply");
  if (reply.error) throw new Error(reply.error);
  return reply.text;
}

async function launch(mode, name, socketPath) {
  const recorded = recordingPath(mode, name);
  if (existsSync(recorded)) throw new Error(`This job has been tried, and a model gets one try. It is in ${recorded}.`);
  rmSync(dirname(socketPath), { recursive: true, force: true });
  mkdirSync(dirname(socketPath), { mode: 0o700 });
  const log = join(dirname(socketPath), "log");
  const child = fork(join(import.meta.dirname, "background.mjs"), [mode, name, socketPath], {
    detached: true,
    stdio: ["ignore", "ignore", openSync(log, "w"), "ipc"],
  });
  const [outcome] = await Promise.race([once(child, "message"), once(child, "exit")]);
  if (outcome !== "ready") throw new Error(`The job did not start:\n${readFileSync(log, "utf8")}`);
  child.disconnect();
  child.unref();
}

async function main() {
  const options = { known: { type: "string" }, file: { type: "string" }, corrected: { type: "string" } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const [command, mode, name] = positionals;
  if (!["start", "turn", "answer"].includes(command) || !MODES.includes(mode) || positionals.length !== 3) {
    throw new Error(USAGE);
  }
  jobNamed(name);
  // A socket's path must be short, which the repository's may not be.
  const digest = createHash("sha256").update(recordingPath(mode, name)).digest("hex").slice(0, 12);
  const socketPath = join(tmpdir(), `codecall-job-${digest}`, "socket");
  const input = () => (values.file ? readFileSync(values.file, "utf8") : text(process.stdin));

  const request = { command, known: values.known };
  if (command === "turn") request.calls = parseTurn(await input());
  if (command === "answer") {
    if (!["yes", "no"].includes(values.corrected)) throw new Error(`--corrected must be yes or no.\n\n${USAGE}`);
    request.corrected = values.corrected === "yes";
    request.answer = parseJson(await input(), "The answer");
  }
  const reply = await ask(socketPath, request);
  if (reply !== undefined) return reply;
  if (command !== "start") throw new Error("The job is not open: it was not started, was answered, or was left idle.");
  await launch(mode, name, socketPath);
  return ask(socketPath, request);
}

try {
  console.log(await main());
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
