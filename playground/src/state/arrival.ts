// Decides what the page opens with: a share link, what the tab showed before, or the first scenario.
// Only the example ever starts without being asked.
import { FIRST_SCENARIO } from "../example/scenarios.ts";
import { contentOf, draft } from "./draft.ts";
import { addDraft, hasUnstoredWork, offered, origin, otherDrafts, replaceDraft, startKeeping } from "./drafts.ts";
import { draftOf, isExample } from "./example.ts";
import { isShareFragment } from "./fragment.ts";
import { dropLink, readLink } from "./link.ts";
import { playScenario } from "./scenario.ts";
import { holdServer, restartServer } from "./server.ts";
import { readTab, readVersion1, removeVersion1, type OpenDraft } from "./storage.ts";

export async function arrive(): Promise<void> {
  const tab = readTab();
  const earlier = migrate(tab === undefined);
  const last = tab ?? earlier;
  if (last) replaceDraft(last.draft, last.origin);
  startKeeping();
  addEventListener("hashchange", () => void openLink());
  if (await openLink()) return;
  const isNew = !last || contentOf(last.draft) === contentOf(draftOf(FIRST_SCENARIO));
  if (isNew) void playScenario(FIRST_SCENARIO);
  else startIfSafe(last);
  if (!tab) offered.value = otherDrafts.value[0];
}

export function openDraft(given: OpenDraft): void {
  replaceDraft(given.draft, given.origin);
  startIfSafe(given);
}

function startIfSafe(given: OpenDraft): void {
  if (given.origin === "own" && isExample(given.draft.source)) restartServer();
  else holdServer();
}

function openLink(): Promise<boolean> {
  return readLink((shared) => {
    // So it is when the link's author reloads.
    const isOpen = contentOf(shared) === contentOf(draft.value);
    openDraft({ draft: shared, origin: isOpen ? origin.value : "link" });
  });
}

/** Stores what 0.1.0 left in this tab as drafts, and gives the one that it showed. */
function migrate(isFirstVisit: boolean): OpenDraft | undefined {
  const saved = readVersion1();
  if (!saved) return undefined;
  // That version left a link in the address however much was edited afterwards.
  const from = isShareFragment(String(saved.fragment)) ? "link" : "own";
  if (isFirstVisit && saved.fragment === location.hash) dropLink();
  const drafts = [...saved.setAside, saved.draft];
  for (const [index, each] of drafts.entries()) addDraft(each, from, Date.now() - drafts.length + index);
  if (!hasUnstoredWork.value) removeVersion1();
  return { draft: saved.draft, origin: from };
}
