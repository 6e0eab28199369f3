import type { ComponentChildren, JSX } from "preact";

interface Props {
  readonly title: string;
  /** Shown beside the title. */
  readonly aside?: ComponentChildren;
  readonly class?: string;
  readonly children: ComponentChildren;
}

export function Card({ title, aside, children, class: extra = "" }: Props): JSX.Element {
  return (
    <section class={`card ${extra}`} aria-label={title}>
      <div class="card-head">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}
