import type { JSX } from "preact";
import { openDraft } from "../state/arrival.ts";
import { draft } from "../state/draft.ts";
import { hasUnstoredWork, offered, origin } from "../state/drafts.ts";
import { linkProblem } from "../state/link.ts";
import { restartServer, server } from "../state/server.ts";
import { showApp } from "../state/tab.ts";
import { AppErrorNotice } from "./app-error.tsx";
import { Notice } from "./notice.tsx";

const HELD = {
  link: "This app and request came from a link. Nothing has run. Read them, and start the server when you are ready.",
  own: "Your app and request are as you left them. Nothing has run yet.",
};

export function Notices(): JSX.Element {
  const offer = offered.value;
  return (
    <div class="notices">
      {linkProblem.value && (
        <Notice tone="bad" text={linkProblem.value}>
          <button type="button" onClick={() => (linkProblem.value = undefined)}>
            Dismiss
          </button>
        </Notice>
      )}
      <ServerNotice />
      {offer && (
        <Notice tone="calm" text="Your earlier work is kept under Drafts.">
          <button type="button" onClick={() => openDraft(offer)}>
            Bring it back
          </button>
          <button type="button" onClick={() => (offered.value = undefined)}>
            Not now
          </button>
        </Notice>
      )}
      {hasUnstoredWork.value && (
        <Notice
          tone="bad"
          text="The browser's storage is full or switched off, so leaving this page would lose work. Delete a draft, or keep a link from Share."
        />
      )}
    </div>
  );
}

function ServerNotice(): JSX.Element | null {
  const state = server.value;
  if (state.phase === "held") {
    return (
      <Notice tone="calm" text={HELD[origin.value]}>
        <button type="button" onClick={() => showApp()}>
          Show the app
        </button>
        <button type="button" class="primary" onClick={restartServer}>
          Start the server
        </button>
      </Notice>
    );
  }
  if (state.phase !== "failed") return null;
  if (state.source === draft.value.source) return <AppErrorNotice error={state.error} />;
  return (
    <Notice tone="calm" text="The app has been edited since the server stopped.">
      <button type="button" onClick={restartServer}>
        Try again
      </button>
    </Notice>
  );
}
