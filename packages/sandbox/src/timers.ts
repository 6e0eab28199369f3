export type Timer = ReturnType<typeof setTimeout>;

/** A longer delay would make `setTimeout` fire at once. */
const MAX_DELAY_MS = 2 ** 31 - 1;

export function after(delayMs: number, action: () => void): Timer {
  return setTimeout(action, Math.min(delayMs, MAX_DELAY_MS));
}

/** A timer that does not keep Node alive. */
export function inBackground(delayMs: number, action: () => void): Timer {
  const timer = after(delayMs, action);
  if (typeof timer === "object") timer.unref();
  return timer;
}
