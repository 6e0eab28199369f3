/** A longer delay would overflow, and fire at once. */
export const MAX_DELAY_MS = 2 ** 31 - 1;

/** Resolves when `event` settles, the time is up or the signal aborts, whichever is first. Leaves no timer behind. */
export function within(ms: number, event?: Promise<unknown>, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", done);
      resolve();
    };
    const timer = setTimeout(done, Math.min(ms, MAX_DELAY_MS));
    signal?.addEventListener("abort", done);
    if (signal?.aborted) done();
    event?.then(done, done);
  });
}
