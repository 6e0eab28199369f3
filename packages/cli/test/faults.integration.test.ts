import { expect, test } from "vitest";
import { runFaults } from "../../../bench/faults/driver.mjs";

// `npm run bench:faults` plays as many rounds as you like, and prints the counts.
test.each(["sqlite", "redis"])(
  "with runs in %s, no fault makes a write happen twice or go unrecorded",
  { timeout: 180_000 },
  async (store) => {
    const { failures, tooRare } = await runFaults({ rounds: 30, lanes: 4, store, seed: 1 });
    expect(failures.join("\n\n")).toBe("");
    expect(tooRare).toEqual([]);
  },
);
