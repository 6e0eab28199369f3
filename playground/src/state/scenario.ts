import { signal } from "@preact/signals";
import { MODE, PRESET, writeSwitch } from "../compile/switches.ts";
import type { Scenario } from "../example/scenarios.ts";
import { resumeRun, send } from "./call.ts";
import { EXAMPLE_SOURCE, draft, edit, type Draft } from "./draft.ts";
import { restartServer } from "./server.ts";

export const scenario = signal<Scenario | undefined>();
/** Edited apps, with their requests, that something else has taken the place of. The latest comes last. */
export const setAside = signal<readonly Draft[]>([]);

/** Whether the source is the example, with the switches in any position. */
export function isExample(source: string): boolean {
  const reset = (text: string): string => writeSwitch(writeSwitch(text, MODE, ""), PRESET, "");
  return reset(source) === reset(EXAMPLE_SOURCE);
}

/** The draft, unless its app is the example and so cannot be lost. */
export function worthKeeping(): Draft[] {
  return isExample(draft.value.source) ? [] : [draft.value];
}

export function loadExample(change: Partial<Draft> = {}): void {
  setAside.value = [...setAside.value, ...worthKeeping()];
  edit({ source: EXAMPLE_SOURCE, ...change });
  restartServer();
}

/** Runs on a new server, so that no earlier call has changed the data. */
export function playScenario(chosen: Scenario): Promise<void> {
  const source = writeSwitch(EXAMPLE_SOURCE, PRESET, chosen.preset);
  loadExample({ source, tool: "execute", script: chosen.script, fields: {} });
  scenario.value = chosen;
  return send();
}

export function fixAndContinue(script: string, runId: string): Promise<void> {
  edit({ script });
  return resumeRun(runId);
}
