import { formOf } from "#schema";
import { expect, test } from "vitest";

test.each([
  ['{"a": [1, true, null], "b": "it\'s"}', "JSON"],
  [`[${'{"note": "a long, long text"}, '.repeat(500)}1]`, "JSON"],
  ['{"a":1}\n{"a":2}\n', "JSON Lines"],
  ["[{'a': None, 'b': \"it's\"}]", "Python literal"],
  ["[(1, 2.5), (2, None)]", "Python literal"],
  ['id,name\r\n1,"Doe, Jo"\r\n2,"two\nlines"\r\n', "CSV"],
  [`id;name\n${"1;Ann\n".repeat(2000)}`, "CSV"],
  ["id\tname\n1\tAnn", "TSV"],
  ["# Deploy\nname: web\nports:\n  - 80\n", "YAML"],
  ["<!DOCTYPE html><html></html>", "HTML"],
  ['<?xml version="1.0"?><feed/>', "XML"],
  ["[FILE] a.txt\n[DIR] src", "prose"],
  ["Commit: 1a2b\nAuthor: Ann\nDate: today", "prose"],
  ["Hello, Ann\nGoodbye, Bob", "prose"],
  ["pong", undefined],
  ["", undefined],
])("the form of text %#", (text, form) => {
  expect(formOf(text)).toBe(form);
});
