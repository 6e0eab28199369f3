import { ProtocolErrorCode, type ServerContext, type Transport } from "@modelcontextprotocol/server";
import { PublicMcpError } from "../errors.js";
import { budgetBytes } from "../memory/budgets.js";
import { BUSY, REQUEST_BYTES, Shares } from "../memory/shares.js";
import { TOO_DEEP, weigh } from "../memory/weigh.js";

/** Bounds the open requests of one connection. */
export function holdRequests(): (ctx: ServerContext, params: object) => () => void {
  const shares = new Shares(budgetBytes("openRequests"));
  return ({ mcpReq: { id, envelope, inputResponses } }, params) => {
    if (!shares.hasRoom(undefined)) throw new PublicMcpError(BUSY, "SERVER_BUSY", 503);
    return shares.holder(undefined, REQUEST_BYTES + weigh(params) + weigh([id, envelope, inputResponses]))();
  };
}

/** Call it once the transport has its listener. */
export function refuseDeepMessages(transport: Transport): void {
  const { onmessage } = transport;
  transport.onmessage = (message, extra) => {
    if (weigh(message) < Infinity) return onmessage?.(message, extra);
    if (!("id" in message)) return transport.onerror?.(new Error(TOO_DEEP));
    const error = { code: ProtocolErrorCode.InvalidRequest, message: TOO_DEEP };
    const failure = { jsonrpc: "2.0", id: message.id, error } as const;
    // An answer to a question of ours fails that question.
    if (!("method" in message)) return onmessage?.(failure, extra);
    transport.send(failure).catch((cause: Error) => transport.onerror?.(cause));
  };
}
