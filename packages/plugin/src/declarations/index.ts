export { declare, declareAll } from "./declare.js";
export { sampleInput } from "./sample.js";
export { signature } from "./signature.js";
export type { DeclaredTool } from "./tool.js";
