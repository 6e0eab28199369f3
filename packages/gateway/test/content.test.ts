import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { eventually, shared, start } from "./harness.js";

const offering = (name, fields = {}) => ({
  command: process.execPath,
  args: [join(import.meta.dirname, "offering-server.mjs"), name],
  ...fields,
});
const OWN_TOOLS = "link meta state add_note hold release roots roots_anyway order visit locked".split(" ");
const gateway = shared({
  startup_wait: "50s",
  enable_code_execution: true,
  mcpServers: {
    a: offering("a"),
    b: offering("b"),
    denied: offering("denied"),
    off: offering("off", { disabled: true }),
  },
  codecall: { approvals: { rules: [{ tools: OWN_TOOLS.map((tool) => `denied.${tool}`), action: "deny" }] } },
});
const read = async (uri) => (await (await gateway()).client.readResource({ uri })).contents[0] as any;
const linkOf = async (server, uri) => (await (await gateway()).invoke(`${server}.link`, { uri })).content[1].uri;

describe("a client", () => {
  test("reads a resource that it has not listed, from the server that has it", async () => {
    expect(await read("notes://b")).toEqual({ uri: "notes://b", text: "b has notes://b" });
    await expect(read("nothing://here")).rejects.toThrow("not found");
  });

  test("is listed each URI as it is, unless two servers have it", async () => {
    const { client } = await gateway();
    expect((await client.listResources()).resources.map(({ uri }) => uri)).toEqual([
      "codecall://a/notes://readme",
      "notes://a",
      "logo://a",
      "codecall://b/notes://readme",
      "notes://b",
      "logo://b",
    ]);
    const { resourceTemplates } = await client.listResourceTemplates();
    expect(resourceTemplates.map(({ uriTemplate }) => uriTemplate)).toEqual([
      "codecall://a/pages://{id}",
      "codecall://b/pages://{id}",
    ]);
    expect(await read("codecall://b/pages://7")).toEqual({ uri: "codecall://b/pages://7", text: "b has pages://7" });
    await expect(read("notes://readme")).rejects.toThrow(
      "Read codecall://a/notes://readme or codecall://b/notes://readme",
    );
  });

  test("follows a link that is in no list, and never to another server's resource", async () => {
    expect(await linkOf("b", "report://1")).toBe("report://1");
    expect((await read("report://1")).text).toBe("b has report://1");
    const second = await linkOf("a", "report://1");
    expect([second, (await read(second)).text]).toEqual(["codecall://a/report://1", "a has report://1"]);
    await expect(read("report://1")).rejects.toThrow("Several servers have");
    const { execute, invoke } = await gateway();
    expect((await invoke("a.read_resource", { uri: second })).content[0].text).toBe("a has report://1");
    await execute(`await a.link({ uri: "report://2" })`);
    expect((await read("report://2")).text).toBe("a has report://2");
  });

  test("gets prompts under their server's name", async () => {
    const { client } = await gateway();
    expect((await client.listPrompts()).prompts).toMatchObject([
      { name: "a.greet", arguments: [{ name: "who", required: true }] },
      { name: "b.greet" },
    ]);
    const { messages } = await client.getPrompt({ name: "b.greet", arguments: { who: "Ann" } });
    expect(messages).toEqual([{ role: "user", content: { type: "text", text: "b greets Ann" } }]);
    await expect(client.getPrompt({ name: "b.greet" })).rejects.toMatchObject({ code: -32_602 });
  });

  test("gets nothing of a server whose own tools are all denied, nor does a script", async () => {
    const { client, execute } = await gateway();
    for (const uri of ["notes://denied", "codecall://denied/notes://readme", "codecall://off/notes://readme"])
      await expect(read(uri)).rejects.toThrow("not found");
    await expect(client.getPrompt({ name: "denied.greet", arguments: { who: "A" } })).rejects.toThrow("not found");
    const { error } = await execute(`await callTool("denied.read_resource", { uri: "notes://denied" })`);
    expect(error.code).toBe("ACCESS_DENIED");
  });

  test("is told when a server's resources change", async () => {
    const { connect, invoke } = await gateway();
    const client = await connect();
    let told = false;
    client.setNotificationHandler("notifications/resources/list_changed", () => void (told = true));
    await invoke("a.add_note");
    await eventually(() => expect(told).toBe(true));
    expect((await client.listResources()).resources.map(({ uri }) => uri)).toContain("notes://new");
  });
});

