import { counted, number } from "#ui/text.ts";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { hrefOf } from "../route.ts";
import { HOUR_MS, clockOf, dayOf, minuteOf } from "../time.ts";
import { RANGES, type Bucket, type Range } from "./buckets.ts";

/** Each bar is a link to its runs. One has a tab stop, and the arrow keys reach the others. */
export function Plot({ buckets, range }: { buckets: readonly Bucket[]; range: Range }): JSX.Element {
  const [pointed, setPointed] = useState<number>();
  const { hours } = RANGES[range];
  const top = roundUp(Math.max(...buckets.map(({ runs }) => runs)));
  const height = (runs: number): string => (runs === 0 ? "0" : `max(2px, ${(100 * runs) / top}%)`);
  // A day's bar may start up to an hour before local midnight.
  const dateOf = (from: number): string => dayOf(from + HOUR_MS);
  const describe = ({ from, to, runs, failed }: Bucket): string =>
    `${hours === 24 ? dateOf(from) : `${minuteOf(from)}–${clockOf(to)}`}: ${counted(runs, "run")}, ${number(failed)} failed`;
  const tickOf = ({ from }: Bucket, index: number): string | false => {
    const fromEnd = buckets.length - 1 - index;
    if (hours === 6) return new Date(from + HOUR_MS).getHours() < hours && dateOf(from);
    return hours === 1 ? fromEnd % 4 === 1 && clockOf(from) : fromEnd % 5 === 1 && dateOf(from);
  };
  const move = (event: KeyboardEvent): void => {
    const { previousElementSibling, nextElementSibling } = event.target as Element;
    const to = { ArrowLeft: previousElementSibling, ArrowRight: nextElementSibling }[event.key];
    if (!(to instanceof HTMLElement) || event.altKey || event.metaKey) return;
    event.preventDefault();
    to.focus();
  };
  const shown = pointed === undefined ? undefined : buckets[pointed];
  return (
    <div class="plot">
      <p class="legend">
        <span class="key">Runs</span>
        <span class="key failed">Failed or interrupted</span>
        <span class="readout">{shown && describe(shown)}</span>
      </p>
      <div class="scale" aria-hidden="true">
        {[top, top / 2, 0].map((runs) => (
          <span>{number(runs)}</span>
        ))}
      </div>
      <div
        class="bars"
        role="group"
        aria-label="Runs over time"
        onKeyDown={move}
        onPointerLeave={() => setPointed(undefined)}
      >
        {buckets.map((bucket, index) => (
          <a
            href={hrefOf("runs", undefined, { since: `${bucket.from}`, until: `${bucket.to - 1}` })}
            class={tickOf(bucket, index) ? "dated" : undefined}
            aria-label={describe(bucket)}
            tabIndex={index === (pointed ?? buckets.length - 1) ? 0 : -1}
            onFocus={() => setPointed(index)}
            onPointerEnter={() => setPointed(index)}
          >
            <i style={{ height: height(bucket.runs) }} />
            <i class="failed" style={{ height: height(bucket.failed) }} />
            <small aria-hidden="true">{tickOf(bucket, index)}</small>
          </a>
        ))}
      </div>
    </div>
  );
}

/** To a number whose half is round too. */
function roundUp(most: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(1, most)));
  const steps = unit === 1 ? [2, 4, 6, 8, 10] : [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10];
  return steps.map((step) => Math.round(step * unit)).find((top) => top >= most) ?? most;
}
