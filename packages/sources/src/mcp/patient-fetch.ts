// Node's fetch gives up after five minutes of silence. That would cut a longer call short, and an idle event stream.
import type { FetchLike } from "@modelcontextprotocol/client";

interface Dispatcher {
  dispatch(options: { method: string }, handler: unknown): boolean;
}

/** Where Node's fetch finds its connections, also when they go through a proxy. */
const GLOBAL_DISPATCHER = Symbol.for(
  `undici.globalDispatcher.${Number.parseInt(process.versions.undici ?? "") >= 8 ? 2 : 1}`,
);
/** Lets the request's own timeout come first, since its message names the limit. */
const SLACK_MS = 5000;

/** A fetch that waits for an answer for as long as a request may take, and on an event stream without end. */
export function patientFetch(longestRequestMs: number): FetchLike {
  return (url, init) => {
    const usual: Dispatcher | undefined = Reflect.get(globalThis, GLOBAL_DISPATCHER);
    const ms = longestRequestMs + SLACK_MS;
    const dispatcher: Dispatcher | undefined = usual && {
      dispatch(options, handler) {
        const patient = { ...options, headersTimeout: ms, bodyTimeout: options.method === "GET" ? 0 : ms };
        return usual.dispatch(patient, handler);
      },
    };
    // `dispatcher` is Node's own addition to the standard's options.
    return fetch(url, { ...init, dispatcher } as RequestInit);
  };
}
