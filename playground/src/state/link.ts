// The page's address holds a share link only while the page shows what that link holds.
import { effect, signal } from "@preact/signals";
import { messageOf } from "../problem.ts";
import { contentOf, draft, parseDraft, type Draft } from "./draft.ts";
import { fromFragment, isShareFragment, toFragment } from "./fragment.ts";

export const linkProblem = signal<string | undefined>();

let stopWatching: (() => void) | undefined;

/** Puts the draft in the page's address, and returns that. */
export async function createLink(): Promise<string> {
  const shared = draft.value;
  history.replaceState(null, "", await toFragment(shared));
  const link = location.href;
  dropLinkAfter(shared);
  return link;
}

/** Hands the draft in the address to `open`. Gives whether there was one. */
export async function readLink(open: (shared: Draft) => void): Promise<boolean> {
  linkProblem.value = undefined;
  if (!isShareFragment(location.hash)) return false;
  stopWatching?.();
  try {
    const shared = await fromFragment(location.hash, parseDraft);
    open(shared);
    dropLinkAfter(shared);
    return true;
  } catch (error) {
    linkProblem.value = messageOf(error);
    dropLink();
    return false;
  }
}

export function dropLink(): void {
  if (isShareFragment(location.hash)) history.replaceState(null, "", location.pathname + location.search);
}

function dropLinkAfter(shared: Draft): void {
  const [content, fragment] = [contentOf(shared), location.hash];
  stopWatching?.();
  stopWatching = effect(() => {
    if (contentOf(draft.value) !== content && location.hash === fragment) dropLink();
  });
}
