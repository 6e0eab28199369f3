import { workerData } from "node:worker_threads";
import { messageOf } from "../protocol.js";
import { LAST_WORDS, die } from "./last-words.js";
import { SPENT, Slot, cpuMs, rssMb, type WatchdogData } from "./watchdog.js";

const INTERVAL_MS = 10;
const { shared, serverPid }: WatchdogData = workerData;

Atomics.store(shared, Slot.ready, 1);
Atomics.notify(shared, Slot.ready);

try {
  for (;;) {
    Atomics.wait(shared, Slot.busy, 0);
    Atomics.wait(shared, Slot.ready, 1, INTERVAL_MS);
    if (rssMb() > Atomics.load(shared, Slot.rssLimitMb)) die(LAST_WORDS.memory);
    const limit = Atomics.load(shared, Slot.cpuLimitMs);
    if (cpuMs() > limit && Atomics.compareExchange(shared, Slot.cpuLimitMs, limit, SPENT) === limit) {
      die(LAST_WORDS.timeout);
    }
    // A main thread that waits sees its pipe close, but one that computes would never notice.
    if (process.ppid !== serverPid) die();
  }
} catch (error) {
  // The main thread never reads its events, and must not go on unwatched.
  die(LAST_WORDS.failure + messageOf(error));
}
