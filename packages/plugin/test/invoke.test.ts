import { PublicMcpError, inputRequired, z } from "codecall/host";
import { describe, expect, test } from "vitest";
import { onBothEngines, shared, signedIn, start } from "./harness.js";
import { META_TOOLS, ok, stub } from "./stubs.js";

const refusal = (text) => ({ content: [{ type: "text", text }], isError: true });
const notAvailable = (name) =>
  refusal(`Tool "${name}" is not available. Use codecall:search to discover available tools.`);

describe("codecall:invoke", () => {
  const blocks = {
    content: [
      { type: "text", text: "Two parts" },
      { type: "image", data: "AAAA", mimeType: "image/png" },
    ],
    structuredContent: { parts: 2 },
    _meta: { trace: "t-1" },
  };
  let counted = 0;
  const desk = shared({
    engine: "quickjs",
    tools: [
      stub("greet", { inputSchema: { word: z.string().default("Hi") } }, ({ word }, { authInfo }) => ({
        text: `${word} ${authInfo.user.sub}`,
      })),
      stub("blocks", {}, () => blocks),
      stub("count", {}, () => ++counted),
      stub("refuses", {}, (_, context) => context.fail(new PublicMcpError("Order 9 is locked.", "LOCKED"))),
      stub("reports", {}, () => refusal("Out of stock")),
      stub("asks", {}, () => inputRequired({ requestState: "1" })),
    ],
  });

  test("gives the tool's own result, for the caller, with its defaults applied", async () => {
    const { invoke } = await desk();
    expect(await invoke("greet", {}, signedIn("ann"))).toEqual({
      content: [{ type: "text", text: '{"text":"Hi ann"}' }],
      structuredContent: { text: "Hi ann" },
    });
    expect(await invoke("blocks")).toEqual(blocks);
  });

  test("calls the tool every time", async () => {
    const { invoke } = await desk();
    await invoke("count", {}, signedIn("ann"));
    expect((await invoke("count", {}, signedIn("ann"))).structuredContent).toEqual({ value: 2 });
  });

  test("gives the tool's own error", async () => {
    const { invoke } = await desk();
    expect(await invoke("refuses")).toMatchObject({ ...refusal("Order 9 is locked."), _meta: { code: "LOCKED" } });
    expect(await invoke("reports")).toEqual(refusal("Out of stock"));
    expect(await invoke("greet", { word: 1 })).toMatchObject({ isError: true, _meta: { code: "INVALID_INPUT" } });
    expect(await invoke("asks")).toMatchObject({ isError: true, _meta: { code: "INPUT_REQUIRED" } });
  });

  test("refuses an unknown tool", async () => {
    expect(await (await desk()).invoke("greeet")).toEqual(notAvailable("greeet"));
  });

  test.each([...META_TOOLS, "codecall_execute", " CodeCall:Search", "codecall:other"])("refuses %j", async (name) => {
    expect(await (await desk()).invoke(name)).toEqual(
      refusal(
        `Tool "${name}" cannot be invoked directly. CodeCall tools are internal and not accessible via codecall:invoke.`,
      ),
    );
  });

  test.each([{ tool: "greet" }, { input: {} }, { tool: "greet", input: [] }])("refuses the input %j", async (input) => {
    await expect((await desk()).call("invoke", input)).rejects.toMatchObject({ code: "INVALID_INPUT" });
  });
});

onBothEngines("directCalls", (engine) => {
  const tools = [
    stub("a", { tags: ["safe"] }),
    stub("b"),
    stub("c", { tags: ["safe"] }),
    stub("d", { tags: ["safe"], codecall: { enabledInCodeCall: false } }),
  ];

  test("narrows invoke to what passes both the list and the filter, and widens nothing", async () => {
    const directCalls = { enabled: true, allowedTools: ["a", "b", "d"], filter: ({ tags }) => tags?.includes("safe") };
    const { invoke, describe, execute } = await start({ engine, tools, directCalls });
    for (const name of ["a", "desk:a"]) expect((await invoke(name)).structuredContent).toEqual({ ran: "a" });
    for (const name of ["b", "c", "d"]) expect(await invoke(name)).toEqual(notAvailable(name));
    expect((await describe(["a", "b", "c", "d"])).notFound).toEqual(["d"]);
    expect(await execute("return [await callTool('b', {}), await callTool('c', {})];")).toEqual(
      ok([{ ran: "b" }, { ran: "c" }]),
    );
  });
});

test("directCalls.enabled: false refuses every tool, and invoke stays listed", async () => {
  const directCalls = { enabled: false, allowedTools: ["a"] };
  const { invoke, listed } = await start({ engine: "quickjs", tools: [stub("a")], directCalls });
  expect(await invoke("a")).toEqual(notAvailable("a"));
  expect(await listed()).toEqual(META_TOOLS);
});
