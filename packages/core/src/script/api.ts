import type { CompileOptions } from "#agentscript";
import type { Gate } from "../gate/gate.js";
import type { RunInput } from "../journal/run-record.js";
import type { Profile } from "../model/profile.js";

/** What one meta-tool offers its scripts. Everything else about running them is the same for all. */
export interface ScriptApi {
  /** The source of the realm's setup function, from `guest/setup.ts`. */
  readonly setup: string;
  /** Whether scripts have `callTool` and the namespaces. Without them, `operations` serves the API's own globals. */
  readonly hasToolGlobals: boolean;
  readonly consoleGoesTo: "result" | "server";
  /** A request may bring its own deadline. */
  readonly profile: Profile;
  compileOptions?(input: RunInput): Pick<CompileOptions, "types" | "callWrapper">;
  /** Answers the realm's `ask` and `askSync`, by operation. The payload is untrusted. A `StopError` ends the script. */
  operations?(input: RunInput, gate: Pick<Gate, "call">): Record<string, (payload: string) => Promise<string>>;
}
