import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Query } from "../route.ts";
import { HOUR_MS, minuteOf } from "../time.ts";
import { STATUSES } from "./status.tsx";

const TYPING_MS = 250;
const PERIODS = { "Last hour": 1, "Last 24 hours": 24, "Last 7 days": 7 * 24 };

export function Filters({ filter, onChange }: { filter: Query; onChange(filter: Query): void }): JSX.Element {
  const { text = "", tool = "", status = "", unknownWrites, since, until } = filter;
  const change = (fields: Query): void => onChange({ ...filter, ...fields });
  const timeOf = (given: string): string => (/^\d{1,15}$/.test(given) ? minuteOf(Number(given)) : "?");
  const span = [since && `From ${timeOf(since)}`, until && `to ${timeOf(until)}`].filter(Boolean).join(" ");
  return (
    <div class="list-head filters" role="search">
      <TextFilter label="Search scripts, arguments and errors" value={text} onChange={(to) => change({ text: to })} />
      <TextFilter label="Tool, such as files.*" value={tool} onChange={(to) => change({ tool: to.trim() })} />
      <select
        aria-label="Status"
        value={status}
        onChange={({ currentTarget }) => change({ status: currentTarget.value })}
      >
        <option value="">Any status</option>
        {Object.entries(STATUSES).map(([name, { word }]) => (
          <option value={name}>{word}</option>
        ))}
      </select>
      <select
        aria-label="Started"
        value={span && "chosen"}
        onChange={({ currentTarget: { value } }) =>
          change({ since: value && String(Date.now() - Number(value) * HOUR_MS), until: undefined })
        }
      >
        <option value="">Any time</option>
        {Object.entries(PERIODS).map(([name, hours]) => (
          <option value={hours}>{name}</option>
        ))}
        {span && (
          <option value="chosen" disabled>
            {span}
          </option>
        )}
      </select>
      <label>
        <input
          type="checkbox"
          checked={Boolean(unknownWrites)}
          onChange={({ currentTarget }) => change({ unknownWrites: currentTarget.checked ? "true" : undefined })}
        />
        Unknown writes
      </label>
    </div>
  );
}

/** Tells of its text once the typing has paused. */
function TextFilter({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange(to: string): void;
}): JSX.Element {
  const [typed, setTyped] = useState<string>();
  const latest = useRef(onChange);
  latest.current = onChange;
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      latest.current(typed);
      setTyped(undefined);
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={500}
      spellcheck={false}
      value={typed ?? value}
      onInput={({ currentTarget }) => setTyped(currentTarget.value)}
    />
  );
}
