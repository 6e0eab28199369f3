import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { getHeapStatistics } from "node:v8";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import type { HttpService, ListenOptions, Listener, NodeListener, Stdio } from "./contract.js";
import { stderrConsole } from "./stderr.js";

export { connectRedis } from "./ioredis.js";
export { exitIfStuck, onStopSignal } from "./signals.js";
export { writeLogLine } from "./stderr.js";

export function heapLimitBytes(): number {
  return getHeapStatistics().heap_size_limit;
}

export function isProduction(): boolean {
  return process.env.NODE_ENV === "production";
}

/** A relative path is looked for beside the module in the stack frame `declaredAt`, then in the working directory. */
export function readFileBytes(file: string | URL, declaredAt: string | undefined): Promise<Uint8Array> {
  const module = /^\s*at (?:async )?(?:.*? \()?(.+):\d+:\d+\)?$/.exec(declaredAt ?? "")?.[1];
  if (typeof file !== "string" || module === undefined) return readFile(file);
  const beside = resolve(dirname(module.startsWith("file:") ? fileURLToPath(module) : module), file);
  return readFile(existsSync(beside) ? beside : file);
}

/** Loaded on demand, so that a stdio server does not pay for it. */
export async function nodeListener(service: HttpService): Promise<NodeListener> {
  return (await import("./node-listener.js")).nodeListener(service);
}

export async function listen(options: ListenOptions): Promise<Listener> {
  return (await import("./listener.js")).listen(options);
}

/** A longer request ends the connection, so this is far above the limits that refuse one with an answer. */
const MAX_REQUEST_BYTES = 128 * 2 ** 20;
const STDOUT_METHODS = ["log", "info", "debug", "dir", "dirxml"] as const;

/** Stdout carries the protocol alone, so what tools print through `console` goes to stderr meanwhile. */
export function openStdio(): Stdio {
  const methodsOf = (from: Console): object => Object.fromEntries(STDOUT_METHODS.map((name) => [name, from[name]]));
  const original = methodsOf(console);
  Object.assign(console, methodsOf(stderrConsole()));
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_REQUEST_BYTES });
  return { transport, release: () => void Object.assign(console, original) };
}
