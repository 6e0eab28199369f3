import { expect, onTestFinished, test } from "vitest";
import { homeForTest, mock } from "../../gateway/test/harness.js";
import { startRedis } from "../../host/test/redis-server.js";
import { codecall, overStdio } from "./command.js";

const QUERY = "user profile issue";

async function connect(place) {
  const client = await overStdio(place);
  onTestFinished(() => client.close());
  const call = (name, input) => client.callTool({ name: `codecall_${name}`, arguments: input });
  const search = async () =>
    (await call("search", { queries: [QUERY] })).structuredContent.tools.map(({ name }) => name);
  return { client, call, search };
}

test.each(["SQLite", "Redis"])("a gateway keeps what it learns in %s, until forget-searches", async (store) => {
  const place = homeForTest();
  const redis = store === "Redis" ? { url: (await startRedis()).url } : undefined;
  place.configure({ mcpServers: { s: mock() }, redis, codecall: { embedding: { learn: true } } });
  const first = await connect(place);
  const before = await first.search();
  expect(before.indexOf("s.close_issue")).toBeGreaterThan(0);
  await first.call("execute", { script: "return s.close_issue({ id: 1 })" });
  await first.client.close();

  const second = await connect(place);
  expect((await second.search())[0]).toBe("s.close_issue");
  expect(await codecall(place, ["forget-searches"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("has forgotten"),
  });
  expect(await second.search()).toEqual(before);
});

test("forget-searches says that it cannot reach a gateway's memory", async () => {
  const place = homeForTest();
  place.configure({ mcpServers: { s: mock() }, codecall: { runs: false } });
  const { code, stderr } = await codecall(place, ["forget-searches"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("in memory. Restart it")]);
});
