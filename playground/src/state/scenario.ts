import { computed } from "@preact/signals";
import type { Scenario } from "../example/scenarios.ts";
import { send } from "./call.ts";
import { EXAMPLE_SOURCE, draft, edit } from "./draft.ts";
import { replaceDraft } from "./drafts.ts";
import { draftOf, isExample, scenarioOf } from "./example.ts";
import { restartServer } from "./server.ts";

/** Any edit that could change a scenario's outcome ends it. */
export const scenario = computed(() => scenarioOf(draft.value));

/** Runs on a new server, so that no earlier call has changed the data. */
export function playScenario(chosen: Scenario): Promise<boolean> {
  replaceDraft(draftOf(chosen));
  restartServer();
  return send();
}

/** Puts the example in place of the app, and leaves the request. */
export function resetApp(): void {
  if (isExample(draft.value.source)) edit({ source: EXAMPLE_SOURCE });
  else replaceDraft({ ...draft.value, source: EXAMPLE_SOURCE });
  restartServer();
}

export function fixAndContinue(script: string, runId: string): Promise<boolean> {
  edit({ script });
  return send(runId);
}
