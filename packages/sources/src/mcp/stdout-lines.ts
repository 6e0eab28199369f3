// Tells a server's messages from whatever else it prints. A mistake either way costs a call: a log of what we
// sent can pass for an answer, and an answer that is dropped leaves its call waiting for the timeout.
import { createHash } from "node:crypto";
import { deserializeMessage, type JSONRPCMessage } from "@modelcontextprotocol/client";
import { isRecord } from "#schema";
import { UNREADABLE_ANSWER } from "./call.js";
import { readExactly } from "./exact-integers.js";
import { withoutNulls } from "./unset-members.js";

const MESSAGE_START = /\{\s*"(jsonrpc|result|id|method|error)"/;
/** For an answer that is not JSON, such as one in which Python wrote `NaN`. */
const ANSWER_START = /^\s*\{\s*"jsonrpc"\s*:\s*"2\.0"\s*,\s*"id"\s*:\s*(\d+)\s*,\s*"(?:result|error)"/;
/** Requests that a server does not send to a client. */
const CLIENT_METHOD = /^(initialize$|server\/discover$|(tools|resources|prompts|completion|subscriptions)\/)/;
const KEPT_REPLIES = 32;
const MAX_KEY_CHARS = 1000;

export class StdoutLines {
  readonly #replies: string[] = [];

  /** Remembers our replies to the server's requests, whose ids may be those of our own calls. */
  noteSent(message: JSONRPCMessage): void {
    if (!("method" in message) && this.#replies.push(replyKey(message)) > KEPT_REPLIES) this.#replies.shift();
  }

  /** The line's message, and the text that is none. */
  read(line: string): { message?: JSONRPCMessage; stray?: string } {
    const whole = toMessage(line);
    // A banner without a line break runs into the message after it.
    const start = whole ? 0 : line.search(MESSAGE_START);
    const message = whole ?? (start > 0 ? toMessage(line.slice(start)) : undefined);
    if (message && this.#isEcho(message)) return { stray: line };
    if (message) return { message, stray: line.slice(0, start) || undefined };
    const mended = mendAnswer(line);
    return { message: mended, stray: mended && "result" in mended ? undefined : line };
  }

  #isEcho(message: JSONRPCMessage): boolean {
    if ("method" in message) return CLIENT_METHOD.test(message.method);
    return this.#replies.length > 0 && this.#replies.includes(replyKey(message));
  }
}

/** No reply of ours has just the members of a tool's result, so that is never taken for one. */
function replyKey(reply: object): string {
  const { id, result, error } = reply as { id?: unknown; result?: object; error?: { code: number; message: string } };
  const key = JSON.stringify([id, result && Object.keys(result), error?.code, error?.message]);
  // The server chooses the id, and so its length.
  return key.length > MAX_KEY_CHARS ? createHash("sha256").update(key).digest("hex") : key;
}

function toMessage(line: string): JSONRPCMessage | undefined {
  try {
    return deserializeMessage(readExactly(line));
  } catch {
    return undefined; // The caller logs the line.
  }
}

/** An answer without its null or foreign members, or else a failure for the request that it was meant for. */
function mendAnswer(line: string): JSONRPCMessage | undefined {
  const unreadable = (id: number): JSONRPCMessage => ({
    jsonrpc: "2.0",
    id,
    error: { code: UNREADABLE_ANSWER, message: "The answer is not valid JSON-RPC" },
  });
  let given: unknown;
  try {
    given = JSON.parse(readExactly(line));
  } catch {
    const id = ANSWER_START.exec(line)?.[1];
    return id === undefined ? undefined : unreadable(Number(id));
  }
  if (!isRecord(given) || given.jsonrpc !== "2.0" || given.method || !/^\d+$/.test(String(given.id))) return undefined;
  const { jsonrpc, id, result, error } = given;
  try {
    const mended = JSON.stringify({ jsonrpc, id, ...(error ? { error } : { result: withoutNulls(result) }) });
    return toMessage(mended) ?? unreadable(Number(id));
  } catch {
    return unreadable(Number(id)); // It is nested too deep to be written again.
  }
}
