import type { EngineName } from "../contract.js";
import { isolateEngine } from "../isolate/engine.js";
import type { Engine } from "../protocol.js";
import { quickJsChildEngine } from "../quickjs/child-engine.js";
import { quickJsEngine } from "../quickjs/node-engine.js";
import { refuseBundling } from "./bundling.js";

refuseBundling();

const otherRuntime = (["bun", "deno"] as const).find((name) => name in process.versions);

export const engines: Record<EngineName, () => Engine | Promise<Engine>> = {
  "isolated-vm": isolateEngine,
  quickjs: otherRuntime ? () => quickJsChildEngine(otherRuntime) : quickJsEngine,
};
