import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { apiFor, documentOf, gives, json, object, oneOperation, parameter, serveApi } from "./api-harness.js";

const typed = (type, body) => ({ status: 200, headers: type ? { "content-type": type } : {}, body });
const redirect = (status, location) => ({ status, headers: { location } });
const readAndWrite = documentOf({ "/x": { get: {}, post: {} } });
const KEY = "k3y/of+the=user-0123";

describe("values", () => {
  test.each([
    ["JSON that its schema does not describe", json([null]), [null], 0],
    ["a long integer", json('{"id":9007199254740993}'), { id: "9007199254740993" }, 0],
    ["JSON with a byte order mark", json("\ufeff[1]"), [1], 0],
    ["JSON that is sent as plain text", typed("text/plain", "[1]"), [1], 0],
    ["JSON in UTF-16", typed("application/json", Buffer.from('\ufeff"é"', "utf16le")), "é", 0],
    ["an empty body", { status: 204 }, null, 0],
    ["Shift_JIS", typed("application/json; charset=Shift_JIS", Buffer.from([0x22, 0x93, 0xfa, 0x22])), "日", 0],
    ["windows-1252", typed("application/json; charset=windows-1252", Buffer.from([0x22, 0x80, 0xe9, 0x22])), "€é", 0],
    ["bytes", typed("application/pdf", Buffer.from([0, 255])), { base64: "AP8=", mimeType: "application/pdf" }, 0],
    [
      "text that is not in its charset",
      typed("text/csv", Buffer.from([0xe9])),
      { base64: "6Q==", mimeType: "text/csv" },
      1,
    ],
    ["a page in place of JSON", typed("text/html", "<p>Sign in"), "<p>Sign in", 1],
  ])("gives %s", async (_, reply, value, notes) => {
    const { result } = await (await oneOperation("GET /x", gives(object({}, ["id"])), () => reply)).call("op");
    expect([result.structuredContent, result.content.length - 1]).toEqual([value, notes]);
  });

  test("leaves promised text as text, and gives the status and headers without cookies", async () => {
    const reply = {
      status: 201,
      headers: { "content-type": "text/plain", etag: "v1", "set-cookie": "s=1" },
      body: "1.10",
    };
    const { result } = await (await oneOperation("GET /x", gives({}, "text/plain"), () => reply)).call("op");
    expect(result).toMatchObject({ structuredContent: "1.10", _meta: { status: 201, headers: { etag: "v1" } } });
    expect(result._meta.headers).not.toHaveProperty("set-cookie");
  });

  test("gives a download as bytes, whatever the file holds", async () => {
    const { call } = await oneOperation("GET /x", gives({}, "application/octet-stream"), () => json([]));
    expect((await call("op")).result.structuredContent).toEqual({ base64: "W10=", mimeType: "application/json" });
  });

  test("refuses a reply that unpacks to more than the limit", async () => {
    const reply = { status: 200, headers: { "content-encoding": "gzip" }, body: gzipSync("x".repeat(2000)) };
    const { call } = await apiFor(readAndWrite, () => reply, { maxReplyBytes: 1000 });
    expect(await call("post_x")).toMatchObject({ code: "INVALID_RESULT", effect: "unknown" });
  });
});

describe("pages", () => {
  const parameters = [parameter("query", "page", { type: "integer" }), parameter("query", "state")];
  const linking = (link) => () => json([], 200, { link: `</first>; rel="first", <${link}>; title="a, b"; rel="next"` });

  test("gives the next page's input in the operation's own terms", async () => {
    const { call } = await oneOperation("GET /x", { parameters }, linking("?state=open&page=2"));
    expect((await call("op", { state: "open" })).result._meta.next).toEqual({ state: "open", page: 2 });
  });

  test("carries any other link signed, to the API's own origin", async () => {
    const other = await serveApi();
    const { call, send } = await oneOperation("GET /x", { parameters }, linking(`${other.origin}/v1/by-id/7?after=c`));
    const { next } = (await call("op", { state: "open" }, { caller: "ann" })).result._meta;
    expect((await send("op", next, { caller: "ann" })).url).toBe("/v1/by-id/7?after=c");
    const forged = { ...next, _next: next._next.replace("by-id", "admin") };
    for (const [input, caller] of [
      [forged, "ann"],
      [{ ...next, state: "closed" }, "ann"],
      [next, "bob"],
    ])
      expect(await call("op", input, { caller })).toMatchObject({ code: "INVALID_INPUT" });
    expect(other.seen).toEqual([]);
  });
});

