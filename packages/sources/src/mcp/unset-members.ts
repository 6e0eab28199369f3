import { isRecord } from "#schema";
import type { Transport } from "@modelcontextprotocol/client";

/** Of a result and of its content blocks, never of the tool's own data. */
export function withoutNulls(result: unknown): unknown {
  if (!isRecord(result)) return result;
  const members = Object.entries(result).filter(([, value]) => value !== null);
  return Object.fromEntries(
    members.map(([key, value]) => [key, key === "content" && Array.isArray(value) ? value.map(withoutNulls) : value]),
  );
}

/**
 * Servers in other languages write `null` for a member that is not set, and the client would throw the result away
 * after the work was done. For the old era only: in the new one, `null` is valid structured content.
 */
export function dropNullMembers(transport: Transport): void {
  const { onmessage } = transport;
  transport.onmessage = (message, extra) =>
    onmessage?.(
      "result" in message ? { ...message, result: withoutNulls(message.result) as typeof message.result } : message,
      extra,
    );
}
