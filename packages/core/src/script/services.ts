import type { Compiler } from "#agentscript";
import type { Sandbox } from "#sandbox";
import type { GateServices } from "../gate/services.js";
import type { RunStore } from "../model/store.js";
import type { ToolRegistry } from "../sources/registry.js";

/** What running a script needs of the engine. */
export interface ScriptServices extends GateServices {
  readonly registry: ToolRegistry;
  /** Also has the values that scripts keep. */
  readonly store: RunStore;
  readonly compiler: Compiler;
  readonly sandbox: Sandbox;
}
