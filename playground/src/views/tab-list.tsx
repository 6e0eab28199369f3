import type { JSX } from "preact";

export const TABS = ["Server", "Capabilities", "Call"] as const;
export type Tab = (typeof TABS)[number];

export function TabList({ selected, onSelect }: { selected: Tab; onSelect(tab: Tab): void }): JSX.Element {
  function move(event: KeyboardEvent): void {
    const at = TABS.indexOf(selected);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % TABS.length, Home: 0, End: -1 }[event.key];
    const next = to === undefined || event.altKey || event.metaKey ? undefined : TABS.at(to);
    if (!next) return;
    event.preventDefault();
    onSelect(next);
    document.getElementById(`tab-${next}`)?.focus();
  }
  return (
    <div role="tablist" aria-label="Playground" onKeyDown={move}>
      {TABS.map((tab) => (
        <button
          type="button"
          role="tab"
          id={`tab-${tab}`}
          aria-controls={`panel-${tab}`}
          aria-selected={tab === selected}
          tabIndex={tab === selected ? 0 : -1}
          onClick={() => onSelect(tab)}
        >
          {tab}
        </button>
      ))}
    </div>
  );
}
