import { expect, test } from "vitest";
import { PRESET, readSwitch, writeSwitch } from "../src/compile/switches.ts";

const init = (options: string) =>
  `// CodeCallPlugin.init({ vm: { preset: "no" } })\nconst a = CodeCallPlugin.init(${options});`;

test.for([
  ["", "secure", '{ vm: { preset: "full" } }'],
  ["{}", "secure", '{ vm: { preset: "full" },}'],
  ["{ vm: { maxSteps: 1 } }", "secure", '{ vm: { preset: "full", maxSteps: 1 } }'],
  [`/* why */ { "vm": { preset: 'metered' } }`, "metered", '/* why */ { "vm": { preset: "full" } }'],
  ['{ ...rest, vm: { preset: "balanced" } }', "balanced", '{ ...rest, vm: { preset: "full" } }'],
  ['{ other: { preset: "x" } }', "secure", '{ vm: { preset: "full" }, other: { preset: "x" } }'],
] as const)("reads and sets the preset in init(%s)", ([options, value, written]) => {
  expect(readSwitch(init(options), PRESET)).toBe(value);
  expect(writeSwitch(init(options), PRESET, "full")).toBe(init(written));
});

test.for([
  "options",
  "{ vm }",
  "{ vm: { preset: pick() } }",
  '{ vm: { preset: "full" }, ...rest }',
  "{ useFactory: () => ({}) }",
])("leaves init(%s) alone, since the text does not tell the preset", (options) => {
  expect(readSwitch(init(options), PRESET)).toBeUndefined();
  expect(writeSwitch(init(options), PRESET, "full")).toBe(init(options));
});
