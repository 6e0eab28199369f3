// First, so that an app that has bundled codecall in is told so before anything else fails.
import "codecall/core";

export { heldCalls, recordDenial, toOpenAiAgents, type OpenAiAgentsOptions } from "./tools.js";
export type { HeldCalls } from "#core/adapters";
