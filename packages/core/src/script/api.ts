import type { CompileOptions } from "#agentscript";
import type { JsonObject } from "../data/json.js";
import type { Gate } from "../gate/gate.js";
import type { RunInput } from "../journal/run-record.js";
import type { Profile } from "../model/profile.js";
import type { Access } from "../policy/access.js";

/** What one meta-tool offers its scripts. Everything else about running them is the same for all. */
export interface ScriptApi {
  /** The source of the realm's setup function, from `guest/setup.ts`. */
  readonly setup: string;
  /** The globals of that realm which its scripts do not get, and its own ones, which no namespace may replace. */
  readonly globals?: { readonly withheld: readonly string[]; readonly own: readonly string[] };
  readonly usesSidecar: boolean;
  readonly consoleGoesTo: "result" | "server";
  /** A request may bring its own deadline. */
  readonly profile: Profile;
  /** Takes this one's place for a script that it accepts, if that script uses `callTool` or a namespace. */
  readonly alternative?: ScriptApi & { accepts(script: string): boolean };
  compileOptions?(input: RunInput): Pick<CompileOptions, "types" | "callWrapper">;
  /** The tools that the script may use, once the sources that it needs are ready. Default: the caller's. */
  accessFor?(input: RunInput): Promise<Access>;
  operations?(input: RunInput, gate: Pick<Gate, "call">, access: Access): OwnOperations;
}

/** In both, a `StopError` ends the script. */
export interface OwnOperations {
  /** Answers the realm's `ask` and `askSync`, by operation. The payload is untrusted. */
  readonly answers: Readonly<Record<string, (payload: string) => Promise<string>>>;
  /** Sees each call of `callTool` before the gate does. */
  beforeCall(name: string, input: JsonObject): void;
}
