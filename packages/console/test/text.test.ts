import fc from "fast-check";
import { expect, test } from "vitest";
import { oneLine, splitInvisible } from "../../ui/invisible.ts";
import { indentJson, scanJson } from "../../ui/json-text.ts";

test.for([
  ["a\u202Eb\u2066\u2069", "a\\u202eb\\u2066\\u2069"],
  ["zero\u200Bwidth\u00ADsoft\uFEFF", "zero\\u200bwidth\\u00adsoft\\ufeff"],
  ["\u{E0041}\uFE0F\u3164\u2800\u00A0", "\\udb40\\udc41\\ufe0f\\u3164\\u2800\\u00a0"],
  ["\0\r\x1B\ud800\u2028\n\t", "\\u0000\\u000d\\u001b\\ud800\\u2028\\u000a\\u0009"],
  ["École 東京 שלום 🙂", "École 東京 שלום 🙂"],
])("%j is shown as %s", ([text, shown]) => {
  expect(oneLine(text)).toBe(shown);
});

test("indenting keeps long integers, repeated keys and text that is cut short", () => {
  expect(indentJson('{"id":9007199254740993,"id":1.10,"a":[],"b":[1,{"c":"}\\""}],"d":[1,2],"e":"cut...')).toBe(
    '{\n  "id": 9007199254740993,\n  "id": 1.10,\n  "a": [],\n  "b": [\n    1,\n    { "c": "}\\"" }\n  ],\n  "d": [1, 2],\n  "e": "cut...',
  );
});

test("what is shown of any JSON reads back as the same value, and scanning any text loses nothing", () => {
  const options = { seed: 18, numRuns: 300 };
  const readsBack = (json: string) => {
    expect(JSON.parse(splitInvisible(indentJson(json)).join(""))).toEqual(JSON.parse(json));
  };
  fc.assert(fc.property(fc.json({ stringUnit: "binary" }), readsBack), options);
  const isWhole = (text: string) => {
    let scanned = "";
    scanJson(text, (token) => (scanned += token));
    expect(scanned).toBe(text);
  };
  fc.assert(fc.property(fc.string({ unit: fc.constantFrom(...'{}[]",:\\ \n\u00a0a1') }), isWhole), options);
});
