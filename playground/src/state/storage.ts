// What the playground keeps in the browser. A key names its format's version, and a later version's keys are left alone.
//
//   localStorage    codecall-playground.v2.draft.<id>   { draft, origin, savedAt }   one for each draft
//   sessionStorage  codecall-playground.v2.tab          { draft, origin }            what this tab shows
//   sessionStorage  codecall-playground.v1              { fragment, draft, setAside }, as 0.1.0 wrote it
//
// No key holds a list, and an id is written only by the page that made it up, so tabs cannot overwrite each other.
// An app runs in a Worker, which can read neither storage.
import { parseDraft, type Draft } from "./draft.ts";

const DRAFT_PREFIX = "codecall-playground.v2.draft.";
const TAB_KEY = "codecall-playground.v2.tab";
const V1_KEY = "codecall-playground.v1";

/** An app that came by a link is someone else's code. */
export type Origin = "link" | "own";

export interface OpenDraft {
  readonly draft: Draft;
  readonly origin: Origin;
}

export interface StoredDraft extends OpenDraft {
  readonly id: string;
  /** Milliseconds since 1970. */
  readonly savedAt: number;
}

type Area = "localStorage" | "sessionStorage";
type Fields = Record<string, unknown>;

export function readDrafts(): StoredDraft[] {
  const keys = attempt(() => Object.keys(localStorage)) ?? [];
  return keys.flatMap((key) => (key.startsWith(DRAFT_PREFIX) && readDraft(key.slice(DRAFT_PREFIX.length))) || []);
}

export function readDraft(id: string): StoredDraft | undefined {
  return read("localStorage", DRAFT_PREFIX + id, (fields) => ({
    ...parseOpen(fields),
    id,
    savedAt: Number(fields.savedAt) || 0,
  }));
}

/** Gives whether the browser took it. */
export function writeDraft({ id, ...fields }: StoredDraft): boolean {
  return write("localStorage", DRAFT_PREFIX + id, fields);
}

export function removeDraft(id: string): void {
  attempt(() => localStorage.removeItem(DRAFT_PREFIX + id));
}

export function readTab(): OpenDraft | undefined {
  return read("sessionStorage", TAB_KEY, parseOpen);
}

export function writeTab({ draft, origin }: OpenDraft): void {
  if (write("sessionStorage", TAB_KEY, { draft, origin })) return;
  // A reload must not show an older state as the latest.
  attempt(() => sessionStorage.removeItem(TAB_KEY));
}

export function readVersion1(): { fragment: unknown; draft: Draft; setAside: Draft[] } | undefined {
  return read("sessionStorage", V1_KEY, ({ fragment, draft, setAside }) => ({
    fragment,
    draft: parseDraft(draft),
    setAside: Array.isArray(setAside) ? setAside.map(parseDraft) : [],
  }));
}

export function removeVersion1(): void {
  attempt(() => sessionStorage.removeItem(V1_KEY));
}

function parseOpen({ draft, origin }: Fields): OpenDraft {
  return { draft: parseDraft(draft), origin: origin === "own" ? "own" : "link" };
}

function read<Value>(area: Area, key: string, parse: (fields: Fields) => Value): Value | undefined {
  return attempt(() => parse(JSON.parse(window[area].getItem(key) ?? "") as Fields));
}

function write(area: Area, key: string, value: object): boolean {
  const written = attempt(() => {
    window[area].setItem(key, JSON.stringify(value));
    return true;
  });
  return written ?? false;
}

function attempt<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch {
    return undefined; // Storage may be forbidden or full, and a value missing or damaged. Each caller allows for that.
  }
}