describe("failures", () => {
  test.each([
    [422, "none"],
    [429, "none"],
    [499, "unknown"],
    [500, "unknown"],
    [503, "unknown"],
  ])("a write that gets %i has the effect %s, and is sent once", async (status, effect) => {
    const body = { message: "No", errors: [{ message: "title is empty" }] };
    const { call, seen } = await apiFor(readAndWrite, () => json(body, status, { "retry-after": "7" }));
    const message = expect.stringContaining(`got HTTP ${status}: No; title is empty.`);
    expect(await call("post_x")).toMatchObject({
      effect,
      code: "HTTP_ERROR",
      message,
      retryAfterSeconds: 7,
      details: { status, body },
    });
    expect(seen).toHaveLength(1);
    expect((await call("get_x")).effect).toBe("none");
  });

  test.each([
    ["FastAPI", { detail: [{ loc: ["body", "due", 0], msg: "Not a date", input: "x" }] }, "body.due.0: Not a date"],
    ["GitHub", { message: "Failed", errors: [{ field: "title", code: "missing" }] }, "Failed; title: missing"],
    ["JSON:API", { errors: [{ source: { pointer: "/data/age" }, detail: "Too low" }] }, "/data/age: Too low"],
    ["RFC 7807", { title: "Bad", "invalid-params": [{ name: "age", reason: "Too low" }] }, "Bad; age: Too low"],
    ["Stripe", { error: { param: "amount", message: "Too low" } }, "amount: Too low"],
    ["ASP.NET", { title: "Bad", errors: { Age: ["Too low"], Name: ["Empty"] } }, "Age: Too low; Name: Empty; Bad"],
    ["Rails", { errors: { title: ["is empty"], age: ["is low"] } }, "title: is empty; age: is low"],
    ["Django", { title: ["Required"], age: ["Too low"] }, "title: Required; age: Too low"],
    ["Zod", { issues: [{ path: ["to", 1], message: "Required" }] }, "to.1: Required"],
    ["Spring, whose path is no field", { path: "/x", error: "Bad Request" }, "Bad Request"],
    ["Nest", { message: ["a", "b", "c", "d", "e"] }, "a; b; c; and 2 more"],
    ["a lone list of messages", { errors: ["No"] }, "No"],
  ])("names the field in the error of %s", async (_, body, said) => {
    const { call } = await apiFor(readAndWrite, () => json(body, 422));
    expect((await call("post_x")).message).toBe(`"api.post_x" got HTTP 422: ${said}.`);
  });

  test("reads Retry-After as a date, and an error page as its words", async () => {
    const headers = { date: "Tue, 01 Dec 2026 10:00:00 GMT", "retry-after": "Tue, 01 Dec 2026 10:01:00 GMT" };
    const { call } = await apiFor(readAndWrite, () => ({
      status: 503,
      headers,
      body: "<style>p{}</style><p>Back soon</p>",
    }));
    expect(await call("get_x")).toMatchObject({
      retryAfterSeconds: 60,
      message: '"api.get_x" got HTTP 503: Back soon. The API asks for a wait of 60 s.',
    });
  });

  test("a lost connection, a cut reply and a timeout are unknown, and an API that is down is not", async () => {
    const lost = await apiFor(readAndWrite, (_, response) => void response.destroy());
    expect(await lost.call("post_x")).toMatchObject({ effect: "unknown", code: "CONNECTION_CLOSED" });
    const cut = await apiFor(readAndWrite, (_, response) => void response.write("[1,", () => response.destroy()));
    expect(await cut.call("post_x")).toMatchObject({ effect: "unknown", code: "CONNECTION_CLOSED" });
    const silent = await apiFor(readAndWrite, () => undefined, { callTimeoutMs: 50 });
    expect(await silent.call("post_x")).toMatchObject({ effect: "unknown", code: "REQUEST_TIMEOUT" });
    expect((await (await apiFor(readAndWrite, () => ({ status: 302 }))).call("post_x")).effect).toBe("unknown");
    const down = await apiFor(readAndWrite);
    down.stop();
    expect(await down.call("post_x")).toMatchObject({ effect: "none", code: "UPSTREAM_UNAVAILABLE" });
  });

  test.each([
    [307, 200, ["POST", "POST"], undefined],
    [303, 200, ["POST", "GET"], undefined],
    [303, 404, ["POST", "GET"], "unknown"],
    [302, 200, ["POST"], "unknown"],
  ])("a write that is redirected by %i to a %i", async (status, then, methods, effect) => {
    const { call, seen } = await apiFor(readAndWrite, ({ url }) =>
      url === "/y" ? json({}, then) : redirect(status, "/y"),
    );
    expect([(await call("post_x")).effect, seen.map(({ method }) => method)]).toEqual([effect, methods]);
  });
});

