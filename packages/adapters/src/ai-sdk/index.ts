export { toAiSdk, type AiSdkOptions } from "./tools.js";
