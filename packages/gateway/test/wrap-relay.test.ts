import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { McpServer as V1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { McpServer, Server, acceptedContent, inputRequired } from "@modelcontextprotocol/server";
import { withCodeCall } from "codecall/gateway";
import { afterAll, describe, expect, test } from "vitest";
import { eventually } from "./harness.js";

const text = (value): any => ({ content: [{ type: "text", text: value }] });
const form = (message): any => ({
  message,
  requestedSchema: { type: "object", properties: { word: { type: "string" } } },
});
const info = { name: "shop", version: "1" };

function wrap(inner, options = {}) {
  const wrapped = withCodeCall(inner, { logging: { level: "off" }, ...options });
  afterAll(() => wrapped.close());
  return async ({ word = "", mode = "legacy" as any } = {}) => {
    const client = new Client(info, { capabilities: word ? { elicitation: {} } : {}, versionNegotiation: { mode } });
    const heard: unknown[] = [];
    if (word) {
      client.setRequestHandler("elicitation/create", ({ params }) => {
        heard.push(params.message.split("\n")[0]);
        return { action: "accept", content: { word, decision: "allow" } };
      });
    }
    client.setNotificationHandler("notifications/message", ({ params }) => void heard.push(params.data));
    client.setNotificationHandler("notifications/resources/updated", ({ params }) => void heard.push(params.uri));
    const [near, far] = InMemoryTransport.createLinkedPair();
    await wrapped.connect(far);
    await client.connect(near);
    const call = async (name, args) => ((await client.callTool({ name, arguments: args })) as any).content[0].text;
    return { client, heard, call, invoke: (tool) => call("codecall_invoke", { tool, input: {} }) };
  };
}

describe("a wrapped v1 server", () => {
  const inner = new V1(info, { capabilities: { logging: {} } });
  const annotations = { readOnlyHint: true };
  let starts = 0;
  const order = async () => {
    starts++;
    const size = await inner.server.elicitInput(form("Size?"));
    const colour = await inner.server.elicitInput(form("Colour?"));
    return text(`${size.content.word} ${colour.content.word}`);
  };
  inner.registerTool("quote", { annotations }, order);
  inner.registerTool("order", {}, order);
  inner.registerTool("chat", { annotations }, async ({ sendNotification }) => {
    await sendNotification({ method: "notifications/message", params: { level: "info", data: "related" } });
    await inner.sendLoggingMessage({ level: "error", data: { plain: true } });
    setImmediate(() => inner.sendLoggingMessage({ level: "info", data: "afterwards" }));
    return text("done");
  });
  const logged: unknown[] = [];
  const keep = (_, fields) => fields?.severity && logged.push(fields.data);
  const connect = wrap(inner, {
    approvals: { require: "writes" },
    logging: { logger: { debug: keep, info: keep, warn: keep, error: keep } },
  });

  test("asks each caller's own user, in either era, and starts once for each", async () => {
    const callers = [await connect({ word: "a" }), await connect({ word: "b", mode: "auto" })];
    starts = 0;
    expect(await Promise.all(callers.map(({ invoke }) => invoke("quote")))).toEqual(["a a", "b b"]);
    expect([starts, callers[1].client.getProtocolEra(), callers[1].heard]).toEqual([2, "modern", ["Size?", "Colour?"]]);
  });

  test("asks after the call's approval, which is given once", async () => {
    const { invoke, heard } = await connect({ word: "a" });
    starts = 0;
    expect([await invoke("order"), starts, heard]).toEqual(["a a", 1, ["Allow this tool call?", "Size?", "Colour?"]]);
  });

  test("takes an answer once, and only from the caller who was asked", async () => {
    const [ada, eve] = [await connect({ word: "a", mode: "auto" }), await connect({ word: "e", mode: "auto" })];
    const send = ({ client }, rest = {}): Promise<any> =>
      client.callTool(
        { name: "codecall_invoke", arguments: { tool: "quote", input: {} }, ...rest },
        { allowInputRequired: true },
      );
    starts = 0;
    const { requestState } = await send(ada);
    const answer = { requestState, inputResponses: { question: { action: "accept", content: { word: "a" } } } };
    expect((await send(eve, answer))._meta.code).toBe("QUESTION_NOT_FOUND");
    expect((await send(ada, answer)).inputRequests.question.params.message).toBe("Colour?");
    expect([(await send(ada, answer))._meta.code, starts]).toEqual(["QUESTION_NOT_FOUND", 1]);
  });

  test("is told why when nobody can be asked", async () => {
    expect(await (await connect()).invoke("quote")).toContain("cannot ask its user");
    const { call } = await connect({ word: "a" });
    expect(await call("codecall_execute", { script: "return callTool('quote')" })).toContain(
      "Invoke this tool by itself",
    );
  });

  test("logs to the caller alone, and to the operator outside a request", async () => {
    const [caller, other] = [await connect(), await connect()];
    await caller.invoke("chat");
    await eventually(() => expect(logged).toEqual(["afterwards"]));
    expect([caller.heard, other.heard]).toEqual([["related", { plain: true }], []]);
  });
});

describe("a wrapped v2 server", () => {
  const inner = new McpServer(info);
  inner.registerTool("quote", {}, ({ mcpReq }) => {
    const size = acceptedContent<any>(mcpReq.inputResponses, "size");
    return size ? text(size.word) : inputRequired({ inputRequests: { size: inputRequired.elicit(form("Size?")) } });
  });
  const connect = wrap(inner);

  test("asks by inputRequired", async () => {
    expect(await (await connect({ word: "large" })).invoke("quote")).toBe("large");
  });
});

describe("a wrapped server's content", () => {
  const inner = new Server(info, { capabilities: { completions: {}, prompts: {}, resources: { subscribe: true } } });
  const subscribed = new Set();
  inner.setRequestHandler("completion/complete", ({ params }) => ({
    completion: { values: [`${params.argument.value}da`] },
  }));
  inner.setRequestHandler("resources/subscribe", ({ params }) => (subscribed.add(params.uri), {}));
  inner.setRequestHandler("resources/unsubscribe", ({ params }) => (subscribed.delete(params.uri), {}));
  const connect = wrap(inner);

  test("is completed", async () => {
    const { client } = await connect();
    const request = { ref: { type: "ref/prompt", name: "greet" }, argument: { name: "name", value: "A" } } as const;
    expect((await client.complete(request)).completion.values).toEqual(["Ada"]);
  });

  test("is watched for its subscribers alone, until the last has left", async () => {
    const [leaves, stays, other] = [await connect(), await connect(), await connect()];
    const uri = "shop://stock";
    for (const { client } of [leaves, stays]) await client.subscribeResource({ uri });
    await leaves.client.unsubscribeResource({ uri });
    expect([...subscribed]).toEqual([uri]);
    await inner.sendResourceUpdated({ uri });
    await eventually(() => expect([leaves.heard, stays.heard, other.heard]).toEqual([[], [uri], []]));
    await stays.client.unsubscribeResource({ uri });
    expect([...subscribed]).toEqual([]);
  });

  test("is not kept watched for a client that has gone", async () => {
    const [gone, stays] = [await connect(), await connect()];
    const uri = "shop://prices";
    for (const { client } of [gone, stays]) await client.subscribeResource({ uri });
    await gone.client.close();
    await stays.client.unsubscribeResource({ uri });
    expect(subscribed.has(uri)).toBe(false);
  });
});
