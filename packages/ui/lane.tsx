import type { JSX } from "preact";

interface Props {
  readonly startMs: number;
  /** Undefined for a moment. */
  readonly durationMs: number | undefined;
  /** The length of the whole timeline. */
  readonly spanMs: number;
}

/** Where one row of a timeline stands in time. */
export function Lane({ startMs, durationMs, spanMs }: Props): JSX.Element {
  const share = (ms: number): string => `${(100 * ms) / spanMs}%`;
  return (
    <span class="lane" aria-hidden="true">
      <i style={{ left: share(startMs), width: durationMs === undefined ? undefined : share(durationMs) }} />
    </span>
  );
}
