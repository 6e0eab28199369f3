import { cpSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { homeForTest } from "../../../gateway/test/harness.js";
import { RELEASES, pathOf } from "../releases.js";
import { searchWith } from "./vectors.js";

const found = ["refundInvoice", "close_ticket", "get-forecast"];

test.each(RELEASES)("the vectors that %s cached find each tool, and no tool is embedded again", async (release) => {
  const { home } = homeForTest();
  cpSync(pathOf(release, "vectors"), home, { recursive: true });
  const files = readdirSync(home, { recursive: true });
  expect(await searchWith(home)).toEqual({ found, embeddedTools: [] });
  expect(readdirSync(home, { recursive: true })).toEqual(files);
});

test("without a cache, each tool is embedded", async () => {
  expect((await searchWith(homeForTest().home)).embeddedTools).toHaveLength(3);
});
