import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, vi } from "vitest";
import { httpClient } from "../../host/test/support.js";

export const INSTANCE = fileURLToPath(new URL("fixtures/instance.mjs", import.meta.url));

export const eventually = (check) => vi.waitFor(check, { timeout: 40_000, interval: 50 });

/** The JSON lines that a stream has given so far. */
export function followLog(stream) {
  const lines = [];
  createInterface(stream).on("line", (line) => lines.push(line.startsWith("{") ? JSON.parse(line) : { line }));
  return {
    lines,
    calls: () => lines.flatMap(({ call }) => call ?? []),
    logged: (fields) => eventually(() => expect(lines).toContainEqual(expect.objectContaining(fields))),
  };
}

/** A server in a process of its own, for one test. */
export async function startInstance({ options, ...setup } = {}) {
  const child = spawn(process.execPath, [INSTANCE, JSON.stringify({ ...setup, options: { port: 0, ...options } })]);
  const exited = once(child, "close");
  onTestFinished(() => (child.kill("SIGKILL"), exited));
  const log = followLog(child.stderr);
  await log.logged({ message: "Started" });
  const { url } = log.lines.find(({ message }) => message === "Listening");
  const connect = async (token) => {
    const headers = token && { authorization: `Bearer ${token}` };
    const client = await httpClient(url, { modern: true, headers, capabilities: { elicitation: { form: {} } } });
    const call = (name, args, more) =>
      client.callTool({ name: `codecall:${name}`, arguments: args, ...more }, { allowInputRequired: true });
    return { call, execute: async (args, more) => (await call("execute", args, more)).structuredContent };
  };
  const ready = async () => (await fetch(new URL("/readyz", url))).status;
  return { ...log, child, exited, connect, ready };
}
