import { constants } from "node:os";

export const EXIT = { ok: 0, failed: 1, invalid: 2, paused: 3 } as const;

/**
 * Closes on the first signal, and exits at once on a second. Upstream servers run in process groups of their own, so
 * a signal to ours does not reach them: they end by `close`, or by the gateway's handler for `exit`.
 */
export function closeOnSignal(signals: readonly NodeJS.Signals[], close: () => Promise<unknown>): void {
  let closing = false;
  for (const signal of signals) {
    process.on(signal, () => {
      const exit = (): never => process.exit(128 + constants.signals[signal]);
      if (closing) exit();
      closing = true;
      close().then(exit, exit);
    });
  }
}

const STUCK_MS = 2000;

/** For a command that has printed its answer. Node would wait without end for a reader that takes nothing from stderr. */
export function exitIfStderrIsStuck(): void {
  let unread = process.stderr.writableLength;
  setInterval(() => {
    const { stderr, stdout } = process;
    if (unread > 0 && stderr.writableLength === unread && stdout.writableLength === 0) process.exit();
    unread = stderr.writableLength;
  }, STUCK_MS).unref();
}
