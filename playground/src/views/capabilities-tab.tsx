import type { JSX } from "preact";
import { draft } from "../state/draft.ts";
import { capabilities, restartServer, server } from "../state/server.ts";
import { Listing } from "./listing.tsx";
import { Notice } from "./notice.tsx";
import { Savings } from "./savings.tsx";
import { ToolTable } from "./tool-table.tsx";

export function CapabilitiesTab({ shown }: { shown: boolean }): JSX.Element | null {
  const known = capabilities.value;
  if (!shown) return null;
  if (!known) {
    const starting = server.value.phase === "starting";
    return <p class="card empty">{starting ? "The server is starting." : "Start the server to see its tools."}</p>;
  }
  const state = server.value;
  return (
    <>
      {state.phase === "ready" && state.source !== draft.value.source && (
        <Notice tone="calm" text="These are the tools from before the app was edited.">
          <button type="button" onClick={restartServer}>
            Apply the edits
          </button>
        </Notice>
      )}
      <div class="capabilities-tab">
        <div class="stack">
          <Savings capabilities={known} />
          <Listing capabilities={known} />
        </div>
        <ToolTable tools={known.tools} />
      </div>
    </>
  );
}
