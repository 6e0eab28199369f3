import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { hasIsolatedVm } from "../../sandbox/test/harness.js";
import { READ, shared, start } from "./harness.js";

const HELPERS = [
  "Buffer",
  "DOMParser",
  "Node",
  "XMLSerializer",
  "CSV",
  "YAML",
  "parseLiteral",
  "AbortController",
  "AbortSignal",
];
const q = JSON.stringify;

describe.each(hasIsolatedVm ? ["isolated-vm", "quickjs"] : ["quickjs"])("a script's helpers on %s", (engine) => {
  let given: unknown;
  const open = shared({ engine, tools: { given: { ...READ, execute: () => given } }, vm: { timeoutMs: 30_000 } });

  /** Runs `work` in the sandbox on each input, and gives its values, or what it threw as text. */
  async function each(work: string, inputs: unknown[]) {
    given = inputs;
    const { execute } = await open();
    const reply = await execute(`const results = [];
      for (const input of await callTool("given")) {
        try { results.push(await (${work})(input)); } catch (error) { results.push(error.name + ": " + error.message); }
      }
      return results`);
    expect(reply).toMatchObject({ status: "ok" });
    return reply.result;
  }

  /** One script for a whole table, since loading a library takes longer than a case. */
  async function table(work: string, cases: [unknown, unknown][]) {
    const results = await each(
      work,
      cases.map(([input]) => input),
    );
    expect(cases.map(([input], index) => [input, results[index]])).toEqual(cases);
  }

  const expressions = (prelude: string, cases: [string, unknown][]) =>
    table(
      `(code) => { ${prelude}; return ({${cases.map(([code]) => `${q(code)}: async () => ${code}`)}})[code](); }`,
      cases,
    );

  /** Compares inside the script, whose own result has a limit. */
  const mismatches = async (work: string, cases: [unknown, unknown][]) =>
    (
      await each(
        `async ([input, expected]) => { const got = await (${work})(input); return JSON.stringify(got) === JSON.stringify(expected) ? 0 : { input, got, expected }; }`,
        cases,
      )
    ).filter(Boolean);

  const sample = (arbitrary) => fc.sample(arbitrary, { seed: 16, numRuns: 100 }) as any[];
  const awkward = fc.string({ unit: fc.constantFrom(..."a1 ,;\"'\\\n\r\t:#-é😀\ufeff"), maxLength: 6 });

  test("Buffer does what Node's does", async () => {
    const convert = ([text, bytes]) =>
      (["utf8", "base64", "base64url", "hex", "latin1", "utf16le"] as const).map((encoding) => [
        Buffer.from(bytes).toString(encoding),
        Buffer.from(Buffer.from(text).toString(encoding), encoding).toString("hex"),
        Buffer.byteLength(text),
      ]);
    const cases = sample(fc.tuple(awkward, fc.array(fc.nat(255))));
    expect(
      await mismatches(
        `${convert}`,
        cases.map((input) => [input, convert(input)]),
      ),
    ).toEqual([]);
    await expressions("", [
      ['Buffer.from("hi")', { type: "Buffer", data: [104, 105] }],
      ['`${Buffer.from(JSON.parse(JSON.stringify(Buffer.from("é"))))}`', "é"],
      ['Buffer.concat([Buffer.from("ab"), new Uint8Array([99])]).subarray(1).toString()', "bc"],
      ['Buffer.from("aGVs\\nbG8=", "base64").toString("utf-8", 1, 3)', "el"],
      ['Buffer.from("00000100", "hex").readUInt32BE(0)', 256],
      ['[Buffer.isBuffer(Buffer.alloc(1)), Buffer.from("") instanceof Uint8Array]', [true, true]],
      ['Buffer.from("a", "klingon")', "TypeError: Unknown encoding: klingon"],
    ]);
  });

  test("CSV.parse keeps every cell, or says why not", () =>
    table("(args) => CSV.parse(...args)", [
      [['\ufeffid,note\r\n007,"a, ""b""\r\nc"\r\n'], [{ id: "007", note: 'a, "b"\r\nc' }]],
      [
        ['a,b\n1,5" nail\r\n2,"x"\r3,y\n\n'],
        [
          { a: "1", b: '5" nail' },
          { a: "2", b: "x" },
          { a: "3", b: "y" },
        ],
      ],
      [["a,a,a_2,,\n1,2,3,4,5"], [{ a: "1", a_3: "2", a_2: "3", "": "4", _2: "5" }]],
      [["__proto__,constructor\n1,2"], JSON.parse('[{"__proto__":"1","constructor":"2"}]')],
      [
        ["a,b\n1\n\n2,3,"],
        [
          { a: "1", b: null },
          { a: "2", b: "3" },
        ],
      ],
      [["a\n1\n\n2\n"], [{ a: "1" }, { a: "" }, { a: "2" }]],
      [
        ["a\n1\n\n2\n", { skipEmptyLines: true }],
        [{ a: "1" }, { a: "2" }],
      ],
      [["a\tb\n1,5\t2", { delimiter: "\t" }], [{ a: "1,5", b: "2" }]],
      [
        ["a,b\n1,2,3", { header: false }],
        [
          ["a", "b"],
          ["1", "2", "3"],
        ],
      ],
      [["1,2", { columns: ["x", "y"] }], [{ x: "1", y: "2" }]],
      [[""], []],
      [["a,b\n"], []],
      [["a,b\n1,2,3"], expect.stringContaining("SyntaxError: CSV.parse: row 2 has 3 cells for 2 columns")],
      [['a,b\n1,"2\n3,4'], "SyntaxError: CSV.parse: Quoted field unterminated in row 2"],
      [["a", { cast: true }], expect.stringContaining('CSV.parse has no option "cast"')],
      [["a", { delimiter: "" }], expect.stringContaining("TypeError: The delimiter")],
      [[{ text: "a" }], "TypeError: CSV.parse needs a string, and got an object"],
    ]));

  test("CSV.stringify writes every field, and parses back", async () => {
    await table("(args) => CSV.stringify(...args)", [
      [[[{ a: 1 }, { b: "x,y", c: { d: [null] }, a: null }]], 'a,b,c\n1,,\n,"x,y","{""d"":[null]}"\n'],
      [[[[1, true], ["a;b"]], { delimiter: ";" }], '1;true\n"a;b"\n'],
      [[[{ a: 1, b: 2 }], { columns: ["b"], header: false }], "2\n"],
      [[[]], ""],
      [[["a"]], "TypeError: CSV.stringify needs an array of objects, or an array of arrays"],
    ]);
    const tables = sample(
      fc
        .uniqueArray(awkward, { minLength: 1, maxLength: 3 })
        .chain((names) => fc.array(fc.record(Object.fromEntries(names.map((name) => [name, awkward]))))),
    );
    expect(
      await mismatches(
        "(rows) => CSV.parse(CSV.stringify(rows))",
        tables.map((rows) => [rows, rows]),
      ),
    ).toEqual([]);
  });

  test("YAML keeps documents, digits, keys and tags", async () => {
    await table("([method, input]) => YAML[method](input)", [
      [["parse", "---\na: [1, no, 2024-01-02, 0x10]\nb: |\n  x\n---\n"], { a: [1, "no", "2024-01-02", 16], b: "x\n" }],
      [
        ["parse", "9007199254740993: [-12345678901234567890, 9007199254740991]"],
        { "9007199254740993": ["-12345678901234567890", 9007199254740991] },
      ],
      [["parse", "a: &a { x: 1, y: 1 }\nb: { <<: *a, y: 2 }"], { a: { x: 1, y: 1 }, b: { x: 1, y: 2 } }],
      [
        ["parse", "a: &n !Ref bucket\nb: *n\nc: !Join [1, !Sub x]"],
        { a: { "!Ref": "bucket" }, b: { "!Ref": "bucket" }, c: { "!Join": [1, { "!Sub": "x" }] } },
      ],
      [["parse", "__proto__: 1"], JSON.parse('{"__proto__":1}')],
      [
        ["parse", "!!binary aGk="],
        [104, 105],
      ],
      [["parse", "# nothing"], null],
      [
        ["parseAll", "a: 1\n---\nnull\n---\n- 2\n---\n"],
        [{ a: 1 }, null, [2]],
      ],
      [
        ["parse", "a: 1\n---\nb: 2"],
        "SyntaxError: YAML.parse: the text holds 2 documents. YAML.parseAll(text) gives them as an array",
      ],
      [["parse", '1: a\n"1": b'], 'SyntaxError: YAML.parse: the key "1" is repeated at line 2, column 1'],
      [["parse", "a: 1\nb: [2"], expect.stringMatching(/^SyntaxError: YAML.parse: .* at line 2, column 6$/)],
      [["stringify", { a: ["no", "1", 1], b: null }], 'a:\n  - "no"\n  - "1"\n  - 1\nb: null\n'],
    ]);
    const values = sample(
      fc.dictionary(awkward, fc.oneof(awkward, fc.integer(), fc.array(awkward, { maxLength: 2 })), { maxKeys: 3 }),
    );
    expect(
      await mismatches(
        "(value) => YAML.parse(YAML.stringify(value))",
        values.map((value) => [value, value]),
      ),
    ).toEqual([]);
  });

  test("parseLiteral reads Python's and JavaScript's data, and no code", async () => {
    const refused = (text) => `SyntaxError: parseLiteral: ${text}`;
    await table("parseLiteral", [
      ["[{'a': None, 'b': True}, False,]", [{ a: null, b: true }, false]],
      [
        "[(), (1), (1,), (1, 2), {3}, {4, 5,}, set(), frozenset({6}), {}]",
        [[], 1, [1], [1, 2], [3], [4, 5], [], [6], {}],
      ],
      [
        "{ a: 1, $b: `x`, 2: null, -3: 0, (1, 'a'): 4, info: 5, /* c */ } // d",
        { a: 1, $b: "x", 2: null, "-3": 0, '[1,"a"]': 4, info: 5 },
      ],
      [String.raw`[b'\xff\u1', u"it's", r'\n\'', 'a' 'b', '''x'y''']`, ["ÿ\\u1", "it's", "\\n\\'", "ab", "x'y"]],
      [String.raw`'\a\b\f\n\r\t\v\\\'\"\0\101\x41\u00e9\U0001F600\u{41}\/\d'`, "\x07\b\f\n\r\t\v\\'\"\0AAé😀A/\\d"],
      ["'a\\\nb'", "ab"],
      ["[1_000, -.5, 1e3, 0xff, 0o7, 0b11, 5L, 6n, +1.]", [1000, -0.5, 1000, 255, 7, 3, 5, 6, 1]],
      [
        "{9007199254740993: -9007199254740993, 1: 9007199254740991}",
        { "9007199254740993": "-9007199254740993", 1: 9007199254740991 },
      ],
      ["{'__proto__': 1}", JSON.parse('{"__proto__":1}')],
      ["[1,\n  f(2)]", refused('expected a value, but found "f(2)]" at line 2, column 3')],
      ["1 + 1", refused('expected the end of the text, but found "+ 1" at line 1, column 3')],
      ["[1 2]", refused('expected "," or "]", but found "2]" at line 1, column 4')],
      ["[1,", refused("expected a value, but found the end of the text at line 1, column 4")],
      ["{1: 'a', '1': 'b'}", refused('the key "1" is repeated at line 1, column 10')],
      ["['a]", refused("the string is never closed at line 1, column 2")],
      ["`${1}`", refused("a template's ${} is code, not a value at line 1, column 2")],
      ["010", refused("010 could be octal or decimal at line 1, column 1")],
      ["0x_", refused("0x_ does not fit a number at line 1, column 1")],
      [String.raw`'\N{BULLET}'`, refused("\\N{} escapes are not supported at line 1, column 2")],
      ["[".repeat(201), refused("the value nests over 200 levels deep at line 1, column 201")],
    ]);
    await table("(text) => parseLiteral(text).map(String)", [
      ["[nan, -inf, NaN, Infinity, undefined]", ["NaN", "-Infinity", "NaN", "Infinity", "undefined"]],
    ]);
    const values = sample(fc.jsonValue({ stringUnit: "binary", maxDepth: 3 })).filter(
      (value) => !/(?<![\d.])\d{16}/.test(q(value)),
    );
    expect(
      await mismatches(
        "parseLiteral",
        values.map((value) => [q(value), value]),
      ),
    ).toEqual([]);
  });

  test("DOMParser reads HTML as a browser does", () => {
    const page = `<title> A &amp; B </title><meta name=a content=b><p id=p class="x  y" data-row-id=7 @click=go>caf&eacute;&nbsp;<B>b<p>two
      <table><tfoot><tr><td>f</tfoot><tr><th colspan=2>h<tr><td>1<td><a HREF="/a?x=1&amp;y=2">2</a></table></b>
      <select><option>a<option value=2 selected>b</select><svg viewBox="0 0 1 1"><linearGradient/></svg>
      <template><i>t</i></template><script>1 < 2</script>`;
    return expressions(
      `const parse = (text) => new DOMParser().parseFromString(text, "text/html"), doc = parse(${q(page)}), $ = (s) => doc.querySelector(s)`,
      [
        ['parse("<td>a</td><li>b &lt; c")', "<html><head></head><body>a<li>b &lt; c</li></body></html>"],
        ['[parse("").body.innerHTML, doc.title, $("meta").content]', ["", "A & B", "b"]],
        ['[$("p").textContent, $("p").tagName, $("p").nodeName, $("p").localName]', ["café\u00a0b", "P", "P", "p"]],
        [
          '[$("#p").className, $(".y").classList.contains("x"), $("p").dataset, $("p").getAttribute("@click")]',
          ["x  y", true, { rowId: "7" }, "go"],
        ],
        ['doc.querySelectorAll("table > tbody > tr").length', 2],
        ['[...$("table").rows].map((row) => [...row.cells].map((cell) => cell.innerText))', [["h"], ["1", "2"], ["f"]]],
        ['[$("th").colSpan, $("a").closest("td").cellIndex, $("a").closest("tr").rowIndex]', [2, 1, 1]],
        [
          '[$("a").href, $("A[href^=\'/a\']").getAttribute("HREF"), $("a").getAttribute("id"), $("nav")]',
          ["/a?x=1&y=2", "/a?x=1&y=2", null, null],
        ],
        [
          '$("tbody").querySelectorAll("table td:nth-child(2), :scope > tr:not(:has(td))")',
          ['<tr><th colspan="2">h</th></tr>', '<td><a href="/a?x=1&amp;y=2">2</a></td>'],
        ],
        [
          '[doc.getElementsByTagName("TD").item(1).textContent, doc.getElementsByClassName("y x").length, doc.getElementById("p").matches("p.x")]',
          ["1", 1, true],
        ],
        [
          '[$("select").value, $("[viewBox] linearGradient").tagName, $("i"), $("template").content.firstChild]',
          ["2", "linearGradient", null, "<i>t</i>"],
        ],
        [
          '[$("p").firstChild.nodeType === Node.TEXT_NODE, $("script").innerHTML, doc.cloneNode(true).body.tagName]',
          [true, "1 < 2", "BODY"],
        ],
        ['($("tfoot").innerHTML = "<td>new", $("tfoot td").remove(), $("tfoot"))', "<tfoot><tr></tr></tfoot>"],
        [
          '((list) => [list.children.length, list.firstChild.remove(), list.children.length])(parse("<p>".repeat(40)).body)',
          [40, null, 39],
        ],
        ['$("p[")', expect.stringContaining('SyntaxError: "p[" is not a valid selector')],
      ],
    );
  });

  test("DOMParser reads XML with its namespaces, and refuses what is not well-formed", () => {
    const feed = `\n<?xml version="1.0"?><feed xmlns="urn:a" xmlns:dc="urn:dc"><link href="a?b&amp;c">l</link><pubDate><![CDATA[<1>]]></pubDate><dc:creator>&#233;</dc:creator></feed>`;
    const malformed = expect.stringMatching(/^SyntaxError: The XML is not well-formed: .* line 1, character \d+$/);
    return expressions(
      `const parse = (text, type = "text/xml") => new DOMParser().parseFromString(text, type), doc = parse(${q(feed)}, "application/atom+xml")`,
      [
        [
          '[doc.querySelector("link").getAttribute("href"), doc.querySelector("feed > link").textContent]',
          ["a?b&c", "l"],
        ],
        ['[doc.querySelector("pubDate").textContent, doc.querySelector("pubdate")]', ["<1>", null]],
        [
          '[doc.querySelector("creator"), doc.querySelector("dc\\\\:creator"), doc.getElementsByTagName("dc:creator")[0], doc.getElementsByTagNameNS("urn:dc", "creator")[0]].map((e) => e.textContent)',
          ["é", "é", "é", "é"],
        ],
        ['doc.getElementsByTagName("*").map((e) => e.tagName)', ["feed", "link", "pubDate", "dc:creator"]],
        ["new XMLSerializer().serializeToString(parse(\"<a b='1'><c/></a>\"))", '<a b="1"><c/></a>'],
        ...["<a><b></a>", "<a>", "<a/><b/>", "<a>&nbsp;</a>", "<a>b & c</a>", "<a b=1/>", "plain"].map(
          (text): [string, unknown] => [`parse(${q(text)})`, malformed],
        ),
        ['parse("")', expect.stringContaining("SyntaxError: The XML is not well-formed")],
        ['parse("<a/>", "xml")', expect.stringContaining("TypeError: parseFromString needs")],
      ],
    );
  });

  test("an AbortSignal aborts once, with its reason", () =>
    expressions("const c = new AbortController(), seen = []", [
      [
        '(c.signal.addEventListener("abort", (e) => seen.push(e.target.reason)), c.abort("why"), c.abort("again"), seen)',
        ["why"],
      ],
      ["(c.abort(), c.signal.throwIfAborted())", "AbortError: This operation was aborted"],
      ["((any) => [any.aborted, c.abort(1), any.reason])(AbortSignal.any([c.signal]))", [false, null, 1]],
      ['AbortSignal.any([c.signal, AbortSignal.abort("early")]).reason', "early"],
      [
        "new Promise((_, reject) => (AbortSignal.any([AbortSignal.timeout(1)]).onabort = (e) => reject(e.target.reason)))",
        "TimeoutError: The operation was aborted due to timeout",
      ],
      // The script ends without waiting for this one.
      ["AbortSignal.timeout(1e9).aborted", false],
    ]));

  test("crypto.subtle.digest gives Node's digests", () =>
    table(
      'async (name) => Buffer.from(await crypto.subtle.digest(name, new TextEncoder().encode("-é").subarray(1))).toString("hex")',
      [
        ...["SHA-1", "SHA-256", "SHA-384", "sha-512"].map((name): [string, string] => [
          name,
          createHash(name.replace("-", "")).update("é").digest("hex"),
        ]),
        [{ name: "SHA-1" }, createHash("sha1").update("é").digest("hex")],
        ["MD5", 'NotSupportedError: digest supports SHA-1, SHA-256, SHA-384, SHA-512, not "MD5"'],
      ],
    ));

  test("a helper is loaded when it is read, and what a script does to it ends with that script", async () => {
    const { execute } = await open();
    const script = `const lazy = () => ${q(HELPERS)}.filter((name) => Object.getOwnPropertyDescriptor(globalThis, name).get).length;
      return [lazy(), CSV.left ?? (CSV.left = "first"), CSV.left = "later", lazy()]`;
    for (let round = 0; round < 3; round++) expect((await execute(script)).result).toEqual([9, "first", "later", 8]);
  });

  test("a script's own names win, and do not disturb the helpers", async () => {
    const { execute } = await open();
    const script = `const Buffer = 1; class AbortController { own = 2 } function parseLiteral() { return 3 } YAML = 4;
      atob = TextEncoder = define = null;
      return [Buffer, new AbortController().own, parseLiteral(), YAML, CSV.parse("a\\n5")[0].a, new DOMParser().parseFromString("&euro;", "text/html").body.textContent]`;
    expect((await execute(script)).result).toEqual([1, 2, 3, 4, "5", "€"]);
  });
});

