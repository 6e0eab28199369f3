// Keeps what was typed. The open draft is stored at each edit, so putting another in its place only takes a new id.
import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { contentOf, draft, type Draft } from "./draft.ts";
import { holdsTypedText } from "./example.ts";
import { readDraft, readDrafts, removeDraft, writeDraft, writeTab, type Origin, type StoredDraft } from "./storage.ts";

export const origin = signal<Origin>("own");
/** The draft that the page offers to bring back. */
export const offered = signal<StoredDraft | undefined>();

const openId = signal(newId());
const stored = signal(readDrafts());
/** What the browser would not store, by id. It lasts as long as the page. */
const unstored = signal<ReadonlyMap<string, StoredDraft>>(new Map());

export const hasUnstoredWork = computed(() => unstored.value.size > 0);

/** Every draft but the open one, each once, the latest first. */
export const otherDrafts = computed((): StoredDraft[] => {
  const seen = new Set([contentOf(draft.value)]);
  return allDrafts()
    .toSorted((a, b) => b.savedAt - a.savedAt)
    .filter((each) => {
      const content = contentOf(each.draft);
      return each.id !== openId.value && !seen.has(content) && seen.add(content);
    });
});

export function startKeeping(): void {
  effect(() => {
    const open = openDraft();
    untracked(() => keepOpen(open));
  });
  addEventListener("storage", () => {
    // Another tab has taken this draft over or deleted it, and this one still shows it.
    if (!readDraft(openId.value)) keepOpen(openDraft());
    stored.value = readDrafts();
  });
  // A page that was frozen has missed those events.
  addEventListener("pageshow", () => (stored.value = readDrafts()));
  addEventListener("pagehide", () => keepOpen(openDraft()));
}

/** Opens `next` under a new id. What was typed in the open draft stays stored, and is offered back. */
export function replaceDraft(next: Draft, from: Origin = "own"): void {
  const previous = openDraft();
  batch(() => {
    if (holdsTypedText(previous.draft) && contentOf(previous.draft) !== contentOf(next)) {
      keep(previous);
      offered.value = previous;
    }
    [openId.value, origin.value, draft.value] = [newId(), from, next];
    // The copies go only once the new one is safe.
    if (keepOpen(openDraft())) deleteDraft(next);
    else withdrawOffer(next);
    stored.value = readDrafts();
  });
}

/** Stores a draft without opening it. */
export function addDraft(given: Draft, from: Origin, savedAt: number = Date.now()): void {
  keep({ id: newId(), draft: given, origin: from, savedAt });
  stored.value = readDrafts();
}

/** Removes every copy but the open one. */
export function deleteDraft(given: Draft): void {
  const content = contentOf(given);
  stored.value = readDrafts();
  for (const each of allDrafts()) {
    if (each.id !== openId.value && contentOf(each.draft) === content) forget(each.id);
  }
  withdrawOffer(given);
  // There may be room now.
  for (const each of unstored.value.values()) keep(each);
  stored.value = readDrafts();
}

function withdrawOffer(given: Draft): void {
  if (offered.value && contentOf(offered.value.draft) === contentOf(given)) offered.value = undefined;
}

function allDrafts(): StoredDraft[] {
  return [...unstored.value.values(), ...stored.value.filter(({ id }) => !unstored.value.has(id))];
}

function openDraft(): StoredDraft {
  return { id: openId.value, draft: draft.value, origin: origin.value, savedAt: Date.now() };
}

function keepOpen(open: StoredDraft): boolean {
  writeTab(open);
  if (holdsTypedText(open.draft)) return keep(open);
  forget(open.id);
  return true;
}

function keep(entry: StoredDraft): boolean {
  const isStored = writeDraft(entry);
  noteUnstored(entry.id, isStored ? undefined : entry);
  return isStored;
}

function forget(id: string): void {
  removeDraft(id);
  noteUnstored(id, undefined);
}

function noteUnstored(id: string, entry: StoredDraft | undefined): void {
  const next = new Map(unstored.value);
  if (entry) unstored.value = next.set(id, entry);
  else if (next.delete(id)) unstored.value = next;
}

/** `randomUUID` is missing from a page that is not served securely. */
function newId(): string {
  return crypto.getRandomValues(new BigUint64Array(1))[0]!.toString(36);
}
