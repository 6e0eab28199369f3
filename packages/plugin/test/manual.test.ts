import { readFileSync } from "node:fs";
import { AUDIT_EVENT_TYPES, codeCallVmPresetSchema } from "codecall";
import { expect, test } from "vitest";
import { PRESETS } from "../../core/src/model/presets.js";

const page = (name) => readFileSync(new URL(`../../../docs/${name}.md`, import.meta.url), "utf8");

test("the manual's table of presets has their values", () => {
  const table = /### Presets[^|]*((?:\|.*\n)+)/.exec(page("options"))![1];
  const [head, , ...rows] = table
    .trim()
    .split("\n")
    .map((line) =>
      line
        .split("|")
        .slice(1, -1)
        .map((cell) => cell.replace(/[`,]/g, "").trim()),
    );
  const shown = (value) => (value === Infinity ? "none" : value >= 2 ** 20 ? `${value / 2 ** 20} MiB` : `${value}`);
  const flat = (preset) => Object.assign({}, ...Object.values(preset));
  const presets = codeCallVmPresetSchema.options;
  expect([head, rows.length]).toEqual([["", ...presets], 17]);
  expect(rows).toEqual(rows.map(([field]) => [field, ...presets.map((name) => shown(flat(PRESETS[name])[field]))]));
});

test("the manual lists every audit event", () => {
  const listed = [...page("audit").matchAll(/`(codecall:[\w:-]+)`/g)].map(([, type]) => type);
  expect(listed.sort()).toEqual(Object.values(AUDIT_EVENT_TYPES).sort());
});
