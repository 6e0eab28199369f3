// Node's fetch gives up after five minutes of silence. That would cut a longer call short, and an idle event stream.
import type { Dispatcher } from "undici";
import { withMessageLimit } from "./message-limit.js";

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

/** Lets the request's own timeout come first, since its message names the limit. */
const SLACK_MS = 5000;

let undici: ReturnType<typeof loadUndici> | undefined;

/** A fetch that waits for an answer for as long as a request may take, and on an event stream without end. */
export function patientFetch(longestRequestMs: number): Fetch {
  const ms = longestRequestMs + SLACK_MS;
  return async (url, init) => {
    const { getGlobalDispatcher } = await (undici ??= loadUndici());
    // The app's dispatcher, and so its proxy, stays in charge. It need not have `compose`.
    const dispatcher: Pick<Dispatcher, "dispatch"> = {
      dispatch(options, handler) {
        const patient = { ...options, headersTimeout: ms, bodyTimeout: options.method === "GET" ? 0 : ms };
        return getGlobalDispatcher().dispatch(patient, handler);
      },
    };
    // Node's fetch, since the SDK tests for Node's `Response`. `dispatcher` is its addition to the standard's options.
    return withMessageLimit(await fetch(url, { ...init, dispatcher } as RequestInit));
  };
}

function loadUndici(): Promise<typeof import("undici")> {
  // Where no global dispatcher is set yet, the import sets one for the whole process. This has Node set its own first.
  void new Headers();
  return import("undici");
}
