// Tells what the playground supplied from what a visitor typed.
import { MODE, PRESET, writeSwitch } from "../compile/switches.ts";
import { SCENARIOS, type Scenario } from "../example/scenarios.ts";
import { EXAMPLE_SOURCE, type Draft } from "./draft.ts";

/** Parsing the example takes too long to do at each keystroke. */
const examples = new Map<string, string>();

function exampleWith(preset: string, mode: string = MODE.fallback): string {
  const key = `${preset} ${mode}`;
  if (!examples.has(key)) examples.set(key, writeSwitch(writeSwitch(EXAMPLE_SOURCE, PRESET, preset), MODE, mode));
  return examples.get(key)!;
}

/** Whether the source is the example, with the switches in any position. */
export function isExample(source: string): boolean {
  const written = (values: object): string[] => Object.keys(values).filter((value) => source.includes(`"${value}"`));
  return written(PRESET.values).some((preset) =>
    written(MODE.values).some((mode) => source === exampleWith(preset, mode)),
  );
}

export function draftOf({ preset, script }: Scenario): Draft {
  return { source: exampleWith(preset), tool: "execute", script, fields: {}, args: {} };
}

/** The scenario that running the draft would play. */
export function scenarioOf(given: Draft): Scenario | undefined {
  const found = withScriptOf(given);
  return found && given.tool === "execute" && given.source === exampleWith(found.preset) ? found : undefined;
}

export function holdsTypedText(given: Draft): boolean {
  return !withScriptOf(given) || Object.keys(given.args).length > 0 || !isExample(given.source);
}

function withScriptOf({ script, fields }: Draft): Scenario | undefined {
  if (Object.values(fields).some(Boolean)) return undefined;
  return SCENARIOS.find((each) => script === each.script || script === each.fix);
}