test("a tool's namespace wins over a helper of its name", async () => {
  const { execute } = await start({
    tools: Object.fromEntries(HELPERS.map((name) => [`${name}.own`, { ...READ, execute: () => name }])),
  });
  expect((await execute(`return [${HELPERS.map((name) => `await ${name}.own()`)}]`)).result).toEqual(HELPERS);
});

test("vm.disabledGlobals refuses each helper, and agentscript has none", async () => {
  const names = [...HELPERS, "crypto"];
  const [disabled, subset] = await Promise.all([
    start({ tools: {}, vm: { disabledGlobals: names } }),
    start({ tools: {}, vm: { dialect: "agentscript" } }),
  ]);
  for (const name of names) {
    expect(q(await disabled.execute(`return typeof ${name}`))).toContain(`${name} is disabled by vm.disabledGlobals`);
    expect(q(await subset.execute(`return typeof ${name}`))).toContain("Unknown identifier");
  }
});

test("random bytes and timeouts replay, so a resumed script repeats no write", async () => {
  const keys: string[] = [];
  let down = true;
  const tools = {
    save: { execute: ({ key }) => void keys.push(key) },
    check: { ...READ, execute: () => (down ? Promise.reject(new Error("down")) : true) },
  };
  const { execute, codeCall } = await start({ tools });
  const failed = await execute(`await new Promise((done) => (AbortSignal.timeout(1).onabort = done));
    const key = Buffer.from(crypto.getRandomValues(new Uint32Array(4)).buffer).toString("hex") + Date.now();
    await callTool("save", { key });
    await callTool("check");
    return key`);
  down = false;
  const resumed = await codeCall.execute({ resume: failed.runId });
  expect(keys).toEqual([resumed.result]);
  expect(new Set(resumed.result.slice(0, 32)).size).toBeGreaterThan(5);
});
