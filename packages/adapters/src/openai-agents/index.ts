export { heldCalls, toOpenAiAgents, type OpenAiAgentsOptions } from "./tools.js";
export type { HeldCalls } from "#core/adapters";
