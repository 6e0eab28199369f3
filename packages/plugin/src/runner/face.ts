import type { CompileOptions } from "#agentscript";
import type { Gate } from "../gate/gate.js";
import type { Limits } from "../options/presets.js";
import type { RunRequest } from "../runs/run.js";

/** What makes one meta-tool's scripts differ from another's. Everything else is the runner's. */
export interface Face {
  /** Stored with a run. */
  readonly name: string;
  /** From `setupSource`. */
  readonly setup: string;
  /** Whether scripts have `callTool` and the namespaces. Without them, `operations` serves the face's own globals. */
  readonly hasToolGlobals: boolean;
  readonly consoleGoesTo: "result" | "server";
  /** Whether a run that does not end whole is kept for resuming. */
  readonly keepsRuns: boolean;
  limits(request: RunRequest): Limits;
  compileOptions?(request: RunRequest): Pick<CompileOptions, "types" | "callWrapper">;
  /** Answers `kit.ask` and `kit.askSync`, by operation. The payload is untrusted. A `Breach` ends the script. */
  operations?(request: RunRequest, gate: Pick<Gate, "call">): Record<string, (payload: string) => Promise<string>>;
}
