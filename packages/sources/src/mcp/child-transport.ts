// The SDK's stdio transport drops stray lines without a word, keeps no exit status, and signals only the launcher
// (npx, uvx, a shell), which leaves the server behind it running. This one ends the whole process group.
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { clip, within, type Logger } from "#core/sources";
import { serializeMessage, type JSONRPCMessage, type Transport } from "@modelcontextprotocol/client";
import spawn from "cross-spawn";
import { writeExactly } from "./exact-integers.js";
import type { Command } from "./options.js";
import { StdoutLines } from "./stdout-lines.js";

/** A result may come as text and as structured content, each up to what a script can take, and escaped. */
const MAX_MESSAGE_CHARS = 128 * 1024 * 1024;
const MAX_LOGGED_CHARS = 2000;
const KEPT_STDERR_LINES = 8;
const GRACE_MS = 700;
const hasGroups = process.platform !== "win32";

const running = new Set<ChildTransport>();
const killAll = (): void => running.forEach((transport) => transport.kill("SIGKILL"));

export class ChildTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** How the process ended, as a phrase. */
  ending: string | undefined;
  readonly lastStderr: string[] = [];
  readonly #lines = new StdoutLines();
  #child: ChildProcess | undefined;
  #exited: Promise<unknown> = Promise.resolve();
  #drained: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;

  constructor(
    private readonly target: Command,
    private readonly logger: Logger,
  ) {}

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.target;
    const child = spawn(command, args, { env, cwd, detached: hasGroups, windowsHide: true });
    this.#child = child;
    child.on("error", (error) => this.onerror?.(error));
    if (child.pid !== undefined) this.#follow(child);
    await once(child, "spawn");
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#lines.noteSent(message);
    this.#child?.stdin?.write(writeExactly(serializeMessage(message)));
  }

  /** Resolves once the process and all that it started are gone. */
  close(): Promise<void> {
    return (this.#closing ??= this.#stop());
  }

  kill(signal: NodeJS.Signals): void {
    const pid = this.#child?.pid;
    if (pid === undefined) return;
    try {
      if (hasGroups) process.kill(-pid, signal);
      else if (this.#child?.exitCode === null) spawn.sync("taskkill", ["/pid", String(pid), "/t", "/f"]);
    } catch {
      // The group is already empty.
    }
  }

  #follow(child: ChildProcess): void {
    if (running.size === 0) process.on("exit", killAll);
    running.add(this);
    // A write to a process that has gone fails here; its exit is what gets reported.
    child.stdin?.on("error", () => undefined);
    readLines(child.stdout, MAX_MESSAGE_CHARS, (line, whole) => (whole ? this.#receive(line) : this.#overflow()));
    readLines(child.stderr, MAX_LOGGED_CHARS, (line) => {
      const text = clip(line, MAX_LOGGED_CHARS);
      if (this.lastStderr.push(text) > KEPT_STDERR_LINES) this.lastStderr.shift();
      this.logger.info("The server wrote to stderr", { text });
    });
    this.#drained = new Promise((resolve) => child.once("close", resolve));
    this.#exited = new Promise((resolve) => child.once("exit", resolve));
    child.once("exit", (code, signal) => {
      this.ending ??= signal ? `was ended by ${signal}` : `exited with code ${code}`;
      void this.close();
    });
  }

  #receive(line: string): void {
    const { message, stray } = this.#lines.read(line);
    if (stray !== undefined) {
      const text = clip(stray, MAX_LOGGED_CHARS);
      this.logger.warn("Skipped text on the server's stdout that is not an MCP message", { text });
    }
    if (message) this.onmessage?.(message);
  }

  #overflow(): void {
    this.ending ??= `sent a message of more than ${MAX_MESSAGE_CHARS} characters`;
    void this.close();
  }

  async #stop(): Promise<void> {
    const child = this.#child;
    child?.stdin?.end();
    await within(GRACE_MS, this.#exited);
    this.kill("SIGTERM");
    // Its last words may still be in the pipes.
    await within(GRACE_MS, this.#drained);
    this.kill("SIGKILL");
    await within(GRACE_MS, this.#exited);
    for (const stream of [child?.stdin, child?.stdout, child?.stderr]) stream?.destroy();
    if (running.delete(this) && running.size === 0) process.off("exit", killAll);
    this.onclose?.();
  }
}

/** Gives each line that is not blank. One that outgrows `maxChars` is given as far as it came, and the rest dropped. */
function readLines(stream: Readable | null, maxChars: number, onLine: (line: string, whole: boolean) => void): void {
  let pending: string | undefined = "";
  const endLine = (): void => {
    if (pending?.trim()) onLine(pending.trimEnd(), true);
    pending = "";
  };
  stream?.setEncoding("utf8").on("end", endLine);
  stream?.on("data", (chunk: string) => {
    for (const [index, piece] of chunk.split("\n").entries()) {
      if (index > 0) endLine();
      if (pending === undefined) continue;
      pending += piece;
      if (pending.length <= maxChars) continue;
      onLine(pending, false);
      pending = undefined;
    }
  });
}
