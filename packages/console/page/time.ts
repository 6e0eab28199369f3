import { number } from "#ui/text.ts";

export const HOUR_MS = 3_600_000;

const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
const day = { month: "short", day: "numeric" } as const;
const formatOf = (options: Intl.DateTimeFormatOptions): ((at: number) => string) =>
  new Intl.DateTimeFormat("en", options).format;

/** All are in the browser's time zone. */
export const dayOf = formatOf(day);
export const clockOf = formatOf(clock);
export const minuteOf = formatOf({ ...day, ...clock });
export const secondOf = formatOf({ ...day, ...clock, second: "2-digit" });

export function duration(ms: number): string {
  if (ms < 1000) return `${number(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 2 * HOUR_MS ? `${number(ms / 60_000)} min` : `${number(ms / HOUR_MS)} h`;
}
