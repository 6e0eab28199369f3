import { clip } from "#ui/text.ts";
import type { ComponentChildren, JSX } from "preact";
import { bringBack, heldFor, linkProblem } from "../state/arrival.ts";
import { setAside } from "../state/scenario.ts";
import { restartServer, server } from "../state/server.ts";

const HELD = {
  link: "This link holds someone's app and request. Nothing has run. Read them, and start the server when you are ready.",
  edits: "Your app and request are as you left them. Nothing has run yet.",
};

export function Notices({ onShowApp }: { onShowApp(): void }): JSX.Element {
  const state = server.value;
  const showApp = (
    <button type="button" onClick={onShowApp}>
      Show the app
    </button>
  );
  return (
    <div class="notices">
      {linkProblem.value && (
        <Notice tone="bad" text={linkProblem.value}>
          <button type="button" onClick={() => (linkProblem.value = undefined)}>
            Dismiss
          </button>
        </Notice>
      )}
      {state.phase === "held" && (
        <Notice tone="calm" text={HELD[heldFor.value]}>
          {showApp}
          <button type="button" class="primary" onClick={restartServer}>
            Start the server
          </button>
        </Notice>
      )}
      {state.phase === "failed" && (
        <Notice tone="bad" text={clip(state.message, 1500)}>
          {showApp}
        </Notice>
      )}
      {setAside.value.length > 0 && (
        <Notice tone="calm" text="An edited app has been set aside.">
          <button type="button" onClick={bringBack}>
            Bring it back
          </button>
        </Notice>
      )}
    </div>
  );
}

function Notice(props: { tone: "calm" | "bad"; text: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class={`notice ${props.tone}`} role={props.tone === "bad" ? "alert" : "note"}>
      <p>{props.text}</p>
      <div class="actions">{props.children}</div>
    </div>
  );
}
