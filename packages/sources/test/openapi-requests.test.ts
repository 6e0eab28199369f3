import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { apiFor, object, oneOperation, parameter, takes } from "./api-harness.js";

const [text, integer] = [{ type: "string" }, { type: "integer" }];
const file = { type: "string", format: "binary" };
const VALUES = ["a b", ["a", "b,c"], { R: 1, G: true }];

describe("styles", () => {
  test("an empty list of ids is refused, since the request would name none", async () => {
    const parameters = [parameter("query", "ids", { type: "array", items: integer })];
    const { send, seen } = await oneOperation("DELETE /", { parameters });
    await expect(send("op", { ids: [] })).rejects.toThrow("is an empty list");
    expect(seen).toEqual([]);
  });

  test.each([
    ["path", "simple", false, ["/a%20b", "/a,b%2Cc", "/R,1,G,true"]],
    ["path", "simple", true, ["/a%20b", "/a,b%2Cc", "/R=1,G=true"]],
    ["path", "label", false, ["/.a%20b", "/.a,b%2Cc", "/.R,1,G,true"]],
    ["path", "label", true, ["/.a%20b", "/.a.b%2Cc", "/.R=1.G=true"]],
    ["path", "matrix", false, ["/;v=a%20b", "/;v=a,b%2Cc", "/;v=R,1,G,true"]],
    ["path", "matrix", true, ["/;v=a%20b", "/;v=a;v=b%2Cc", "/;R=1;G=true"]],
    ["query", undefined, undefined, ["/?v=a%20b", "/?v=a&v=b%2Cc", "/?R=1&G=true"]],
    ["query", "form", false, ["/?v=a%20b", "/?v=a,b%2Cc", "/?v=R,1,G,true"]],
    ["query", "spaceDelimited", false, ["/?v=a%20b", "/?v=a%20b%2Cc", "/?v=R%201%20G%20true"]],
    ["query", "pipeDelimited", false, ["/?v=a%20b", "/?v=a%7Cb%2Cc", "/?v=R%7C1%7CG%7Ctrue"]],
    ["query", "deepObject", true, ["/?v=a%20b", "/?v%5B0%5D=a&v%5B1%5D=b%2Cc", "/?v%5BR%5D=1&v%5BG%5D=true"]],
    ["header", undefined, false, ["a b", "a,b,c", "R,1,G,true"]],
    ["header", undefined, true, ["a b", "a,b,c", "R=1,G=true"]],
    ["cookie", undefined, false, ["v=a%20b", "v=a,b%2Cc", "v=R,1,G,true"]],
  ])("%s, %s, explode %s", async (place, style, explode, expected) => {
    const parameters = [parameter(place, "v", {}, { style, explode })];
    const { send, seen } = await oneOperation(place === "path" ? "GET /{v}" : "GET /", { parameters });
    for (const v of VALUES) await send("op", { v });
    expect(seen.map(({ url, headers }) => headers.v ?? headers.cookie ?? url.slice("/v1".length))).toEqual(expected);
  });

  test("sends JSON parameters, reserved characters, a required default, and nothing for null", async () => {
    const { send } = await oneOperation("GET /x?fixed=1#second", {
      parameters: [
        { in: "query", name: "where", content: { "application/json": { schema: { type: "object" } } } },
        parameter("query", "to", text, { allowReserved: true }),
        parameter("query", "version", { ...text, default: "2" }, { required: true }),
        parameter("query", "page", { ...integer, default: 1 }),
      ],
    });
    const { url } = await send("op", { where: { a: 1 }, to: "/a:b&c=#", page: null });
    expect(url).toBe("/v1/x?fixed=1&where=%7B%22a%22%3A1%7D&to=/a:b%26c=%23&version=2");
  });

  test("reads Swagger 2.0's collection formats, bodies and forms", async () => {
    const list = (name, collectionFormat) => ({ in: "query", name, type: "array", items: text, collectionFormat });
    const lists = [list("c", undefined), list("s", "ssv"), list("t", "tsv"), list("p", "pipes"), list("m", "multi")];
    const pet = { in: "body", name: "pet", required: true, schema: { $ref: "#/definitions/Pet" } };
    const { send } = await apiFor({
      swagger: "2.0",
      paths: {
        "/a": { get: { parameters: lists }, post: { parameters: [pet] } },
        "/b": { post: { parameters: [{ ...list("tags", "csv"), in: "formData" }] } },
        "/c": { post: { parameters: [{ in: "formData", name: "photo", type: "file" }] } },
      },
      definitions: { Pet: object({ name: { ...text, "x-nullable": true } }) },
    });
    const two = ["x", "y"];
    expect((await send("get_a", { c: two, s: two, t: two, p: two, m: two })).url).toBe(
      "/v1/a?c=x,y&s=x%20y&t=x%09y&p=x%7Cy&m=x&m=y",
    );
    expect((await send("post_a", { name: null })).body).toBe('{"name":null}');
    expect((await send("post_b", { tags: two })).body).toBe("tags=x,y");
    expect((await send("post_c", { photo: "x" })).body).toContain('name="photo"; filename="photo"');
  });
});

