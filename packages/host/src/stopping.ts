import { onStopSignal } from "#host/platform";
import type { Runtime } from "./runtime.js";

export interface StopOptions {
  /** Whether SIGTERM and SIGINT drain the server and then end the process. Default true. */
  handleSignals?: boolean;
  /** How long draining waits for the calls in flight before it cancels them. Default 20,000. */
  drainMs?: number;
}

export interface Stoppable {
  /** Stops serving, cancels the calls in flight and disposes the plugins and providers. */
  close(): Promise<void>;
  /** Takes no new work, gives the calls in flight `drainMs` to finish, and then closes. */
  drain(): Promise<void>;
}

const DEFAULT_DRAIN_MS = 20_000;

/** The two ways to stop a server. Each does its work once. */
export function stopping(
  { requests, scope: { logger } }: Runtime,
  { handleSignals = true, drainMs = DEFAULT_DRAIN_MS }: StopOptions,
  transport: { refuseNewWork?(): void; close(): Promise<void> },
): Stoppable {
  let closing: Promise<void> | undefined;
  let draining: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= transport.close().finally(releaseSignals));
  const finishWork = async (): Promise<void> => {
    transport.refuseNewWork?.();
    logger.info("Draining", { drainMs });
    if (!(await requests.drain(drainMs))) logger.warn("Calls that outlasted drainMs were cancelled", { drainMs });
    // The SDK sends an answer a few promise turns after its handler has returned.
    await new Promise((resolve) => setTimeout(resolve));
    await close();
  };
  const drain = (): Promise<void> => (draining ??= closing ?? finishWork());
  const releaseSignals = handleSignals ? onStopSignal(drain) : undefined;
  return { close, drain };
}
