import type { RunStatus } from "#gateway";
import { InvalidArgumentError } from "commander";
import { names } from "./flags.js";

/** A record, so that the compiler notices a status that is missing. */
const STATUSES: Record<RunStatus, true> = {
  ok: true,
  failed: true,
  cancelled: true,
  paused: true,
  running: true,
  interrupted: true,
};
export const STATUS_NAMES: string = Object.keys(STATUSES).join(", ");

const DAY_MS = 86_400_000;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS, w: 7 * DAY_MS };
const DURATION = /^(\d{1,9})([smhdw])$/;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d))?$/;

/** The flag may be repeated. */
export function statuses(text: string, earlier: RunStatus[] = []): RunStatus[] {
  const given = names(text);
  if (given.length > 0 && given.every(isStatus)) return [...earlier, ...given];
  const unknown = given.find((name) => !isStatus(name)) ?? "";
  throw new InvalidArgumentError(`There is no status "${unknown}". Expected one or more of ${STATUS_NAMES}.`);
}

function isStatus(name: string): name is RunStatus {
  return Object.hasOwn(STATUSES, name);
}

/** Milliseconds since 1970. A date alone is that whole day in UTC, so `edge` says which end of it is meant. */
export function time(edge: "start" | "end"): (text: string) => number {
  return (text) => {
    const [, count, unit = ""] = DURATION.exec(text) ?? [];
    const unitMs = UNIT_MS[unit];
    if (unitMs) return Date.now() - Number(count) * unitMs;
    const [, date, clock] = ISO_TIME.exec(text) ?? [];
    const parsed = Date.parse(text);
    if (date && isInCalendar(date) && !Number.isNaN(parsed))
      return clock || edge === "start" ? parsed : parsed + DAY_MS - 1;
    throw new InvalidArgumentError(
      "Expected a duration back from now in s, m, h, d or w (30m, 2h, 7d), a day in UTC (2026-03-14), " +
        "or a time with its zone (2026-03-14T09:30Z, 2026-03-14T09:30:00+01:00).",
    );
  };
}

/** `Date.parse` takes 30 February for a day in March. */
function isInCalendar(date: string): boolean {
  return new Date(date).toJSON()?.startsWith(date) === true;
}
