import { CodeView, InlineJson, Untrusted } from "#ui/code.tsx";
import { oneLine } from "#ui/invisible.ts";
import { counted, number } from "#ui/text.ts";
import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import type { OpenQuestion } from "../../src/contract.ts";
import { Pager } from "../parts.tsx";

const PAGE_CALLS = 50;
const MAX_INLINE_CHARS = 400;

type Call = OpenQuestion["calls"][number];

interface Props {
  readonly calls: readonly Call[];
  /** The indexes of the calls that an approval would decline. */
  readonly unticked: ReadonlySet<number>;
  onChange(unticked: ReadonlySet<number>): void;
  readonly frozen: boolean;
}

export function CallList({ calls, unticked, onChange, frozen }: Props): JSX.Element {
  const [{ text, tool, page }, setView] = useState({ text: "", tool: "", page: 0 });
  const top = useRef<HTMLDivElement>(null);
  const tools = useMemo(() => {
    const counts = new Map<string, number>();
    for (const call of calls) counts.set(call.tool, (counts.get(call.tool) ?? 0) + 1);
    return [...counts];
  }, [calls]);
  const matching = useMemo(() => {
    // As typed, or as it stands inside a JSON string.
    const forms = [text, JSON.stringify(text).slice(1, -1)].map((form) => form.toLowerCase());
    const holds = (call: Call): boolean =>
      forms.some((form) => `${call.tool} ${call.input}`.toLowerCase().includes(form));
    return [...calls.entries()].filter(([, call]) => (!tool || call.tool === tool) && (!text || holds(call)));
  }, [calls, text, tool]);

  const tick = (indexes: readonly number[], ticked: boolean): void => {
    const next = new Set(unticked);
    for (const index of indexes) next[ticked ? "delete" : "add"](index);
    onChange(next);
  };
  const tickedCount = matching.filter(([index]) => !unticked.has(index)).length;
  const isFiltered = matching.length < calls.length;
  return (
    <>
      {calls.length > 1 && (
        <div class="list-head" ref={top}>
          <label>
            <input
              type="checkbox"
              disabled={frozen || matching.length === 0}
              checked={tickedCount > 0 && tickedCount === matching.length}
              indeterminate={tickedCount > 0 && tickedCount < matching.length}
              onChange={({ currentTarget }) =>
                tick(
                  matching.map(([index]) => index),
                  currentTarget.checked,
                )
              }
            />
            {isFiltered ? `The ${counted(matching.length, "matching call")}` : `All ${counted(calls.length, "call")}`}
          </label>
          {tools.length > 1 && (
            <select
              aria-label="Tool"
              onChange={({ currentTarget }) => setView({ text, tool: currentTarget.value, page: 0 })}
            >
              <option value="">{counted(tools.length, "tool")}</option>
              {tools.map(([name, count]) => (
                <option value={name}>
                  {oneLine(name)} ({number(count)})
                </option>
              ))}
            </select>
          )}
          <input
            type="search"
            aria-label="Find in the calls"
            placeholder="Find in the calls"
            onInput={({ currentTarget }) => setView({ text: currentTarget.value, tool, page: 0 })}
          />
        </div>
      )}
      <ol class="calls" aria-label="Calls">
        {matching.slice(page * PAGE_CALLS, (page + 1) * PAGE_CALLS).map(([index, call]) => (
          <li key={index} class={unticked.has(index) ? "unticked" : undefined}>
            {calls.length > 1 && (
              <label>
                <input
                  type="checkbox"
                  aria-label={`Call ${index + 1}`}
                  disabled={frozen}
                  checked={!unticked.has(index)}
                  onChange={({ currentTarget }) => tick([index], currentTarget.checked)}
                />
                <span aria-hidden="true">{index + 1}</span>
              </label>
            )}
            <CallText call={call} ordinal={index + 1} isAlone={calls.length === 1} />
          </li>
        ))}
      </ol>
      {isFiltered && (
        <p class="empty">
          {counted(calls.length - matching.length, "other call")} not shown. Your answer covers those too.
        </p>
      )}
      <Pager
        noun="calls"
        total={matching.length}
        size={PAGE_CALLS}
        page={page}
        onPage={(to) => {
          setView({ text, tool, page: to });
          top.current?.scrollIntoView({ block: "nearest" });
        }}
      />
    </>
  );
}

function CallText({ call, ordinal, isAlone }: { call: Call; ordinal: number; isAlone: boolean }): JSX.Element {
  const [isWhole, setWhole] = useState(isAlone);
  const rest = call.input.length - MAX_INLINE_CHARS;
  return (
    <div>
      <code class="tool">
        <Untrusted text={call.tool} />
      </code>{" "}
      {!isWhole && <InlineJson text={call.input.slice(0, MAX_INLINE_CHARS)} />}{" "}
      {rest > 0 && !isAlone && (
        <button type="button" class="rest" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show less" : `Show ${counted(rest, "more character")}`}
        </button>
      )}
      {isWhole && (
        <>
          <CodeView text={call.input} language="json" label={`Arguments of call ${ordinal}`} />
          {rest > 0 && <small>{counted(call.input.length, "character")} in all</small>}
        </>
      )}
    </div>
  );
}
