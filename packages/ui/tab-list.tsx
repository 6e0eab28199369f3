import type { ComponentChildren, JSX } from "preact";

interface Props<Tab extends string> {
  readonly label: string;
  /** Each is one word. Its panel has the id `panel-<tab>`. */
  readonly tabs: readonly Tab[];
  readonly selected: Tab;
  onSelect(tab: NoInfer<Tab>): void;
  /** What a tab shows, if not just its name. */
  titleOf?(tab: Tab): ComponentChildren;
}

export function TabList<Tab extends string>({ label, tabs, selected, onSelect, titleOf }: Props<Tab>): JSX.Element {
  function move(event: KeyboardEvent): void {
    const at = tabs.indexOf(selected);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    const next = to === undefined || event.altKey || event.metaKey ? undefined : tabs.at(to);
    if (!next) return;
    event.preventDefault();
    onSelect(next);
    document.getElementById(`tab-${next}`)?.focus();
  }
  return (
    <div role="tablist" aria-label={label} onKeyDown={move}>
      {tabs.map((tab) => (
        <button
          type="button"
          role="tab"
          id={`tab-${tab}`}
          aria-controls={`panel-${tab}`}
          aria-selected={tab === selected}
          tabIndex={tab === selected ? 0 : -1}
          onClick={() => onSelect(tab)}
        >
          {titleOf?.(tab) ?? tab}
        </button>
      ))}
    </div>
  );
}
