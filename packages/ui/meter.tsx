import type { JSX } from "preact";

interface Props {
  readonly label: string;
  readonly note?: string;
  readonly figure: string;
  /** From 0 to 1. */
  readonly share: number;
  readonly kind: "plain" | "accent" | "bad";
  /** Makes the label a link. */
  readonly href?: string;
}

export function Meter({ label, note, figure, share, kind, href }: Props): JSX.Element {
  return (
    <div class="meter">
      <span>
        {href ? <a href={href}>{label}</a> : label} <span class="muted">{note}</span>
      </span>
      <output aria-label={label}>{figure}</output>
      <div class="track">
        <div class={kind} style={{ width: `${100 * share}%` }} />
      </div>
    </div>
  );
}
