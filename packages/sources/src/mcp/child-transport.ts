// The SDK's stdio transport drops stray lines without a word, keeps no exit status, and signals only the launcher
// (npx, uvx, a shell), which leaves the server behind it running. This one ends the whole process group.
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { clip, within, type Logger } from "#core/sources";
import {
  ProtocolError,
  ProtocolErrorCode,
  serializeMessage,
  type JSONRPCMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import spawn from "cross-spawn";
import { writeExactly } from "../upstream/marked-integers.js";
import { MAX_MESSAGE_BYTES, TOO_LARGE } from "../upstream/message-limit.js";
import type { Command } from "./options.js";
import { OutputLog } from "./output-log.js";
import { readLines } from "./read-lines.js";
import { StdoutLines } from "./stdout-lines.js";

/** Of our messages, while the server does not read them. */
const MAX_UNREAD_BYTES = 64 * 2 ** 20;
/** What a write that waits takes besides its bytes. */
const WRITE_BYTES = 256;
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
  readonly #log: OutputLog;
  #unreadBytes = 0;
  #child: ChildProcess | undefined;
  #exited: Promise<unknown> = Promise.resolve();
  #drained: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;

  constructor(
    private readonly target: Command,
    logger: Logger,
  ) {
    this.#log = new OutputLog(logger);
  }

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.target;
    const child = spawn(command, args, { env, cwd, detached: hasGroups, windowsHide: true });
    this.#child = child;
    child.on("error", (error) => this.onerror?.(error));
    if (child.pid !== undefined) this.#follow(child);
    await once(child, "spawn");
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (this.#unreadBytes > MAX_UNREAD_BYTES)
      throw new ProtocolError(ProtocolErrorCode.InternalError, "The server does not read its input. Nothing was sent.");
    this.#lines.noteSent(message);
    const line = Buffer.from(writeExactly(serializeMessage(message)));
    const bytes = line.length + WRITE_BYTES;
    this.#unreadBytes += bytes;
    this.#child?.stdin?.write(line, () => (this.#unreadBytes -= bytes));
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
    readLines(
      child.stdout,
      MAX_MESSAGE_BYTES,
      (line) => {
        // Thrown from here, as the SDK does when it quotes a message that is nested too deep, it would end the process.
        try {
          this.#receive(line);
        } catch (cause) {
          this.onerror?.(new Error("A message could not be handled", { cause }));
        }
      },
      () => this.#overflow(),
    );
    const onStderr = (line: string | Buffer): void => {
      const text = clip(line.toString(), MAX_LOGGED_CHARS);
      if (this.lastStderr.push(text) > KEPT_STDERR_LINES) this.lastStderr.shift();
      this.#log.write("info", "The server wrote to stderr", text);
    };
    readLines(child.stderr, MAX_LOGGED_CHARS * 4, onStderr, onStderr);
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
      this.#log.write("warn", "Skipped text on the server's stdout that is not an MCP message", text);
    }
    if (message) this.onmessage?.(message);
  }

  #overflow(): void {
    this.ending ??= TOO_LARGE;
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
    this.#log.reportDropped();
    if (running.delete(this) && running.size === 0) process.off("exit", killAll);
    this.onclose?.();
  }
}
