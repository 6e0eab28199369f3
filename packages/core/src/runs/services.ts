import type { GateServices } from "../gate/services.js";
import type { RunPlace } from "../journal/claim.js";
import type { Questions } from "../journal/questions.js";
import type { EngineRequest } from "../model/request.js";
import type { RunStore } from "../model/store.js";
import type { OpenForms } from "./open-forms.js";
import type { OpenRuns } from "./open-runs.js";

/** What a run needs of the engine. */
export interface RunServices extends GateServices {
  readonly store: RunStore;
  readonly openRuns: OpenRuns;
  readonly questions: Questions;
  readonly openForms: OpenForms;
}

export function placeOf({ store, settings, logger }: RunServices, { caller }: EngineRequest): RunPlace {
  return { store, ttlMs: settings.runs.ttlMs, owner: caller.runOwner, logger };
}
