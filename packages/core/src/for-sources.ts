// What our own sources need beyond the public types. It loads nothing of the engine. Users cannot import it.
export { redactExplanation } from "./data/redact.js";
export { clip, matchesPattern, messageOf } from "./data/text.js";
export { MAX_DELAY_MS, within } from "./data/wait.js";
export { parseOptions } from "./engine/options/explain.js";
export type { Logger } from "./model/logger.js";
export type { FailedOutcome, SourceContext, User } from "./model/source.js";
export { LONG_INTEGERS_KEY, nextPageNote, textsOf, type ToolResult } from "./model/tool.js";
export { cancelledCall, categoryOf, failed, invalidInput, isInterruption } from "./sources/failures.js";
export { readsAsInterruption, reportedFailure, unavailable } from "./sources/failures.js";
