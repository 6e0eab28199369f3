// Decides what the page opens with: the tab's unsaved work, a share link, or the first scenario.
// Only the example ever starts without being asked.
import { effect, signal } from "@preact/signals";
import { FIRST_SCENARIO } from "../example/scenarios.ts";
import { messageOf } from "../problem.ts";
import { call } from "./call.ts";
import { draft, parseDraft, type Draft } from "./draft.ts";
import { fromFragment, isShareFragment, toFragment } from "./fragment.ts";
import { isExample, playScenario, scenario, setAside, worthKeeping } from "./scenario.ts";
import { holdServer } from "./server.ts";

const STORAGE_KEY = "codecall-playground.v1";

/** Why the server is held. */
export const heldFor = signal<"link" | "edits">("edits");
export const linkProblem = signal<string | undefined>();

export async function arrive(): Promise<void> {
  const saved = readSaved();
  if (saved) {
    setAside.value = saved.setAside;
    hold(saved.draft, isShareFragment(location.hash) ? "link" : "edits");
  }
  if (saved?.fragment !== location.hash && !(await openLink())) void playScenario(FIRST_SCENARIO);
  addEventListener("hashchange", () => void openLink());
  effect(save);
}

/** Puts the draft in the page's address, and returns that. */
export async function createLink(): Promise<string> {
  history.replaceState(null, "", await toFragment(draft.value));
  save();
  return location.href;
}

export function bringBack(): void {
  const own = setAside.value.at(-1);
  setAside.value = [...worthKeeping(), ...setAside.value.slice(0, -1)];
  if (own) hold(own, "edits");
}

async function openLink(): Promise<boolean> {
  linkProblem.value = undefined;
  if (!isShareFragment(location.hash)) return false;
  try {
    const shared = await fromFragment(location.hash, parseDraft);
    setAside.value = [...setAside.value, ...worthKeeping()];
    hold(shared, "link");
    return true;
  } catch (error) {
    linkProblem.value = messageOf(error);
    return false;
  }
}

function hold(given: Draft, reason: "link" | "edits"): void {
  holdServer();
  heldFor.value = reason;
  call.value = { phase: "idle" };
  scenario.value = undefined;
  draft.value = given;
}

function save(): void {
  const { source, script, tool } = draft.value;
  const untouched =
    setAside.value.length === 0 && tool === "execute" && script === scenario.value?.script && isExample(source);
  const saved = { fragment: location.hash, draft: draft.value, setAside: setAside.value };
  try {
    if (untouched) sessionStorage.removeItem(STORAGE_KEY);
    else sessionStorage.setItem(STORAGE_KEY, JSON.stringify(saved));
  } catch {
    // Storage may be full or forbidden. The work then lasts as long as the page.
  }
}

function readSaved(): { fragment: unknown; draft: Draft; setAside: Draft[] } | undefined {
  try {
    const saved = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "") as Record<string, unknown>;
    const aside = Array.isArray(saved.setAside) ? saved.setAside.map(parseDraft) : [];
    return { fragment: saved.fragment, draft: parseDraft(saved.draft), setAside: aside };
  } catch {
    return undefined; // Nothing readable was saved.
  }
}