describe("a script", () => {
  test("is told how to read a link that its value leaves out, if it may", async () => {
    const { execute } = await gateway();
    const script = `return a.link({ uri: "report://3" })`;
    expect(await execute(script)).toMatchObject({
      omitted: [{ parts: [{ uri: "report://3" }] }],
      hint: expect.stringContaining('To read a link, use callTool("a.read_resource", { uri }).'),
    });
    expect((await execute(script, { allowedTools: ["a.link"] })).hint).not.toContain("read_resource");
  });

  test("lists and reads resources, also in a query", async () => {
    const script = `const { resources, templates } = await b.list_resources();
      return [templates[0].uriTemplate, ...(await Promise.all(resources.map(({ uri }) => b.read_resource({ uri }))))
        .map((each) => each.resource?.blob ?? each)]`;
    expect((await (await gateway()).call("codecall_query", { script })).structuredContent).toEqual({
      status: "ok",
      result: ["pages://{id}", "b has notes://readme", "b has notes://b", "AAEC"],
    });
  });

  test("reads through the gate: its restrictions, its budget and its records", async () => {
    const { execute, run, lines, gateway: own } = await gateway();
    const script = `return callTool("a.read_resource", { uri: "notes://a" })`;
    expect((await execute(script, { allowedTools: ["a.link"] })).error.code).toBe("ACCESS_DENIED");
    const code = `[1, 2].map(() => call_tool("a", "read_resource", { uri: "notes://a" }).ok)`;
    expect((await run(code, { options: { allowed_servers: ["b"] } })).error.code).toBe("SERVER_NOT_ALLOWED");
    expect((await run(code, { options: { max_tool_calls: 1 } })).error.code).toBe("MAX_TOOL_CALLS_EXCEEDED");
    await own.activity.flush();
    expect(lines(".codecall/activity.jsonl")).toContainEqual(
      expect.objectContaining({ server: "a", tool: "read_resource", input: { uri: "notes://a" } }),
    );
  });

  test("that is resumed gets the read that it had", async () => {
    const { execute } = await gateway();
    const start = `const note = await a.read_resource({ uri: "notes://a" }); await callTool("b.add_note");`;
    const { runId } = await execute(`${start} throw new Error("stop")`);
    expect(await execute(`${start} return note`, { resume: runId })).toMatchObject({
      result: "a has notes://a",
      replayed: 2,
    });
  });
});

test("a server's lists of tools govern its resources and prompts, and a direct listing has only its own tools", async () => {
  const { client, listed, call } = await start({
    codecall: { mode: "metadata_driven" },
    startup_wait: "50s",
    mcpServers: {
      shut: offering("shut", { disabled_tools: OWN_TOOLS }),
      narrow: offering("narrow", { enabled_tools: ["link"] }),
      reader: offering("reader", { enabled_tools: ["read_resource"] }),
    },
  });
  expect((await listed()).filter((name) => !name.startsWith("code"))).toEqual([expect.stringMatching(/^narrow.link/)]);
  expect((await call("reader.read_resource", { uri: "report://1" }))._meta.code).toBe("TOOL_NOT_FOUND");
  expect((await client.listResources()).resources).toEqual([]);
  expect((await client.listPrompts()).prompts.map(({ name }) => name)).toEqual(["narrow.greet", "reader.greet"]);
  expect((await client.readResource({ uri: "report://1" })).contents[0]).toMatchObject({
    text: "reader has report://1",
  });
  await expect(client.readResource({ uri: "notes://narrow" })).rejects.toThrow("not found");
});
