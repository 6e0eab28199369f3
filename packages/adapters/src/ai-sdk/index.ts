export { recordDenials, toAiSdk, type AiSdkOptions, type ApprovalCard } from "./tools.js";
