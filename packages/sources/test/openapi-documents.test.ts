import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { declare, sampleInput, signature } from "#schema";
import { fromOpenApi } from "codecall/openapi";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { homeForTest } from "../../gateway/test/harness.js";
import { apiFor, documentOf, gives, json, object, oneOperation, serveApi, started, takes } from "./api-harness.js";

const small = documentOf({ "/cafés": { get: { operationId: "list", summary: "List cafés" } } });

describe("reading", () => {
  const yaml = stringify(small);
  test.each([
    ["JSON with a byte order mark", `\ufeff${JSON.stringify(small)}`],
    ["JSON with comments", `// Ours\n${JSON.stringify(small).replace(/}$/, ",}")}`],
    ["YAML with CRLF", yaml.replaceAll("\n", "\r\n")],
    ["YAML in UTF-16", Buffer.from(`\ufeff${yaml}`, "utf16le")],
    ["YAML whose version is a number", yaml.replace("openapi: 3.0.3", "swagger: 2.0")],
  ])("reads %s", async (_, content) => {
    const { tool } = await apiFor(homeForTest().write("api", content));
    expect(tool("list")).toMatchObject({ title: "List cafés", annotations: { readOnlyHint: true } });
  });

  test.each([
    ["<!doctype html>", "it is a web page"],
    [Buffer.from("title: Café", "latin1"), "Save it as UTF-8"],
    [Buffer.from("openapi: 3.0.3", "utf16le"), "Save it as UTF-8"],
    ["a: [1\nb: 2", /neither JSON nor YAML.*line 2/],
    ["", 'has no "openapi" or "swagger" version'],
    [
      Array.from({ length: 40 }, (_, n) => `a${n}: &a${n} { x: 1${n ? `, <<: [*a${n - 1}, *a${n - 1}]` : ""} }`).join(
        "\n",
      ),
      "Excessive alias count",
    ],
    ["openapi: 4.0.0", "has version 4.0.0"],
    ["openapi: 3.1.0", 'has no "paths"'],
    [Buffer.from([0x61, 0xe9, 0x61]), "Save it as UTF-8"],
  ])("says what is wrong with file %#", async (content, words) => {
    await expect(apiFor(homeForTest().write("api", content))).rejects.toThrow(words);
  });
});

describe("tools", () => {
  const document = documentOf({
    "/issues": {
      get: {
        operationId: "issues/list-for-repo",
        summary: "List\nissues",
        description: "See [all](https://docs.example/a).",
        tags: ["issues"],
      },
      post: { operationId: "twice", tags: ["issues"] },
      trace: {},
    },
    "/issues/{id}": { get: {}, put: { operationId: "twice" } },
    "/search": { post: { operationId: "search" } },
  });

  test("are named by their operationId, else by method and path, and described summary first", async () => {
    const { names, tool } = await apiFor(document);
    expect(names).toEqual(["issues_list_for_repo", "post_issues", "get_issues_by_id", "put_issues_by_id", "search"]);
    expect(tool(names[0])).toMatchObject({
      title: "List issues",
      description: "List issues\n\nSee all.\n\nGET /issues",
      tags: ["issues"],
    });
  });

  test.each([
    [{ include: ["tag:issues"], exclude: ["POST /*"] }, ["issues_list_for_repo"], []],
    [{ include: [["issues/*", "put_*"], ["*_id"]] }, ["put_issues_by_id"], []],
    [
      { readOnly: true, readOnlyTools: ["search"], exclude: ["GET /*", "serch"] },
      ["search"],
      ['"serch" matches no operation'],
    ],
  ])("are chosen by %j", async (options, names, warnings) => {
    expect(await apiFor(document, undefined, options)).toMatchObject({ names, source: { warnings } });
  });

  test("a keyword in the wrong case or type is read as it is meant", async () => {
    const schema = { type: "integer", maximum: "100", minimum: null, enum: ["1", "2"], default: "1" };
    const { tool } = await oneOperation("GET /x", { parameters: [{ name: "n", in: "Query", schema }] });
    expect(tool("op").inputSchema.properties.n).toEqual({ type: "integer", maximum: 100, enum: [1, 2], default: 1 });
  });

  test("a bad operation costs only itself", async () => {
    const { names, source } = await apiFor(
      documentOf({
        "/a": { get: { parameters: [{ $ref: "#/nothing" }] }, put: "soon", post: { parameters: [{ in: "query" }] } },
        "/b": { $ref: "#/paths/~1b" },
        "/../admin": { get: {} },
        "/c": { get: gives({ $ref: "#/lost" }) },
      }),
    );
    expect(names).toEqual(["get_c"]);
    expect(source.warnings).toEqual([
      "PUT /a is left out: it is not an object",
      '/b is left out: "#/paths/~1b" refers to itself',
      'GET /a is left out: "#/nothing" refers to nothing',
      "POST /a is left out: one of its parameters has no name",
      "GET /../admin is left out: its path leads out of the API",
      'A schema is taken as unknown: "#/lost" refers to nothing',
    ]);
  });
});

