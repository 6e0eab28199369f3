import { heapLimitBytes } from "#host/platform";

/** What a server may hold of each kind, as a part of the heap's limit, so that a larger heap holds more. */
const PARTS = {
  openRequests: 1 / 4,
  subscriptions: 1 / 4,
  sessions: 1 / 8,
  arrivingBodies: 1 / 8,
  unreadAnswers: 1 / 8,
  rateLimitCounts: 1 / 16,
};

export function budgetBytes(kind: keyof typeof PARTS): number {
  return Math.floor(heapLimitBytes() * PARTS[kind]);
}
