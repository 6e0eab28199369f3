import type { Program } from "#agentscript";
import type { Run } from "../gate/run.js";
import type { StartData } from "../guest/runtime.js";
import type { RunInput } from "../journal/run-record.js";
import type { Profile } from "../model/profile.js";
import type { Access } from "../policy/access.js";
import type { ScriptApi } from "./api.js";
import type { ScriptValues } from "./kept-values.js";

/** All that one attempt at a script needs in order to start. */
export interface CompiledScript {
  readonly api: ScriptApi;
  readonly input: RunInput;
  readonly profile: Profile;
  readonly program: Program;
  readonly access: Access;
  readonly namespaces: StartData["namespaces"];
  readonly run: Run;
  /** Undefined when the script cannot keep values. */
  readonly values: ScriptValues | undefined;
}
