import type { ComponentChildren, JSX } from "preact";

interface Props {
  readonly tone: "calm" | "warn" | "bad";
  readonly text: string;
  /** Its buttons. */
  readonly children?: ComponentChildren;
}

export function Notice({ tone, text, children }: Props): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "note"}>
      <p>{text}</p>
      <div class="actions">{children}</div>
    </div>
  );
}