describe("bodies", () => {
  test("puts a body's fields beside the parameters, unless a name collides", async () => {
    const parameters = [parameter("path", "id", integer), parameter("query", "id", text)];
    const flat = await oneOperation("PUT /x/{id}", { parameters, ...takes(object({ body: text })) });
    expect(await flat.send("op", { id: 1, query_id: "q", body: "b" })).toMatchObject({
      url: "/v1/x/1?id=q",
      body: '{"body":"b"}',
    });
    const apart = await oneOperation("PUT /x/{id}", takes(object({ id: integer })));
    expect(await apart.send("op", { id: 1, body: { id: 2 } })).toMatchObject({ url: "/v1/x/1", body: '{"id":2}' });
  });

  test("writes a long integer as its digits, and keeps a string of digits a string", async () => {
    const id = "9007199254740993";
    const { send } = await oneOperation("POST /x/{n}", {
      parameters: [parameter("path", "n", integer)],
      ...takes(object({ ids: { type: "array", items: integer }, code: text })),
    });
    expect(await send("op", { n: id, ids: [id], code: id })).toMatchObject({
      url: `/v1/x/${id}`,
      body: `{"ids":[${id}],"code":"${id}"}`,
    });
  });

  test("neither offers nor requires a readOnly field, wherever it is declared", async () => {
    const Base = object({ id: { $ref: "#/components/schemas/Id" }, name: { ...text, nullable: true } });
    const components = { schemas: { Base, Id: { ...integer, readOnly: true } } };
    const body = takes({ allOf: [{ $ref: "#/components/schemas/Base" }, { required: ["id", "name"] }] });
    const { send, tool } = await oneOperation("PUT /x/{id}", body, undefined, {}, { components });
    expect(tool("op").inputSchema.required).toEqual(["id", "name"]);
    expect(await send("op", { id: 7, name: null })).toMatchObject({ url: "/v1/x/7", body: '{"name":null}' });
  });

  test("sends an optional body only when a field is given, and then wants its required ones", async () => {
    const content = { "application/json": { schema: object({ a: text, b: text }, ["a"]) } };
    const { send } = await oneOperation("POST /x", { requestBody: { required: false, content } });
    expect((await send("op")).headers["content-type"]).toBeUndefined();
    await expect(send("op", { b: "x" })).rejects.toThrow(/"?a"? is (required|missing)|missing.*\ba\b/i);
  });

  const titled = object({ title: text }, ["title"]);
  test.each([
    ["needs a field", "POST", titled, undefined, ["title"], undefined],
    ["needs no field", "POST", object({ title: text }), undefined, undefined, "{}"],
    ["may be null", "POST", { anyOf: [titled, { type: "null" }] }, undefined, undefined, ""],
    ["is that of a DELETE", "DELETE", titled, undefined, undefined, ""],
    ["is that of a GET", "GET", titled, undefined, undefined, ""],
    ["is a required map", "PUT", { type: "object", additionalProperties: integer }, true, ["body"], undefined],
    ["can only be empty", "PUT", { type: "object", additionalProperties: false }, true, undefined, "{}"],
  ])("shows what is required of a body that %s", async (_, method, schema, required, shown, sent) => {
    const requestBody = { required, content: { "application/json": { schema } } };
    const { call, seen, tool } = await oneOperation(`${method} /x`, { requestBody });
    await call("op");
    expect([tool("op").inputSchema.required, seen[0]?.body]).toEqual([shown, sent]);
  });

  test.each([file, { type: "string", contentMediaType: "application/octet-stream" }])(
    "sends an optional file or list of files, and nothing for null: %j",
    async (bytes) => {
      const optional = (schema) => ({ anyOf: [schema, { type: "null" }] });
      const schema = object({
        one: optional(bytes),
        many: optional({ type: "array", items: bytes }),
        old: { ...bytes, nullable: true },
        note: optional(text),
      });
      const { send } = await oneOperation("POST /x", takes(schema, "multipart/form-data"));
      const partsOf = async (input) => {
        const sent = await send("op", input);
        const form = await new Response(sent.bytes, { headers: sent.headers }).formData();
        return [...form].map(([name, part]: any) => `${name} ${part.name ?? part}`);
      };
      const given = { one: { base64: "AP8=", filename: "a.bin" }, many: ["x", { text: "y", filename: "b.txt" }] };
      expect(await partsOf(given)).toEqual(["one a.bin", "many many", "many b.txt"]);
      expect(await partsOf({ one: null, many: null, old: null, note: "n" })).toEqual(["note n"]);
    },
  );

  test("writes a form by its encoding", async () => {
    const schema = object({ name: text, tags: { type: "array" }, meta: { type: "object" }, card: { type: "object" } });
    const { send } = await oneOperation(
      "POST /x",
      takes(schema, "application/x-www-form-urlencoded", { encoding: { card: { style: "deepObject" } } }),
    );
    const { body } = await send("op", { name: "é &", tags: [1, 2], meta: { a: 1 }, card: { to: [{ n: 1 }] } });
    expect([...new URLSearchParams(body)]).toEqual([
      ["name", "é &"],
      ["tags", "1"],
      ["tags", "2"],
      ["meta", '{"a":1}'],
      ["card[to][0][n]", "1"],
    ]);
  });

  test("sends files as parts with names and types, whatever type the user's headers give", async () => {
    const schema = object({ note: text, files: { type: "array", items: file } });
    const options = { headers: { "Content-Type": "application/json" } };
    const { send } = await oneOperation("POST /x", takes(schema, "multipart/form-data"), undefined, options);
    const files = [
      { base64: "AP8=", filename: 'a"\r\nX: y.bin' },
      { text: "é", filename: "b.csv", mimeType: "text/csv" },
    ];
    const { bytes, headers } = await send("op", { note: "a\nb", files });
    const form = await new Response(bytes, { headers }).formData();
    const parts = form
      .getAll("files")
      .map(async (part: any) => [part.name, part.type, Buffer.from(await part.arrayBuffer()).toString("hex")]);
    expect(form.get("note")).toBe("a\nb");
    expect(await Promise.all(parts)).toEqual([
      ['a"\r\nX: y.bin', "application/octet-stream", "00ff"],
      ["b.csv", "text/csv", "c3a9"],
    ]);
  });

  test("sends bytes, text and a list as they are, and refuses what is not base64", async () => {
    const binary = await oneOperation("PUT /x", takes(file, "image/*"));
    const sent = await binary.send("op", { body: { base64: "AP8=", mimeType: "image/png" } });
    expect([sent.bytes.toString("hex"), sent.headers["content-type"]]).toEqual(["00ff", "image/png"]);
    await expect(binary.send("op", { body: { base64: "data:image/png;base64,AP8=" } })).rejects.toThrow(
      "is not base64",
    );
    await expect(binary.send("op", { body: { text: "", mimeType: "a/b\r\nX: y" } })).rejects.toThrow(
      "is not a media type",
    );
    const xml = await oneOperation("PUT /x", takes(object({ a: text }), "text/xml"));
    expect(await xml.send("op", { body: "<a>é</a>" })).toMatchObject({
      body: "<a>é</a>",
      headers: { "content-type": "text/xml; charset=utf-8" },
    });
    expect((await (await oneOperation("PUT /x", takes({ type: "array" }))).send("op", { body: [1] })).body).toBe("[1]");
  });

  test("sends a write's key where the operation declares one, and lets no script choose it", async () => {
    const { send } = await oneOperation("POST /x", {
      parameters: [parameter("header", "Idempotency-Key", text, { required: true })],
    });
    const keyOf = async (idempotencyKey) => (await send("op", {}, { idempotencyKey })).headers["idempotency-key"];
    const [first, again, other] = [await keyOf("run:1"), await keyOf("run:1"), await keyOf("run:2")];
    expect([again === first, other === first, first.length]).toEqual([true, false, 36]);
    await expect(send("op", { "Idempotency-Key": "mine" })).rejects.toThrow("Idempotency-Key");
  });
});