describe("credentials", () => {
  const securitySchemes = {
    query: { type: "apiKey", in: "query", name: "k" },
    header: { type: "apiKey", in: "header", name: "X-Shop" },
    cookie: { type: "apiKey", in: "cookie", name: "sid" },
    basic: { type: "http", scheme: "basic" },
    bearer: { type: "http", scheme: "bearer" },
  };
  const secured = (operation, answer, options) =>
    oneOperation("GET /x", operation, answer, options, { components: { securitySchemes } });

  test("puts each where its scheme says, if the operation names it", async () => {
    const credentials = { query: "q&", header: "h", cookie: "c", basic: { username: "é", password: "p" } };
    const security = [{ bearer: [], query: [] }, { query: [], cookie: [], basic: [] }, { header: [] }];
    const parameters = [parameter("query", "k"), parameter("query", "filter"), parameter("cookie", "more")];
    const { send, tool } = await secured({ security, parameters }, undefined, { credentials });
    const { url, headers } = await send("op", { filter: { k: "mine" }, more: { sid: "mine" } });
    expect([url, headers.cookie, headers.authorization, headers["x-shop"]]).toEqual([
      "/v1/x?k=q%26",
      "sid=c",
      "Basic w6k6cA==",
      "h",
    ]);
    expect(tool("op").inputSchema.properties).not.toHaveProperty("k");
    expect((await (await secured({ security: [] }, undefined, { credentials })).send("op")).url).toBe("/v1/x");
    await expect(secured({}, undefined, { credentials: { baerer: "t" } })).rejects.toThrow(
      /no security scheme "baerer".*bearer/,
    );
  });

  test("sends alternatives together, and warns once of each that it cannot send", async () => {
    const credentials = ({ caller }) => ({ basic: "a:b", bearer: "admin", header: caller, cookie: "c" });
    const security = [{ bearer: [] }, { basic: [] }, { header: [] }];
    const { send, logs } = await secured({ security }, undefined, { credentials, headers: { "X-Shop": "all" } });
    for (const caller of ["ann", "bob"]) {
      const { headers } = await send("op", {}, { caller });
      expect([headers.authorization, headers["x-shop"], headers.cookie]).toEqual(["Bearer admin", caller, undefined]);
    }
    expect(logs.map(([text]: any) => text)).toEqual([
      expect.stringContaining(`"cookie" is not sent where an operation's security does not name it`),
      'The credential for "basic" is not sent where "bearer" takes the header authorization',
      'The header X-Shop is replaced by the credential for "header"',
    ]);
  });

  test("gives each caller its own, and makes no call for one that has none", async () => {
    const headers = ({ caller }) => ({ Authorization: `Bearer ${caller.toUpperCase()}` });
    const { send, call, seen } = await secured({}, undefined, { headers });
    expect((await send("op", {}, { caller: "ann" })).headers.authorization).toBe("Bearer ANN");
    expect(await call("op")).toMatchObject({
      effect: "none",
      message: expect.stringContaining("its credentials could not be made"),
    });
    expect(seen).toHaveLength(1);
  });

  test.each([200, 400, 302])("shows none that a reply with %i repeats", async (status) => {
    const echo = ({ url, headers }) =>
      json({ message: `${url} ${headers["x-shop"]}` }, status, {
        link: `<${url}&after=1&again=${encodeURIComponent(KEY)}>; rel=next`,
        location: url,
      });
    const { call, logs } = await secured({}, echo, { credentials: { query: KEY, header: "header-secret-1" } });
    const shown = JSON.stringify([await call("op"), logs]);
    expect(shown).toContain("/v1/x");
    expect(shown).not.toMatch(/user-0123|header-secret/);
  });

  test("leaves data alone that only looks like one", async () => {
    const headers = { Authorization: "Bearer github_pat_0123456789", "X-Tenant": "a1b2c3d4e5f6a7b8c9d0e1f2" };
    const body = ["github...", headers["X-Tenant"]];
    expect((await (await secured({}, () => json(body), { headers })).call("op")).result.structuredContent).toEqual(
      body,
    );
  });

  test("follows a redirect to another origin only if it is allowed, and then takes none along", async () => {
    const other = await serveApi(() => json("there"));
    const answer = ({ url }) => redirect(302, `${other.origin}/file?sig=1&${url.split("?")[1]}`);
    const options = { credentials: { query: KEY, cookie: "c" }, headers: { "X-Own": "1" } };
    expect(await (await secured({}, answer, options)).call("op")).toMatchObject({
      effect: "none",
      details: { location: `${other.origin}/file?sig=1` },
    });
    expect(other.seen).toEqual([]);
    const { call } = await secured({}, answer, { ...options, allow: { redirects: [other.origin] } });
    expect((await call("op")).result.structuredContent).toBe("there");
    expect(other.seen.map(({ url, headers }) => [url, headers.cookie, headers["x-own"]])).toEqual([
      ["/file?sig=1", undefined, undefined],
    ]);
  });
});

test.each([
  ["+", "\\u002B"],
  ["=", "\\u003d"],
])("masks a credential in a successful reply whose JSON writes %s as %s", async (char, escape) => {
  const body = JSON.stringify({ id: 1, key: KEY }).replace(char, escape).replace(":1,", ":9007199254740993,");
  const { call } = await oneOperation("GET /x", {}, () => json(body), { headers: { "X-Api-Key": KEY } });
  const { result } = await call("op");
  expect(result.structuredContent).toEqual({ id: "9007199254740993", key: "[redacted]" });
  expect(result.content.map(({ text }) => text)).toEqual([
    '{"id":"9007199254740993","key":"[redacted]"}',
    "The reply held a credential, which is replaced by [redacted].",
  ]);
});
