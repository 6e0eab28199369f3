import { expect, test } from "vitest";
import { readRecording, recordingPath } from "../../../bench/jobs/recording.mjs";
import { replay } from "../../../bench/jobs/replay.mjs";

// .ci/jobs/install installs the servers. `npm run bench:jobs` replays every job, in both modes.
const options = { timeout: 180_000 };

function recorded(job: string) {
  const recording = readRecording("codecall", job);
  if (!recording)
    throw new Error(`${recordingPath("codecall", job)} is missing. bench/jobs/README.md says how to record it.`);
  return recording;
}

test.each(["hide-spam", "close-tickets", "meeting-hours", "mail-attachment"])(
  "the model-written calls for %s still do the job",
  options,
  async (job) => {
    expect(await replay(recorded(job), { fewServers: true })).toMatchObject({ mismatches: [], right: true });
  },
);

test("a recorded answer does not pass without the calls that led to it", options, async () => {
  const { mismatches, right } = await replay({ ...recorded("hide-spam"), turns: [] }, { fewServers: true });
  expect(right).toBe(false);
  expect(mismatches.join("\n")).toContain('"wrongEffects":["posts","one log row for each"]');
  expect(mismatches.join("\n")).toContain("No result holds");
});
