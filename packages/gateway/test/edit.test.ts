import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openDocument } from "../../../dist/gateway/src/config/formats/open.js";
import { edited, sourceOf } from "../../../dist/gateway/src/setup/edit/edit.js";

const open = (name, text) => openDocument(name, Buffer.from(text));
const put = (path, value) => ({ put: path.split(".").map((key) => (/^\d$/.test(key) ? Number(key) : key)), value });
const drop = (path) => ({ drop: put(path, 0).put });

test.each<[string, string, any, string]>([
  ["a.json", '{"a":1}', put("b.c", 2), '{"a":1, "b": {"c":2}}'],
  ["a.json", "{}\n", put("b", [1]), '{\n  "b": [1]\n}\n'],
  [
    "a.json",
    '{\r\n\t"a": 1 // one\r\n}',
    put("b", { c: 2 }),
    '{\r\n\t"a": 1, // one\r\n\t"b": {\r\n\t\t"c": 2\r\n\t}\r\n}',
  ],
  ["a.json", '{\n  "a": 1,\n}', put("b", 2), '{\n  "a": 1,\n  "b": 2,\n}'],
  ["a.json", "{\n  // none yet\n}", put("b", 2), '{\n  // none yet\n  "b": 2\n}'],
  ["a.json", '{ "a": null }', put("a.0", 1), '{ "a": [1] }'],
  ["a.json", '{"a": [ // mine\n  1\n]}', put("a.0", 0), '{"a": [ // mine\n  0,\n  1\n]}'],
  ["a.json", '{\n  "a": 1, // one\n  // two\n  "b": 2\n}', drop("b"), '{\n  "a": 1 // one\n  // two\n}'],
  ["a.json", '{\n  "a": 1, // one\n  "b": 2\n}', drop("a"), '{\n  // one\n  "b": 2\n}'],
  ["a.json", '{ "a": 1, "b": 2 }', drop("b"), '{ "a": 1 }'],
  ["a.json", '{ "a": 1, "b": 2, "a": 3 }', drop("a"), '{ "b": 2 }'],
  ["a.toml", "x = 1", put("s.a", { k: "v" }), 'x = 1\n\n[s.a]\nk = "v"'],
  [
    "a.toml",
    "[s.a]\r\nk = 1\r\n\r\n# z\r\n[z]\r\n",
    put("s.b c", { k: 2 }),
    '[s.a]\r\nk = 1\r\n\r\n[s."b c"]\r\nk = 2\r\n\r\n# z\r\n[z]\r\n',
  ],
  ["a.toml", "[s]\na = { k = 1 } # one\nb.k = 2\nb.j = 3\n", drop("s.b"), "[s]\na = { k = 1 } # one\n"],
  ["a.toml", "s = { a = { k = 1 }, b = 2 }\n", drop("s.a"), "s = { b = 2 }\n"],
  ["a.toml", "[s.a]\nk = 1\n\n[z]\n\n[s.a.env]\nK = 1\n", drop("s.a"), "\n[z]\n"],
  ["a.toml", '[s.a]\nv = ["A"]\n', put("s.a.v.1", "B"), '[s.a]\nv = ["A", "B"]\n'],
  ["a.toml", "[[r]]\nk = 1\n", put("r.0", { k: 0 }), "[[r]]\nk = 0\n\n[[r]]\nk = 1\n"],
  ["a.toml", "[[r]]\nk = 0\n[[r]]\nk = 1\n", drop("r.0"), "[[r]]\nk = 1\n"],
  ["a.yaml", "s:\n    a: 1 # one\n# z\nz: 1\n", put("s.b", "on"), 's:\n    a: 1 # one\n    b: "on"\n# z\nz: 1\n'],
  ["a.yaml", "s: {} # none\nz: 1", put("s.b", 2), "s: # none\n  b: 2\nz: 1"],
  ["a.yaml", "s:\nz: 1", put("s.b", 2), "s:\n  b: 2\nz: 1"],
  ["a.yaml", "s: {a: 1}\n", put("s.b", 2), 's: {"a":1,"b":2}\n'],
  ["a.yaml", "s:\r\n- a\r\n", put("s.0", "z"), "s:\r\n- z\r\n- a\r\n"],
  ["a.yaml", "s:\n  a:\n    k: |\n      text\n  # b\n  b: 2\n", drop("s.a"), "s:\n  # b\n  b: 2\n"],
  ["a.yaml", "s:\n  a: 1\nz: 1\n", drop("s.a"), "s: {}\nz: 1\n"],
])("in %s, %j with %j", (name, before, edit, after) => {
  expect(edited(open(name, before), [edit]).text).toBe(after);
});

test("refuses a change that would take something else with it", () => {
  const document = open("a.yaml", "s:\n  a: &shared\n    k: 1\nz: *shared\n");
  expect(() => edited(document, [drop("s.a")])).toThrow("a.yaml:2:3: s.a: this cannot be changed without");
});

test.each<[string, (text: string) => Buffer, string]>([
  ["UTF-8 with a mark", (text) => Buffer.from(`\uFEFF${text}`), "日"],
  ["UTF-16 LE", (text) => Buffer.from(`\uFEFF${text}`, "utf16le"), "日"],
  ["UTF-16 BE without a mark", (text) => Buffer.from(text, "utf16le").swap16(), "日"],
  ["Windows-1252", (text) => Buffer.from(text.replace("€", "\x80"), "latin1"), "\\u65e5"],
])("a file in %s stays so", (_, encode, written) => {
  const { bytes } = edited(openDocument("a.json", encode('{"a":"é€"}')), [put("b", "日")]);
  expect(Buffer.from(bytes)).toEqual(encode(`{"a":"é€", "b": "${written}"}`));
});

test.each([
  ["codex.toml", "mcp_servers"],
  ["goose.yaml", "extensions"],
  ["zed.jsonc", "context_servers"],
  ["opencode.jsonc", "mcp"],
])("in %s, any entry can be added and removed without a trace, and any server comes back", (name, list) => {
  const text = readFileSync(join(import.meta.dirname, "fixtures/configs", name), "utf8");
  const words = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.constantFrom("a: b", "# c", "x\ny", "C:\\t", "1.10", "no", '"""', "\x7F"),
  );
  const entry = fc.record({
    command: words,
    args: fc.array(words),
    env: fc.dictionary(
      words.filter((key) => key !== "__proto__"),
      words,
      { minKeys: 1, noNullPrototype: true },
    ),
  });
  const endings = fc.constantFrom(text, text.replaceAll("\n", "\r\n"), text.trimEnd());
  fc.assert(
    fc.property(endings, words, entry, fc.nat(), (saved, key, value, pick) => {
      const document = open(name, saved);
      const path = [list, `new${key}`];
      const added = edited(document, [{ put: path, value }]);
      expect(added.at(path)).toEqual(value);
      expect(edited(added, [{ drop: path }]).text).toBe(saved);

      const names = Object.keys(document.at([list]));
      const own = [list, names[pick % names.length]];
      const source = sourceOf(document, own);
      const back = edited(document, [{ drop: own }, { put: own, value: document.at(own), source }]);
      expect(
        back.text
          .trimEnd()
          .split(/,?\r?\n/)
          .filter(Boolean)
          .sort(),
      ).toEqual(
        saved
          .trimEnd()
          .split(/,?\r?\n/)
          .filter(Boolean)
          .sort(),
      );
    }),
    { seed: 19, numRuns: 25 },
  );
});
