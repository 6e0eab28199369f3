import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  Prompt,
  PromptContext,
  Resource,
  ResourceContext,
  prompt,
  resource,
  resourceTemplate,
  skill,
} from "codecall/host";
import { describe, expect, onTestFinished, test } from "vitest";
import { app, as, direct, fn, http } from "./support.js";

describe("resources", () => {
  test.each([
    ["hi", { mimeType: "text/plain", text: "hi" }],
    [{ a: 1 }, { mimeType: "application/json", text: '{"a":1}' }],
    [
      new Uint8Array(70_000).fill(255),
      { mimeType: "application/octet-stream", blob: Buffer.alloc(70_000, 255).toString("base64") },
    ],
    [{ contents: [{ uri: "x://r", text: "own" }] }, { text: "own" }],
  ])("a value becomes contents (%#)", async (value, content) => {
    const server = await direct({ resources: [resource({ name: "r", uri: "x://r" })(() => value)] });
    expect(await server.readResource("x://r")).toEqual({ contents: [{ uri: "x://r", ...content }] });
  });

  test("a fixed URI wins over a template, whose parameters are decoded", async () => {
    @Resource({ name: "me", uri: "user://me" })
    class Me extends ResourceContext {
      execute() {
        this.respond(`${this.get("greeting")} ${this.authInfo.user.sub}`);
      }
    }
    const user = resourceTemplate({ name: "user", uriTemplate: "user://{id}" })((_uri, { id }) =>
      id === "gone" ? undefined : id,
    );
    const server = await direct({
      apps: [app("a", { resources: [user, Me], providers: [{ provide: "greeting", useValue: "hi" }] })],
    });
    expect((await server.readResource("user://me", as("ann"))).contents[0].text).toBe("hi ann");
    expect((await server.readResource("user://Zo%C3%AB%20B")).contents[0].text).toBe("Zoë B");
    for (const uri of ["user://gone", "user://%E0", "other://me"]) {
      await expect(server.readResource(uri)).rejects.toThrow(`Resource not found: ${uri}`);
    }
    expect(await server.listResources()).toEqual({ resources: [{ name: "me", uri: "user://me" }] });
    expect(await server.listResourceTemplates()).toEqual({
      resourceTemplates: [{ name: "user", uriTemplate: "user://{id}" }],
    });
  });
});

test("prompts check their arguments, and a taken name is qualified", async () => {
  @Prompt({ name: "greet", arguments: [{ name: "who", required: true }] })
  class Greet extends PromptContext {
    execute({ who }) {
      return `Greet ${who}`;
    }
  }
  const other = prompt({ name: "greet" })(() => ({ description: "Other", messages: [] }));
  const server = await direct({ apps: [app("a", { prompts: [Greet] }), app("b", { prompts: [other] })] });
  expect((await server.listPrompts()).prompts.map(({ name }) => name)).toEqual(["greet", "b:greet"]);
  expect(await server.getPrompt("greet", { who: "Ann" })).toEqual({
    messages: [{ role: "user", content: { type: "text", text: "Greet Ann" } }],
  });
  expect(await server.getPrompt("b:greet")).toEqual({ description: "Other", messages: [] });
  await expect(server.getPrompt("greet")).rejects.toThrow('needs the argument "who"');
  await expect(server.getPrompt("wave")).rejects.toThrow('Prompt "wave" not found');
});

describe("skills", () => {
  const named = (name, rest) => skill({ name, description: "About", instructions: "Do it.", ...rest });
  const read = async (server, name) => (await server.readResource(`skill://${name}/SKILL.md`)).contents[0];
  const page = (name, body) => `---\nname: ${name}\ndescription: "About"\n---\n\n${body}`;

  test("are listed, indexed and read; a hidden one is only read", async () => {
    const server = await direct({
      skills: [
        named("act", { tools: ["a", { name: "b" }, fn("c")] }),
        named("api", { referencedOperations: [{ spec: "shop", operationId: "buy" }] }),
        named("know", { description: 'Rule: "no"\n---' }),
        named("secret", { hideFromDiscovery: true }),
      ],
    });
    expect(server.scope.skills.list().map(({ name, tools, executable }) => [name, tools, executable])).toEqual([
      ["act", ["a", "b", "c"], true],
      ["api", [], true],
      ["know", [], false],
    ]);
    const uris = ["act", "api", "know"].map((name) => `skill://${name}/SKILL.md`);
    expect((await server.listResources()).resources.map(({ uri }) => uri)).toEqual(["skill://index.json", ...uris]);
    const index = JSON.parse((await server.readResource("skill://index.json")).contents[0].text);
    expect(index.skills.map(({ url }) => url)).toEqual(uris);
    expect(await read(server, "secret")).toMatchObject({ mimeType: "text/markdown", text: page("secret", "Do it.") });
    expect((await read(server, "know")).text).toContain('\ndescription: "Rule: \\"no\\"\\n---"\n');
  });

  test.each([
    ["UTF-8", Buffer.from("Café")],
    ["UTF-8 with a BOM", Buffer.from("\uFEFFCafé")],
    ["UTF-16 LE", Buffer.from("\uFEFFCafé", "utf16le")],
    ["UTF-16 BE", Buffer.from("\uFEFFCafé", "utf16le").swap16()],
    ["its own front matter and CRLF", Buffer.from("---\r\nname: old\r\n---\r\n\r\nCafé")],
  ])("a file saved with %s is read right", async (_name, bytes) => {
    const directory = mkdtempSync(join(tmpdir(), "skill-"));
    onTestFinished(() => rmSync(directory, { recursive: true }));
    const file = join(directory, "SKILL.md");
    writeFileSync(file, bytes);
    expect((await read(await direct({ skills: [named("s", { instructions: { file } })] }), "s")).text).toBe(
      page("s", "Café"),
    );
  });

  test("a relative file is found beside its declaration, and a missing one stops the start", async () => {
    const server = await direct({ skills: [named("s", { instructions: { file: "./fixtures/skill.md" } })] });
    expect((await read(server, "s")).text).toBe(page("s", "Check the stock first.\n"));
    await expect(direct({ skills: [named("s", { instructions: { file: "./none.md" } })] })).rejects.toThrow(
      /skill "s".*none\.md/,
    );
  });

  test("a URL is fetched again after a failure, and not after a success", async () => {
    let requests = 0;
    const source = await http({}, { routes: () => new Response("Remote", { status: ++requests === 1 ? 503 : 200 }) });
    const server = await direct({ skills: [named("s", { instructions: { url: new URL("/s.md", source.url).href } })] });
    await expect(read(server, "s")).rejects.toThrow("HTTP 503");
    await read(server, "s");
    expect((await read(server, "s")).text).toBe(page("s", "Remote"));
    expect(requests).toBe(2);
  });

  test.each(["Upper", "a--b", "-a", "a b", "a".repeat(65)])("%s is not a skill's name", (name) => {
    expect(() => named(name)).toThrow("at name");
  });
});
