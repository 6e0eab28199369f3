import type { ObservedShapes } from "../catalogue/observed-shapes.js";
import type { ToolCall } from "../model/events.js";
import type { Logger } from "../model/logger.js";
import type { RequestOrigin } from "../model/request.js";
import type { Settings } from "../model/settings.js";
import type { SourceCallContext, FailedOutcome, InputCheck } from "../model/source.js";
import type { Tool } from "../model/tool.js";
import type { Policy } from "../policy/policy.js";
import type { SourceReply } from "../sources/call.js";
import type { RoundedNumbers } from "./rounded-numbers.js";

/** Takes one call from a caller's `vm.callsPerMinute`, and gives the refusal when none is left. */
export type SpendCall = (origin: RequestOrigin, perMinute: number) => Promise<FailedOutcome | undefined>;

/** What the gate needs of the engine. */
export interface GateServices {
  readonly settings: Settings;
  readonly logger: Logger;
  readonly policy: Policy;
  readonly shapes: ObservedShapes | undefined;
  readonly roundedNumbers: RoundedNumbers;
  readonly spendCall: SpendCall;
  /** Never rejects. */
  checkInput(tool: Tool, input: Record<string, unknown>, origin: RequestOrigin): Promise<InputCheck>;
  /** Never rejects. */
  callSource(call: ToolCall, context: SourceCallContext): Promise<SourceReply>;
}
