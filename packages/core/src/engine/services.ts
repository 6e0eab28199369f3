import type { AnswerCache } from "../catalogue/answer-cache.js";
import type { Catalogue } from "../catalogue/catalogue.js";
import type { RunServices } from "../runs/services.js";
import type { ScriptApi } from "../script/api.js";
import type { ScriptServices } from "../script/services.js";
import type { Learning } from "./learning.js";

/** What the meta-tools need of the engine. */
export interface Services extends RunServices, ScriptServices {
  readonly catalogue: Catalogue;
  readonly cache: AnswerCache;
  readonly learning: Learning;
  /** What execute offers its scripts. */
  readonly scriptApi: ScriptApi;
}
