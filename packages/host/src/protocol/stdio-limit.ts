// The SDK's stdio clients, of both major versions, close the connection for good on a message of more than 10 MiB.
import { type JSONRPCMessage, ProtocolErrorCode, type Transport } from "@modelcontextprotocol/server";
import { isRecord } from "../json.js";
import type { Logger } from "../logger.js";
import { budgetBytes } from "../memory/budgets.js";
import { CHATTER_DROPPED, MAX_UNREAD_BYTES, isChatter } from "./chatter.js";

/** Less one read from the pipe, since the start of the next message counts too. */
const MAX_MESSAGE_BYTES = 10 * 2 ** 20 - 2 ** 16;
const OVER = "over the 10 MiB that a client on stdio can read";
const UNREAD = "too large to send while earlier answers are still unread";
/** What a message that waits takes besides its text. The SDK adds two listeners to stdout for each. */
const WAITING_BYTES = 2048;
const NO_COPY = "The result is in structuredContent alone. It is too large to be sent as text as well.";

/** One of the SDK's stdio transports, of either major version. */
interface StdioTransport extends Transport {
  readonly _stdin: { pause(): void; resume(): void };
}

export function isStdio(transport: Transport): transport is StdioTransport {
  return "_stdout" in transport;
}

/** Makes the transport send what fits, or else a failure, and bounds what waits for a client that does not read. */
export function limitStdioMessages(transport: StdioTransport, logger: Logger): void {
  const write = transport.send.bind(transport);
  const maxUnreadBytes = budgetBytes("unreadAnswers");
  let unreadBytes = 0;
  let dropped = 0;
  let paused = false;

  const send = async (
    message: JSONRPCMessage,
    chars: number,
    options: Parameters<Transport["send"]>[1],
  ): Promise<void> => {
    // While it waits, it is held as values, as text and as the bytes of that text.
    const bytes = chars * 3 + WAITING_BYTES;
    unreadBytes += bytes;
    if (unreadBytes > maxUnreadBytes) {
      paused = true;
      transport._stdin.pause();
    }
    try {
      await write(message, options);
      if (paused) transport._stdin.resume();
      paused = false;
    } finally {
      unreadBytes -= bytes;
      if (unreadBytes === 0 && dropped > 0) {
        logger.warn(CHATTER_DROPPED, { dropped });
        dropped = 0;
      }
    }
  };

  transport.send = async (message, options) => {
    if (unreadBytes > MAX_UNREAD_BYTES && isChatter(message)) return void dropped++;
    const json = JSON.stringify(message);
    const crowded = unreadBytes > maxUnreadBytes && ("method" in message || json.length > WAITING_BYTES);
    if (!crowded && fits(json)) return send(message, json.length, options);
    const why = crowded ? UNREAD : OVER;
    if ("method" in message) throw new Error(`The ${message.method} message is ${why}`);
    const shorter = crowded ? undefined : withoutTextCopy(message);
    const shorterJson = JSON.stringify(shorter);
    if (shorter && fits(shorterJson)) return send(shorter, json.length, options);
    logger.warn(`An answer was not sent: it is ${why}`);
    const refusal = refusalOf(message, why);
    // Not awaited, since the SDK holds the whole answer for as long as it waits.
    send(refusal, JSON.stringify(refusal).length, options).catch((error: Error) => transport.onerror?.(error));
  };
}

function fits(json: string): boolean {
  return json.length * 3 <= MAX_MESSAGE_BYTES || new TextEncoder().encode(json).length <= MAX_MESSAGE_BYTES;
}

/** A structured result is sent twice, the second time as JSON in a text block. */
function withoutTextCopy(message: JSONRPCMessage): JSONRPCMessage | undefined {
  if (!("result" in message)) return undefined;
  const { content, structuredContent } = message.result;
  if (!Array.isArray(content) || structuredContent === undefined) return undefined;
  const copy = JSON.stringify(structuredContent);
  const blocks = content.map((block) => (isRecord(block) && block.text === copy ? { ...block, text: NO_COPY } : block));
  return { ...message, result: { ...message.result, content: blocks } };
}

function refusalOf(message: Exclude<JSONRPCMessage, { method: string }>, why: string): JSONRPCMessage {
  if (!("result" in message && Array.isArray(message.result.content))) {
    const error = { code: ProtocolErrorCode.InternalError, message: `The answer is ${why}` };
    return { jsonrpc: "2.0", id: message.id, error };
  }
  const { resultType } = message.result;
  const content = [{ type: "text", text: `The tool has run, but its result is ${why}. Ask for less.` }];
  return { ...message, result: { resultType, content, isError: true, _meta: { code: "RESULT_TOO_LARGE" } } };
}
