// The SDK's stdio clients, of both major versions, close the connection for good on a message of more than 10 MiB.
import { type JSONRPCMessage, ProtocolErrorCode, type Transport } from "@modelcontextprotocol/server";
import { isRecord } from "../json.js";
import type { Logger } from "../logger.js";

/** Less one read from the pipe, since the start of the next message counts too. */
const MAX_MESSAGE_BYTES = 10 * 2 ** 20 - 2 ** 16;
const OVER = "over the 10 MiB that a client on stdio can read";
const NO_COPY = "The result is in structuredContent alone. It is too large to be sent as text as well.";

/** Makes one of the SDK's stdio transports send what fits, or else a failure. Leaves any other transport as it is. */
export function limitStdioMessages(transport: Transport, logger: Logger): void {
  if (!("_stdout" in transport)) return;
  const send = transport.send.bind(transport);
  transport.send = async (message, options) => {
    if (fits(message)) return send(message, options);
    if ("method" in message) throw new Error(`The ${message.method} message is ${OVER}`);
    const shorter = withoutTextCopy(message);
    if (shorter && fits(shorter)) return send(shorter, options);
    logger.warn(`An answer was not sent: it is ${OVER}`);
    return send(refusalOf(message), options);
  };
}

function fits(message: JSONRPCMessage): boolean {
  const json = JSON.stringify(message);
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

function refusalOf(message: Exclude<JSONRPCMessage, { method: string }>): JSONRPCMessage {
  if (!("result" in message && Array.isArray(message.result.content))) {
    const error = { code: ProtocolErrorCode.InternalError, message: `The answer is ${OVER}` };
    return { jsonrpc: "2.0", id: message.id, error };
  }
  const { resultType } = message.result;
  const content = [{ type: "text", text: `The tool has run, but its result is ${OVER}. Ask for less.` }];
  return { ...message, result: { resultType, content, isError: true, _meta: { code: "RESULT_TOO_LARGE" } } };
}
