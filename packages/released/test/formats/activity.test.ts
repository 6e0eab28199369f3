import { expect, test } from "vitest";
import { RELEASES, read } from "../releases.js";
import { recordActivity } from "./activity.js";

const FIELDS = "version type time executionId caller tool server code script language input ok error durationMs";

/** Keeps format 1's fields, absent ones too. Of a time or an id it keeps the form, and which lines share the id. */
function comparable(text) {
  const records = text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  const ids = [...new Set(records.map(({ executionId }) => executionId))];
  return records.map((record) => ({
    ...Object.fromEntries(FIELDS.split(" ").map((field) => [field, record[field]])),
    time: record.time.replace(/\d/g, "0"),
    executionId: [typeof record.executionId, ids.indexOf(record.executionId)],
    durationMs: Number.isInteger(record.durationMs),
  }));
}

test.each(RELEASES)("the same requests add the same lines to the activity record of %s", async (release) => {
  const earlier = read(release, "activity.jsonl");
  const text = await recordActivity(earlier);
  expect(text.slice(0, earlier.length)).toBe(earlier);
  expect(comparable(text.slice(earlier.length))).toEqual(comparable(earlier));
});
