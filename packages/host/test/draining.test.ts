import { once } from "node:events";
import { get } from "node:http";
import { acceptedContent, inputRequired } from "codecall/host";
import { describe, expect, test } from "vitest";
import { aborted, deferred, fn, http, httpClient } from "./support.js";

async function probe(server, path) {
  const response = await fetch(new URL(path, server.url));
  return [response.status, (await response.json()).status];
}

test("the probes need no token and no known Host", async () => {
  const server = await http({ auth: () => undefined });
  expect([await probe(server, "/healthz"), await probe(server, "/readyz")]).toEqual([
    [200, "ok"],
    [200, "ready"],
  ]);
  const [response] = await once(get(new URL("/readyz", server.url), { headers: { host: "pod-7" } }), "response");
  expect(response.resume().statusCode).toBe(200);
});

describe.each([false, true])("draining (modern: %s)", (modern) => {
  test("refuses new work, answers the call in flight, and does not wait for an open stream", async () => {
    const [started, finish] = [deferred(), deferred()];
    const server = await http({ tools: [fn("slow", () => (started.resolve(), finish.promise))] }, { drainMs: 600_000 });
    const client = await httpClient(server.url, { modern, listChanged: { tools: { onChanged() {} } } });
    const call = client.callTool({ name: "slow" });
    await started.promise;
    const drained = server.drain();
    expect([await probe(server, "/healthz"), await probe(server, "/readyz")]).toEqual([
      [200, "ok"],
      [503, "draining"],
    ]);
    await expect(client.callTool({ name: "slow" })).rejects.toThrow("Nothing was run; try again shortly");
    finish.resolve({ done: "x".repeat(2_000_000) });
    expect((await call).structuredContent.done).toHaveLength(2_000_000);
    await drained;
    await expect(probe(server, "/healthz")).rejects.toThrow("fetch failed");
  });

  test("cancels a call that outlasts drainMs, and still delivers its answer", async () => {
    const started = deferred();
    const stuck = fn("stuck", (_input, { signal }) => (started.resolve(), aborted(signal).then(() => "gave up")));
    const server = await http({ tools: [stuck] }, { drainMs: 10 });
    const call = (await httpClient(server.url, { modern })).callTool({ name: "stuck" });
    await started.promise;
    await server.drain();
    expect((await call).structuredContent).toEqual({ value: "gave up" });
  });
});

test("a draining server still takes a session's answer to its question", async () => {
  const question = inputRequired.elicit({ message: "Sure?", requestedSchema: { type: "object", properties: {} } });
  const ask = fn("ask", (_input, { inputResponses }) =>
    acceptedContent(inputResponses, "sure") ? "done" : inputRequired({ inputRequests: { sure: question } }),
  );
  const server = await http({ tools: [ask] });
  const client = await httpClient(server.url, { capabilities: { elicitation: {} } });
  client.setRequestHandler("elicitation/create", () => (void server.drain(), { action: "accept", content: {} }));
  expect((await client.callTool({ name: "ask" })).structuredContent).toEqual({ value: "done" });
});

test("serve holds the signals only while it serves, and not at all when told so", async () => {
  const listeners = () => ["SIGTERM", "SIGINT"].map((signal) => process.listenerCount(signal));
  const before = listeners();
  await http({}, { handleSignals: false });
  expect(listeners()).toEqual(before);
  const [first, second] = [await http({}), await http({})];
  await first.close();
  expect(listeners()).toEqual(before.map((count) => count + 1));
  await second.close();
  expect(listeners()).toEqual(before);
});
