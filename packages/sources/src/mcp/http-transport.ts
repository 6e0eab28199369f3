// Mends two things that the SDK's HTTP transports leave open.
import type { RequestId, Transport } from "@modelcontextprotocol/client";
import { STREAM_CUT } from "./call.js";

const MAX_OPEN_REPLIES = 64;

/** Over HTTP, each reply to a request of the server's is a request of ours, and a server may ask without end. */
export function limitReplies(transport: Transport): void {
  const send = transport.send.bind(transport);
  let open = 0;
  transport.send = async (message, options) => {
    if ("method" in message) return send(message, options);
    if (open >= MAX_OPEN_REPLIES) return;
    open++;
    await send(message, options).finally(() => open--);
  };
}

/** The SDK leaves a call waiting for its timeout when the HTTP stream that was to answer it ends. */
export function failCutStreams(transport: Transport): void {
  const waiting = new Set<RequestId | undefined>();
  const { onmessage } = transport;
  const send = transport.send.bind(transport);
  transport.onmessage = (message, extra) => {
    if (!("method" in message)) waiting.delete(message.id);
    onmessage?.(message, extra);
  };
  transport.send = (message, options) => {
    if (!("method" in message && "id" in message) || message.method !== "tools/call") return send(message, options);
    const { id } = message;
    waiting.add(id);
    options?.requestSignal?.addEventListener("abort", () => waiting.delete(id));
    const onRequestStreamEnd = (): void => {
      if (waiting.delete(id))
        onmessage?.({ jsonrpc: "2.0", id, error: { code: STREAM_CUT, message: "The stream ended" } });
    };
    return send(message, { ...options, onRequestStreamEnd }).catch((error: unknown) => {
      waiting.delete(id);
      throw error;
    });
  };
}
