import { isRecord } from "../json.js";

/** With this much unread on its connection, a client is sent no more chatter. */
export const MAX_UNREAD_BYTES = 8 * 2 ** 20;
export const CHATTER_DROPPED = "Progress and log notifications were dropped, since the client did not read them";

/** The notifications that a client can do without. */
export function isChatter(message: unknown): boolean {
  return isRecord(message) && ["notifications/progress", "notifications/message"].includes(message.method as string);
}
