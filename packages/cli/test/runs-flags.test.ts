import { expect, onTestFinished, test, vi } from "vitest";
import { statuses, time } from "../../../dist/cli/src/runs-flags.js";
import { fitToWidth } from "../../../dist/cli/src/terminal-text.js";

test.each([
  ["start", "45s", "2026-03-14T11:59:15.000Z"],
  ["start", "30m", "2026-03-14T11:30:00.000Z"],
  ["end", "2h", "2026-03-14T10:00:00.000Z"],
  ["start", "7d", "2026-03-07T12:00:00.000Z"],
  ["start", "1w", "2026-03-07T12:00:00.000Z"],
  ["start", "2024-02-29", "2024-02-29T00:00:00.000Z"],
  ["end", "2024-02-29", "2024-02-29T23:59:59.999Z"],
  ["end", "2026-03-01T09:30Z", "2026-03-01T09:30:00.000Z"],
  ["start", "2026-03-01T00:30:15.5+01:00", "2026-02-28T23:30:15.500Z"],
])("the %s of %s is %s", (edge, text, expected) => {
  const now = vi.spyOn(Date, "now").mockReturnValue(Date.parse("2026-03-14T12:00Z"));
  onTestFinished(() => now.mockRestore());
  expect(new Date(time(edge)(text)).toISOString()).toBe(expected);
});

test.each([
  "",
  "30",
  "2026",
  "1M",
  "-2h",
  "1.5h",
  "yesterday",
  "03/04/2026",
  "2026-02-30",
  "2026-13-01",
  "2026-03-14T09:30",
  "2026-03-14T25:00Z",
])("refuses the time %j, and says what is accepted", (text) =>
  expect(() => time("start")(text)).toThrow(/30m, 2h, 7d.*2026-03-14T09:30Z/),
);

test("statuses add up over commas and repeated flags", () => {
  expect(statuses("failed, paused", ["ok"])).toEqual(["ok", "failed", "paused"]);
});

test.each(["", "ok,error", "constructor"])("refuses the statuses %j, and names all", (text) => {
  expect(() => statuses(text)).toThrow("ok, failed, cancelled, paused, running, interrupted");
});

test("text that is wider than the terminal goes on behind a mark", () => {
  expect(fitToWidth("  | x           Outcome  ok\nnext", 16)).toBe("  | x           \n    > Outcome  o\n    > k\nnext");
  expect(fitToWidth("漢".repeat(9), 16)).toBe(`${"漢".repeat(8)}\n    > 漢`);
});
