import { Card } from "#ui/card.tsx";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { openDraft } from "../state/arrival.ts";
import { argumentsText } from "../state/call.ts";
import { addDraft, deleteDraft, otherDrafts } from "../state/drafts.ts";
import { isExample } from "../state/example.ts";
import type { StoredDraft } from "../state/storage.ts";
import { tab } from "../state/tab.ts";

const MAX_PREVIEW_LENGTH = 200;

export function DraftsTab({ shown }: { shown: boolean }): JSX.Element | null {
  const [deleted, setDeleted] = useState<readonly StoredDraft[]>([]);
  if (!shown) return null;

  function remove(entry: StoredDraft): void {
    deleteDraft(entry.draft);
    setDeleted([entry, ...deleted]);
  }

  function undo(): void {
    const [last, ...rest] = deleted;
    if (last) addDraft(last.draft, last.origin, last.savedAt);
    setDeleted(rest);
  }

  const undoButton = deleted.length > 0 && (
    <div class="actions">
      <button type="button" onClick={undo}>
        Undo delete
      </button>
    </div>
  );
  return (
    <Card title="Drafts" aside={undoButton} class="drafts">
      <ul>
        {otherDrafts.value.map((entry) => (
          <Row key={entry.id} entry={entry} onDelete={() => remove(entry)} />
        ))}
      </ul>
      <p class="empty">
        What you type is kept in this browser. It is listed here when something else takes its place, or when it is from
        another tab.
      </p>
    </Card>
  );
}

function Row({ entry, onDelete }: { entry: StoredDraft; onDelete(): void }): JSX.Element {
  const { id, draft, origin, savedAt } = entry;
  const request = draft.tool === "execute" ? draft.script : argumentsText(draft);
  const facts = [
    isExample(draft.source) ? "The example app" : "An edited app",
    draft.tool.replace(/^\//, ""),
    ...(origin === "link" ? ["from a link"] : []),
    new Date(savedAt).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" }),
  ];
  function open(): void {
    openDraft(entry);
    tab.value = "Call";
  }
  return (
    <li>
      <div id={`draft-${id}`}>
        <code>{request.slice(0, MAX_PREVIEW_LENGTH).trim() || "An empty request"}</code>
        <span class="muted">{facts.join(" · ")}</span>
      </div>
      <div class="actions">
        <button type="button" aria-describedby={`draft-${id}`} onClick={onDelete}>
          Delete
        </button>
        <button type="button" aria-describedby={`draft-${id}`} onClick={open}>
          Open
        </button>
      </div>
    </li>
  );
}
