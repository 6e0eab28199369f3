// The key is kept in this origin's own storage, which no other port can read, and is sent only by this module.
import { signal } from "@preact/signals";
import type { Refusal } from "../src/contract.ts";

const STORED_KEY = "codecall-console-key";

export const key = signal(inStorage((storage) => storage.getItem(STORED_KEY)) ?? undefined);
/** Why there is no key, when that is more than never having had one. */
export const keyProblem = signal<string>();

export class ApiError extends Error {
  constructor(
    message: string,
    /** Zero when no answer came. */
    readonly status: number,
  ) {
    super(message);
  }
}

export function get<Answer>(path: string, signal?: AbortSignal): Promise<Answer> {
  return request(path, { signal });
}

export function post<Answer>(path: string, body: object = {}): Promise<Answer> {
  return request(path, { method: "POST", body: JSON.stringify(body) });
}

/** Takes a key or a ticket out of the address. */
export async function takeCredential(): Promise<void> {
  const [, kind, value] = /^#(key|ticket)=([\w-]+)$/.exec(location.hash) ?? [];
  if (!value) return;
  history.replaceState(null, "", location.pathname);
  try {
    const given = kind === "key" ? value : (await post<{ key: string }>("key", { ticket: value })).key;
    // Any site can open this page with a key of its choosing, which must not replace the right one.
    if (key.value) await request("places", {}, given);
    inStorage((storage) => storage.setItem(STORED_KEY, given));
    key.value = given;
  } catch (error) {
    keyProblem.value = `${(error as ApiError).message}.`;
  }
}

async function request<Answer>(path: string, init: RequestInit, sent = key.value): Promise<Answer> {
  const headers = { authorization: `Bearer ${sent}`, "content-type": "application/json" };
  const response = await fetch(`api/${path}`, { ...init, headers, credentials: "omit" }).catch(() => undefined);
  const body: unknown = await response?.json().catch(() => undefined);
  if (!response || body === undefined) throw new ApiError("The console does not answer. Is it still running?", 0);
  // The server is of the same build, and contract.ts has its answers.
  if (response.ok) return body as Answer;
  if (response.status === 401 && path !== "key" && sent === key.value) {
    keyProblem.value = "This browser's key is not that of the console that runs now.";
    key.value = undefined;
  }
  throw new ApiError((body as Refusal).error, response.status);
}

function inStorage<Value>(use: (storage: Storage) => Value): Value | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined; // The browser forbids storage, so the key lasts as long as this page.
  }
}
