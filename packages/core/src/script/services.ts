import type { Compiler } from "#agentscript";
import type { Sandbox } from "#sandbox";
import type { GateServices } from "../gate/services.js";
import type { ToolRegistry } from "../sources/registry.js";

/** What running a script needs of the engine. */
export interface ScriptServices extends GateServices {
  readonly registry: ToolRegistry;
  readonly compiler: Compiler;
  readonly sandbox: Sandbox;
}
