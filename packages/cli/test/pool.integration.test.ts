import { expect, onTestFinished, test } from "vitest";
import { eventually, homeForTest, mock } from "../../gateway/test/harness.js";
import { serving } from "./command.js";

test("those who share the API key have the whole pool", async () => {
  const place = homeForTest();
  place.configure({ enable_code_execution: true, code_execution_pool_size: 2, mcpServers: { a: mock() } });
  const { origin, stop } = await serving(place, [], { CODECALL_API_KEY: "key" });
  onTestFinished(async () => void (await stop()));
  const controller = new AbortController();
  const body = JSON.stringify({ code: "call_tool('a', 'hang', {})" });
  const request = { method: "POST", headers: { "x-api-key": "key" }, body, signal: controller.signal };
  const running = Promise.allSettled([1, 2].map(() => fetch(`${origin}/api/v1/code/exec`, request)));
  await eventually(() => expect(place.seen("called")).toEqual(["hang", "hang"])).finally(() => controller.abort());
  await running;
});
