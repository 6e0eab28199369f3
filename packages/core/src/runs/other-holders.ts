// A run that another process holds looks the same whether that process is at work, is about to let go, or has been
// killed. Only time tells them apart.
import { within } from "../data/wait.js";
import { askStore } from "../journal/claim.js";
import type { Logger } from "../model/logger.js";
import type { TrackingRunStore } from "../model/store.js";

const POLL_MS = 25;
/** A holder whose request has just been cancelled still renews its claim as it winds up. */
const SETTLE_MS = 250;
/** A claim that outlasts this without lapsing is on longer terms than ours, as those of earlier releases are. */
const MAX_WAIT_MS = 5000;

/** Resolves to true once the holder has shown that it is at work, and to false once nobody holds the run. */
export async function isAtWork(
  place: { readonly store: TrackingRunStore; readonly logger: Logger },
  key: string,
  signal: AbortSignal,
): Promise<boolean> {
  const since = performance.now();
  for (
    let baseline: string | undefined;
    !signal.aborted && performance.now() < since + MAX_WAIT_MS;
    await within(POLL_MS, undefined, signal)
  ) {
    const { renewal } = await askStore(place, () => place.store.holdOf(key));
    if (renewal === undefined) return false;
    if (baseline === undefined || performance.now() < since + SETTLE_MS) baseline = renewal;
    else if (renewal !== baseline) return true;
  }
  return true;
}