describe("what a script cannot send", () => {
  const parameters = [
    parameter("path", "name", text),
    parameter("query", "per_page", { ...integer, minimum: 0, exclusiveMinimum: true, maximum: 100 }),
    parameter("query", "filter", { type: "object" }),
    parameter("cookie", "theme", text),
    ...["X-Trace", "Host", "Authorization", "Cookie", "X-HTTP-Method-Override"].map((name) =>
      parameter("header", name, text),
    ),
  ];

  test("input that does not fit is refused unsent", async () => {
    const { call, seen, tool } = await oneOperation("GET /repos/{name}/issues", { parameters });
    const names = [
      "",
      " ",
      "/",
      ".",
      "..",
      "../x",
      "a/../b",
      "..\\x",
      "%2e%2e",
      "%252E%252e%252fx",
      "..;x",
      "．．",
      "\ud800",
      undefined,
      null,
    ];
    const others = [
      { per_page: 101 },
      { per_page: 0 },
      { per_page: "5" },
      { perPage: 5 },
      { "X-Trace": "a\r\nX-Admin: 1" },
      { Host: "b" },
      { filter: { _method: "DELETE" } },
      { filter: { per_page: 500 } },
    ];
    for (const input of [...names.map((name) => ({ name })), ...others.map((each) => ({ name: "a", ...each }))])
      expect(await call("op", input), JSON.stringify(input)).toMatchObject({ code: "INVALID_INPUT", effect: "none" });
    expect(seen).toEqual([]);
    expect(Object.keys(tool("op").inputSchema.properties)).toEqual(["name", "per_page", "filter", "X-Trace", "theme"]);
    expect((await call("op", { name: "a", per_page: 101 })).message).toContain("must be at most 100");
  });

  test("any other value stays one segment, and one cookie", async () => {
    const { call, seen } = await oneOperation("GET /repos/{name}/issues", { parameters });
    const pieces = fc.constantFrom(..."a./\\?#%;@: é", "..", "%2f", "//", "\r\n");
    const names = fc
      .sample(fc.array(pieces, { minLength: 1, maxLength: 5 }), { seed: 1, numRuns: 40 })
      .map((each) => each.join(""));
    for (const name of [...names, "a..b", ".github", "v1.0...v2.0", "100%"]) {
      if ((await call("op", { name, theme: name })).kind === "failure" && names.includes(name)) continue;
      const { url, headers } = seen.at(-1);
      expect(url.split(/[/?#]/).map(decodeURIComponent)).toEqual(["", "v1", "repos", name, "issues"]);
      expect(headers.cookie.split(/[;=]/).map(decodeURIComponent)).toEqual(["theme", name]);
    }
    expect(seen.length).toBeGreaterThan(20);
  });
});

describe("a form cannot override the method", () => {
  const FORM = "application/x-www-form-urlencoded";
  const open = { ...object({ note: text }), additionalProperties: true };
  const exploded = { encoding: { meta: { explode: true } } };

  test.each([
    ["by a field", takes(open, FORM), { _method: "DELETE" }],
    ["by a part", takes(open, "multipart/form-data"), { _method: "DELETE" }],
    [
      "by the key of an exploded object",
      takes(object({ meta: object({}) }), FORM, exploded),
      { meta: { _method: "PUT" } },
    ],
    ["by its text", takes(text, FORM), { body: "a=1&%5Fmethod=DELETE" }],
  ])("%s", async (_, operation, input) => {
    const { call, seen } = await oneOperation("POST /orders/1", operation);
    expect(await call("op", input)).toMatchObject({
      code: "INVALID_INPUT",
      effect: "none",
      message: expect.stringContaining('cannot have the field "_method"'),
    });
    expect(seen).toEqual([]);
  });

  test("unless its document declares that field", async () => {
    const { send } = await oneOperation(
      "POST /x",
      takes({ allOf: [object({ _method: text, pay_method: text })] }, FORM),
    );
    expect((await send("op", { _method: "PUT", pay_method: "_method" })).body).toBe("_method=PUT&pay_method=_method");
  });
});
