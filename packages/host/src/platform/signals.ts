import { constants } from "node:os";
import { exitIfStderrIsStuck } from "./stderr.js";

const SIGNALS = ["SIGTERM", "SIGINT"] as const;
/** Time for `beforeExit` listeners, such as one that flushes telemetry. */
const EXIT_GRACE_MS = 3000;

/** One listener serves every server of the process, so that none exits under another. */
const drains = new Set<() => Promise<void>>();
let stopping = false;

/** Calls `drain` on SIGTERM or SIGINT. Returns the function that gives the signals back. */
export function onStopSignal(drain: () => Promise<void>): () => void {
  // First in line, so that it still sees the app's `once` listeners.
  if (drains.size === 0) for (const signal of SIGNALS) process.prependListener(signal, stop);
  drains.add(drain);
  return () => {
    if (drains.delete(drain) && drains.size === 0) for (const signal of SIGNALS) process.off(signal, stop);
  };
}

/** Once the last server has closed, an unread log does not keep the process alive. */
export function exitIfStuck(): void {
  exitIfStderrIsStuck(() => drains.size === 0);
}

function stop(signal: NodeJS.Signals): void {
  // An app that listens too decides for itself when to exit.
  const mayExit = process.listenerCount(signal) === 1;
  if (stopping) {
    // A second Ctrl-C. A second SIGTERM is usually a wrapper such as npm passing on the first.
    if (mayExit && signal === "SIGINT") process.exit(128 + constants.signals.SIGINT);
    return;
  }
  stopping = true;
  void Promise.allSettled([...drains].map((drain) => drain())).then(() => {
    stopping = false;
    if (mayExit) setTimeout(() => process.exit(), EXIT_GRACE_MS).unref();
  });
}
