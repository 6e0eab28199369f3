/** Resolves when `event` settles, the time is up or the signal aborts, whichever is first. Leaves no timer behind. */
export function within(ms: number, event?: Promise<unknown>, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", done);
      resolve();
    };
    const timer = setTimeout(done, ms);
    signal?.addEventListener("abort", done);
    if (signal?.aborted) done();
    event?.then(done, done);
  });
}