describe("references", () => {
  test("stay references, to any pointer, and are checked at any depth", async () => {
    const node = { $ref: "#/paths/~1x/post/requestBody/content/application~1json/schema" };
    const { call, tool } = await oneOperation("POST /x", takes(object({ size: { type: "integer" }, child: node })));
    expect(declare(tool("op"))).toMatch(/type (\w+) = \{[^}]*child\?: \1\b/);
    expect((await call("op", { child: { child: { size: "big" } } })).message).toContain("child.child.size");
  });

  test("an object with cycles, or one that doubles at each level, gives a small schema", async () => {
    const loop: any = object({});
    loop.properties.next = loop;
    let wide: any = object({ loop });
    for (let level = 0; level < 60; level++) wide = object({ a: wide, b: wide });
    const { tool } = await oneOperation("POST /x", { ...takes(wide), ...gives(loop) });
    expect(JSON.stringify(tool("op")).length).toBeLessThan(30_000);
  });

  test("where every type leads to every other, a tool takes only the nearest", async () => {
    const to = (index) => ({ $ref: `#/components/schemas/T${index % 3000}` });
    const types = Array.from({ length: 3000 }, (_, index) => [
      `T${index}`,
      object({ a: to(index * 2 + 1), b: to(index * 2 + 2) }),
    ]);
    const components = { schemas: Object.fromEntries(types) };
    const tool = (
      await oneOperation("POST /x", { ...takes(to(0)), ...gives(to(0)) }, undefined, {}, { components })
    ).tool("op");
    expect(Object.keys(tool.outputSchema.$defs).length).toBeLessThan(210);
    expect(declare(tool)).not.toContain("unresolved");
    expect(signature(tool).length + JSON.stringify(sampleInput(tool.inputSchema)).length).toBeLessThan(1000);
  });

  test("lead to no other file or address unless it is allowed", async () => {
    const { home, write } = homeForTest();
    const remote = await serveApi(() => json({ const: "remote" }));
    write("private.json", { const: "private" });
    write("api/parts/a b.yaml", "A: { $ref: '#/B' }\nB: { $ref: 'c.json' }");
    write("api/parts/c.json", { const: "near" });
    symlinkSync(join(home, "private.json"), join(home, "api/link.json"));
    const refs = [
      "parts/a%20b.yaml#/A",
      "../private.json",
      "link.json",
      `${remote.origin}/s/x.json`,
      `${remote.origin}/secret.json`,
    ];
    const file = write("api/api.json", documentOf({ "/x": { get: gives({ anyOf: refs.map(($ref) => ({ $ref })) }) } }));
    const found = async (allow) =>
      JSON.stringify((await apiFor(file, undefined, { allow, headers: { "X-Key": "k" } })).tool("get_x")).match(
        /near|private|remote/g,
      );
    expect([await found({}), remote.seen]).toEqual([null, []]);
    expect((await found({ refs: [join(home, "api"), `${remote.origin}/s`] })).sort()).toEqual(["near", "remote"]);
    expect(remote.seen.map(({ url, headers }) => [url, headers["x-key"]])).toEqual([["/s/x.json", undefined]]);

    const fetched = await serveApi(() =>
      json(documentOf({ "/x": { get: gives({ $ref: `file://${home}/private.json` }) } })),
    );
    const { tool } = await apiFor(fetched.origin, undefined, { allow: { refs: [home] } });
    expect(tool("get_x").outputSchema).toBeUndefined();
  });
});

describe("servers", () => {
  test("a document chooses only the origin that it came from", async () => {
    const other = await serveApi();
    const own = [{ url: "/{version}", variables: { version: { default: "v2" } } }];
    const home = await serveApi(({ url }) =>
      json({ ...small, servers: url === "/own" ? own : [{ url: other.origin }] }),
    );
    await expect(fromOpenApi(`${home.origin}/other`, { name: "api" })).rejects.toThrow(
      `The document names ${other.origin}`,
    );
    await (await started(await fromOpenApi(`${home.origin}/own`, { name: "api" }))).call("list");
    expect([home.seen.at(-1).url, other.seen]).toEqual(["/v2/caf%C3%A9s", []]);
  });

  test("an operation's own server is used on the API's origin, or where it is allowed", async () => {
    const other = await serveApi();
    const paths = {
      "/up": { servers: [{ url: other.origin }], post: {} },
      "/old": { get: { servers: [{ url: "/v0" }] } },
    };
    const document = documentOf(paths, { servers: [{ url: "/v1" }] });
    const strict = await apiFor(document);
    expect([strict.names, (await strict.send("get_old")).url]).toEqual([["get_old"], "/v0/old"]);
    await (await apiFor(document, undefined, { allow: { servers: [other.origin] } })).call("post_up");
    expect(other.seen.map(({ url }) => url)).toEqual(["/up"]);
  });
});
