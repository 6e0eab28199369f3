import { useEffect, useState } from "preact/hooks";
import { get, type ApiError } from "./api.ts";

export interface Loaded<Answer> {
  /** The latest answer, which is for an earlier path while `loading`. */
  readonly data?: Answer;
  readonly error?: ApiError;
  readonly loading: boolean;
}

/** Asks the server whenever the path changes, and again after `repeatMs` if that gives a time. */
export function useAnswer<Answer>(
  path: string | undefined,
  repeatMs?: (data: Answer | undefined) => number | undefined,
): Loaded<Answer> {
  const [state, setState] = useState<{ path?: string; data?: Answer; error?: ApiError }>({});
  useEffect(() => {
    if (path === undefined) return setState({});
    const stopped = new AbortController();
    let timer: number | undefined;
    const load = async (): Promise<void> => {
      const got: typeof state = await get<Answer>(path, stopped.signal).then(
        (data) => ({ data }),
        (error: ApiError) => ({ error }),
      );
      if (stopped.signal.aborted) return;
      setState((before) => ({ path, data: before.path === path ? before.data : undefined, ...got }));
      const waitMs = repeatMs?.(got.data);
      if (waitMs !== undefined) timer = window.setTimeout(load, waitMs);
    };
    void load();
    return () => {
      stopped.abort();
      clearTimeout(timer);
    };
  }, [path]);
  return { data: state.data, error: state.error, loading: state.path !== path };
}
