// The small pieces that several views use.
import { Untrusted } from "#ui/code.tsx";
import { number } from "#ui/text.ts";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

export function Problem({ error }: { error: Error | undefined }): JSX.Element | null {
  if (!error) return null;
  return (
    <div class="notice bad" role="alert">
      <p>
        <Untrusted text={error.message} />
      </p>
    </div>
  );
}

/** What a view says when it has nothing to list. */
export function Blank({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="card blank" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Facts({ of }: { of: Record<string, ComponentChildren> }): JSX.Element {
  const given = Object.entries(of).filter(([, value]) => value);
  return (
    <dl class="facts">
      {given.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Takes the focus, unless that is on the tabs. A key that was meant for the last view then does nothing in this one. */
export function Title({ children }: { children: ComponentChildren }): JSX.Element {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    if (document.activeElement?.role !== "tab") heading.current?.focus({ preventScroll: true });
  }, []);
  return (
    <h2 class="title" tabIndex={-1} ref={heading}>
      {children}
    </h2>
  );
}

interface PagerProps {
  readonly noun: string;
  readonly total: number;
  readonly size: number;
  /** From 0. */
  readonly page: number;
  onPage(page: number): void;
}

export function Pager({ noun, total, size, page, onPage }: PagerProps): JSX.Element | null {
  const pages = Math.ceil(total / size);
  if (pages <= 1) return null;
  const spanOf = (at: number): string => `${number(at * size + 1)}–${number(Math.min(total, (at + 1) * size))}`;
  // A disabled button would drop the focus.
  const step = (label: string, to: number): JSX.Element => {
    const exists = to >= 0 && to < pages;
    return (
      <button type="button" aria-disabled={!exists} onClick={() => exists && onPage(to)}>
        {label}
      </button>
    );
  };
  return (
    <nav class="pager" aria-label={`Pages of ${noun}`}>
      <select
        aria-label={`Shown ${noun}`}
        value={page}
        onChange={({ currentTarget }) => onPage(Number(currentTarget.value))}
      >
        {Array.from({ length: pages }, (_, at) => (
          <option value={at}>{spanOf(at)}</option>
        ))}
      </select>
      <span class="muted">of {number(total)}</span>
      <div class="actions">
        {step("Previous", page - 1)}
        {step("Next", page + 1)}
      </div>
    </nav>
  );
}

export function shortId(runId: string): string {
  return runId.startsWith("run_") ? runId.slice(0, 12) : runId;
}
