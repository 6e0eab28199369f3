import { expect, onTestFinished, test, vi } from "vitest";
import { tokensOf } from "../../../dist/sources/src/upstream/oauth/tokens.js";

test.each([
  [4, 2000],
  [3600, 3_540_000],
])("a token that lasts %i s is renewed after %i ms", (expires_in, renewAt) => {
  vi.useFakeTimers({ now: 0, toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  expect(tokensOf({ access_token: "a", token_type: "Bearer", expires_in }).renewAt).toBe(renewAt);
});
