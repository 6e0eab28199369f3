// The server's end of a child's pipes. Whatever the child writes, the server buffers at most one frame of the size that
// the job allows, and gives its event loop a turn every few milliseconds.
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Socket } from "node:net";
import type { Outcome } from "../contract.js";
import { MAX_DETAIL_LENGTH, MAX_OP_LENGTH, messageOf, type Executor, type ExecutorListener } from "../protocol.js";
import { FrameReader, encode, toReport } from "./frames.js";
import { LAST_WORDS } from "./last-words.js";

const SLICE_MS = 4;
const MAX_STDERR_LENGTH = 4096;

export function superviseChild(child: ChildProcessWithoutNullStreams, listener: ExecutorListener): Executor {
  let stderr = "";
  let failure: string | undefined;
  // Node leaves out the pipes, and emits an error later, when it has run out of file descriptors.
  child.on("error", (error) => (failure ??= error.message));
  if (!child.stdout) throw new Error("no more files can be opened");

  const reader = new FrameReader();
  reader.maxHeadBytes = MAX_OP_LENGTH * 3;
  reader.maxBodyBytes = 0;
  // Not all of Bun's pipes are sockets, and those that are not keep nothing alive.
  const handles = [child, ...(child.stdio as unknown as Socket[]).filter((pipe) => "unref" in pipe)];
  let killed = false;
  let yielding = false;
  let closed: Outcome | undefined;
  let spentMs = 0;

  function kill(): void {
    killed = true;
    for (const handle of handles) handle.ref();
    child.kill("SIGKILL");
    child.stdout.resume();
  }

  function drain(): void {
    const startedAt = performance.now() - spentMs;
    while (!killed) {
      let report;
      try {
        const frame = reader.next();
        if (!frame) break;
        report = toReport(frame);
      } catch (error) {
        failure ??= `The sandbox broke the protocol: ${messageOf(error)}`;
        kill();
        break;
      }
      listener.report(report);
      spentMs = performance.now() - startedAt;
      if (spentMs > SLICE_MS && !killed) return yieldTurn();
    }
    if (closed) listener.exit(closed);
  }

  /** While the server does not read, the pipe fills and the child blocks. */
  function yieldTurn(): void {
    yielding = true;
    child.stdout.pause();
    setImmediate(() => {
      yielding = false;
      spentMs = 0;
      drain();
      if (!yielding) child.stdout.resume();
    });
  }

  child.stdout.on("data", (chunk: Buffer) => {
    if (killed) return;
    reader.fill((bytes, offset) => chunk.copy(bytes, offset), chunk.length);
    if (!yielding) drain();
  });
  child.stderr.on("data", (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(0, MAX_STDERR_LENGTH)));
  // A broken pipe means that the child has died, which `close` reports.
  for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.on("error", () => {});
  child.on("close", (code, signal) => {
    closed = failure ? { kind: "crashed", message: failure } : causeOfDeath(stderr, signal ?? `exit code ${code}`);
    if (!yielding) drain();
  });
  for (const handle of handles) handle.unref();

  return {
    pid: child.pid,
    send(...commands) {
      const [first] = commands;
      // UTF-16 takes at most twice the bytes of UTF-8.
      if (first?.type === "run") reader.maxBodyBytes = Math.max(first.maxMessageBytes * 2, MAX_DETAIL_LENGTH * 3);
      child.stdin.write(first && commands.length === 1 ? encode(first) : Buffer.concat(commands.map(encode)));
    },
    kill,
  };
}

function causeOfDeath(stderr: string, status: string): Outcome {
  if (stderr.includes(LAST_WORDS.timeout)) return { kind: "timeout" };
  if (
    stderr.includes(LAST_WORDS.memory) ||
    /is_heap_oom|out of memory|invalid (size|array length|table size)/i.test(stderr)
  ) {
    return { kind: "memory" };
  }
  const detail = stderr.split(LAST_WORDS.failure)[1]?.split("\n")[0];
  return { kind: "crashed", message: `The sandbox's process ended (${detail ?? status})` };
}
