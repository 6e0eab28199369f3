import type { Totals } from "../../src/contract.ts";
import { HOUR_MS } from "../time.ts";

/** How many hours a bar covers, and how many bars there are. */
export const RANGES = {
  "24 hours": { hours: 1, bars: 24 },
  "7 days": { hours: 6, bars: 28 },
  "30 days": { hours: 24, bars: 30 },
} as const;
export type Range = keyof typeof RANGES;

export interface Bucket {
  readonly from: number;
  /** The start of the next. */
  readonly to: number;
  readonly runs: number;
  readonly failed: number;
}

/** Where the bars start, and where the last ends. They follow the local clock, as nearly as whole hours of UTC can. */
export function edgesOf(range: Range, now: number): number[] {
  const { hours, bars } = RANGES[range];
  return Array.from({ length: bars + 1 }, (_, index) => {
    const back = (bars - 1 - index) * hours;
    if (hours === 1) return (Math.floor(now / HOUR_MS) - back) * HOUR_MS;
    const edge = new Date(now);
    edge.setHours(Math.floor(edge.getHours() / hours) * hours - back, 0, 0, 0);
    return Math.floor(edge.getTime() / HOUR_MS) * HOUR_MS;
  });
}

export function bucketsOf(edges: readonly number[], hours: Totals["hours"]): Bucket[] {
  return edges.slice(1).map((to, index) => {
    const from = edges[index]!;
    const within = hours.filter(({ at }) => at >= from && at < to);
    return { from, to, runs: sumOf(within, "runs"), failed: sumOf(within, "failed") };
  });
}

export function sumOf<Field extends string>(rows: readonly Record<Field, number>[], field: Field): number {
  return rows.reduce((sum, row) => sum + row[field], 0);
}
