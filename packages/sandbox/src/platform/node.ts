import type { EngineName } from "../contract.js";
import { isolateEngine } from "../isolate/engine.js";
import type { Engine } from "../protocol.js";
import { quickJsEngine } from "../quickjs/node-engine.js";

export const engines: Record<EngineName, () => Engine | Promise<Engine>> = {
  "isolated-vm": isolateEngine,
  quickjs: quickJsEngine,
};
