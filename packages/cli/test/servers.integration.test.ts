import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { makeHome } from "../../gateway/test/harness.js";
import { codecall, overStdio } from "./command.js";

// .ci/servers/install puts them here.
const server = (name) => join(import.meta.dirname, "../../../.ci/servers/node_modules/.bin", `mcp-server-${name}`);
const place = makeHome();
const files = join(place.home, "files");
let client;
const call = (name, args, options?) => client.callTool({ name, arguments: args }, options);

beforeAll(async () => {
  mkdirSync(files);
  place.write("files/team.csv", "Ada,compilers\nGrace,languages\n");
  place.configure({
    enable_code_execution: true,
    startup_wait: "50s",
    mcpServers: {
      filesystem: { command: server("filesystem"), args: ["~/files"] },
      memory: { command: server("memory"), env: { MEMORY_FILE_PATH: "${userHome}/memory.jsonl" } },
      everything: { command: server("everything") },
    },
  });
  client = await overStdio(place);
});

afterAll(async () => {
  await client?.close();
  place.remove();
});

test("lists a few portable tools in place of the servers' own", async () => {
  const names = (await client.listTools()).tools.map((tool) => tool.name);
  expect(names).toEqual(expect.arrayContaining(["codecall_search", "codecall_execute", "code_execution"]));
  expect(names.filter((name) => !/^code(call)?_[a-zA-Z]+$/.test(name))).toEqual([]);
});

test("finds and describes their tools", async () => {
  const { structuredContent: found } = await call("codecall_search", { queries: ["add two numbers", "move a file"] });
  expect(found.tools.map((tool) => tool.name)).toEqual(
    expect.arrayContaining(["everything.get-sum", "filesystem.move_file"]),
  );
  const { structuredContent } = await call("codecall_describe", { toolNames: ["memory.create_entities"] });
  expect(structuredContent.tools[0].declaration).toContain("entityType: string");
});

test("one script moves data from the file system into memory", async () => {
  const script = `
    const { content } = await filesystem.read_text_file({ path: ${JSON.stringify(join(files, "team.csv"))} });
    const entities = content.trim().split("\\n").map((line) => line.split(","))
      .map(([name, field]) => ({ name, entityType: "person", observations: [field] }));
    await memory.create_entities({ entities });
    return (await memory.search_nodes({ query: "compilers" })).entities.map((entity) => entity.name);`;
  expect((await call("codecall_execute", { script })).structuredContent).toEqual({ status: "ok", result: ["Ada"] });
  expect(place.lines("memory.jsonl").map(({ name }) => name)).toEqual(["Ada", "Grace"]);
});

test("a stored script moves a result into a file, from the command line", async () => {
  place.write(
    ".codecall/scripts/save-sum.ts",
    `const sum: string = call_tool("everything", "get-sum", { a: 2, b: 40 }).result.content[0].text;
     call_tool("filesystem", "write_file", { path: input.path, content: sum }).ok`,
  );
  const path = join(files, "sum.txt");
  const { stdout, code } = await codecall(place, [
    "code",
    "exec",
    "--script=save-sum",
    `--input=${JSON.stringify({ path })}`,
  ]);
  expect([JSON.parse(stdout), code]).toEqual([{ ok: true, value: true }, 0]);
  expect(readFileSync(path, "utf8")).toContain("42");
});

test("passes on an image, progress and a server's own refusal", async () => {
  const image = await call("codecall_invoke", { tool: "everything.get-tiny-image", input: {} });
  expect(image.content.map((block) => block.type)).toContain("image");

  const reports = [];
  const long = { tool: "everything.trigger-long-running-operation", input: { duration: 1.5, steps: 3 } };
  await call("codecall_invoke", long, { onprogress: ({ progress }) => reports.push(progress) });
  expect(reports[0]).toBe(1);

  const outside = await call("codecall_invoke", { tool: "filesystem.read_text_file", input: { path: place.file } });
  expect(outside).toMatchObject({ isError: true, content: [{ text: expect.stringContaining("Access denied") }] });
});

test("doctor finds all three ready, and tokens saved", async () => {
  const { stdout, code } = await codecall(place, ["doctor", "-o", "json"]);
  const { servers, tokens } = JSON.parse(stdout);
  expect(servers.map(({ name, state, tools }) => [name, state, tools])).toEqual([
    ["filesystem", "ready", 14],
    ["memory", "ready", 9],
    ["everything", "ready", 15],
  ]);
  expect(tokens.gateway).toBeLessThan(tokens.direct / 2);
  expect(code).toBe(0);
});

test("passes on resources, templates, prompts and completions, and a link that is in no list", async () => {
  const { resources } = await client.listResources();
  const { uri } = resources.find(({ name }) => name === "architecture.md");
  expect((await client.readResource({ uri })).contents[0].text).toContain("Everything Server");
  const { resourceTemplates } = await client.listResourceTemplates();
  expect(resourceTemplates.map(({ uriTemplate }) => uriTemplate)).toContain(
    "demo://resource/dynamic/text/{resourceId}",
  );

  const { content } = await call("codecall_invoke", { tool: "everything.get-resource-links", input: { count: 2 } });
  const link = content.find(({ uri }) => uri?.includes("/text/"));
  expect((await client.readResource({ uri: link.uri })).contents).toMatchObject([
    { uri: link.uri, text: expect.stringMatching(/^Resource 2/) },
  ]);

  expect((await client.listPrompts()).prompts.map(({ name }) => name)).toContain("everything.args-prompt");
  const { messages } = await client.getPrompt({ name: "everything.args-prompt", arguments: { city: "Oslo" } });
  expect(messages[0].content.text).toContain("Oslo");
  const ref = { type: "ref/prompt", name: "everything.completable-prompt" };
  const { completion } = await client.complete({ ref, argument: { name: "department", value: "Eng" } });
  expect(completion.values).toEqual(["Engineering"]);
});

test("a query reads the links that a tool gives", async () => {
  const script = `
    const { content } = await callTool("everything.get-resource-links", { count: 2 }, { raw: true });
    return everything.read_resource({ uri: content.find(({ uri }) => uri?.includes("/text/")).uri });`;
  expect((await call("codecall_query", { script })).structuredContent.result).toMatch(/^Resource 2/);
});

test("puts a server's questions to the user, also from a task, and names the page that a tool needs", async () => {
  const user = await overStdio(place, [], { capabilities: { elicitation: {} } });
  onTestFinished(() => user.close());
  const asked: string[] = [];
  user.setRequestHandler("elicitation/create", ({ params }) => {
    asked.push(params.message);
    return { action: "accept", content: { name: "Ada", interpretation: "snake" } };
  });
  const invoke = async (tool, input = {}) =>
    JSON.stringify(await user.callTool({ name: "codecall_invoke", arguments: { tool: `everything.${tool}`, input } }));
  expect(await invoke("trigger-elicitation-request")).toContain("Name: Ada");
  expect(await invoke("simulate-research-query", { topic: "python", ambiguous: true })).toContain("python (snake)");
  expect(asked).toEqual(Array(2).fill(expect.stringMatching(/^The server "everything" asks: /)));
  expect(await invoke("trigger-url-elicitation", { url: "https://a.example/pay", errorPath: true })).toContain(
    "needs the user to open https://modelcontextprotocol.io first",
  );
  const script = `await callTool("everything.trigger-elicitation-request")`;
  const { structuredContent } = await user.callTool({ name: "codecall_execute", arguments: { script } });
  expect(structuredContent).toMatchObject({ error: { code: "INPUT_REQUIRED" } });
});
