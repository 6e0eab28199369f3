// What our own adapters need beyond the public types. Users cannot import it.
export { isRecord, tryParse } from "./data/json.js";
export {
  sdkAccessOf,
  type ApprovalTool,
  type HeldCalls,
  type ListedTool,
  type SdkRequest,
} from "./engine/in-process/sdk-access.js";
export { checkRequestOptions, checkToolsOptions } from "./engine/in-process/served-tool.js";
export type { ContentBlock } from "./model/tool.js";
