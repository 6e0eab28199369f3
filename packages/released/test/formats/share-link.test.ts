import { expect, test, vi } from "vitest";
import { parseDraft } from "../../../../playground/src/state/draft.ts";
import { fromFragment, isShareFragment } from "../../../../playground/src/state/fragment.ts";
import { RELEASES, read } from "../releases.js";
import { DRAFT } from "./share-link.js";

// The playground's own packages are not installed here, and reading a link uses none.
vi.mock("@preact/signals", () => ({ signal: (value) => ({ value }) }));

test.each(RELEASES)("a share link that %s made opens whole", async (release) => {
  const fragment = read(release, "share-link.txt").trimEnd();
  expect(isShareFragment(fragment)).toBe(true);
  expect(await fromFragment(fragment, parseDraft)).toMatchObject(DRAFT);
});
