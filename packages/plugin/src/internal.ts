// What the gateway needs in order to add a face of its own, and the playground to explain a decision.
// Users cannot import it.
export { declaredTool } from "./catalogue/describe.js";
export { declareAll, signature } from "#schema";
export { checkArguments } from "#schema";
export { Breach, unreadableRequest } from "./gate/breach.js";
export { toolErrorOf } from "./gate/failure.js";
export type { Settled } from "./gate/gate.js";
export type { Kit } from "./guest/kit.js";
export { consoleGlobal } from "./guest/logging.js";
export { setupSource } from "./guest/setup.js";
export { replayableGlobals } from "./guest/time.js";
export { isRecord } from "./json.js";
export { CODE_EXECUTION, type Limits } from "./options/presets.js";
export type { Access } from "./policy/access.js";
export { META_TOOL, isMetaTool, listedName } from "./policy/meta-tools.js";
export { Namespaces } from "./policy/namespaces.js";
export { hiddenFor } from "./policy/rules.js";
export { checkNames } from "./runner/check-first.js";
export type { Ending } from "./runner/ending.js";
export type { Face } from "./runner/face.js";
export { toolHint } from "./runner/hints.js";
export { compileScript, runScript } from "./runner/run-script.js";
export type { RunRequest } from "./runs/run.js";
export { Runtime } from "./runtime.js";
export { redactExplanation } from "./redact.js";
export { clip, messageOf } from "./text.js";
