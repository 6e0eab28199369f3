import { nestsDeeper, type JsonObject } from "../data/json.js";
import { exceedsBytes } from "../data/text.js";
import { StopError } from "../model/errors.js";
import { messages } from "../model/messages.js";
import type { Budgets, Profile } from "../model/profile.js";
import type { EngineRequest } from "../model/request.js";
import { PatternWatch } from "./patterns.js";

/** Under any preset, since the server walks an input recursively. */
const MAX_INPUT_DEPTH = 256;
const MAX_WAITING_CHARS = 32 * 1024 * 1024;
/** In the `javascript` dialect, where `console` counts too and `maxSteps` may be small or unlimited. */
const OPERATIONS_RANGE = [10_000, 100_000] as const;

/** The budgets of one script. Each method throws a {@link StopError} when one is passed. */
export class BudgetMeter {
  /** Calls attempted, the one that passed a limit included. */
  calls = 0;
  #operations = 0;
  #waitingChars = 0;
  readonly budgets: Budgets;
  readonly #recent: number[] = [];
  readonly #patterns: PatternWatch;
  readonly #maxOperations: number;

  constructor(
    { budgets, language, features }: Profile,
    private readonly request: EngineRequest,
  ) {
    this.budgets = budgets;
    this.#patterns = new PatternWatch(features.patterns);
    const [least, most] = language.dialect === "javascript" ? OPERATIONS_RANGE : [0, Infinity];
    this.#maxOperations = Math.min(Math.max(10 * budgets.maxSteps, least), most);
  }

  countCall(): void {
    if (++this.calls > this.budgets.maxSteps)
      throw new StopError("MAX_STEPS", messages.tooManyCalls(this.budgets.maxSteps));
  }

  checkInput(input: JsonObject, json: string): void {
    const { maxCallInputBytes, maxCallDepth } = this.budgets;
    const depth = Math.min(maxCallDepth, MAX_INPUT_DEPTH);
    if (exceedsBytes(json, maxCallInputBytes))
      throw new StopError("CALL_INPUT", messages.requestTooLarge(maxCallInputBytes));
    // Each level takes two characters.
    if (json.length > 2 * depth && nestsDeeper(input, depth))
      throw new StopError("CALL_INPUT", messages.requestTooDeep(depth));
  }

  /** Calls that wait for a slot or an approval keep their input in the server's memory. Negative when one stops waiting. */
  countWaitingInput(chars: number): void {
    const max = Math.max(MAX_WAITING_CHARS, 2 * this.budgets.maxCallInputBytes);
    if ((this.#waitingChars += chars) > max && chars > 0)
      throw new StopError("CALL_INPUT", messages.tooMuchWaiting(max));
  }

  checkResult(json: string): void {
    const { maxCallResultBytes, maxCallDepth } = this.budgets;
    if (exceedsBytes(json, maxCallResultBytes))
      throw new StopError("CALL_RESULT", messages.responseTooLarge(maxCallResultBytes));
    if (maxCallDepth < Infinity && json !== "" && nestsDeeper(JSON.parse(json), maxCallDepth)) {
      throw new StopError("CALL_RESULT", messages.responseTooDeep(maxCallDepth));
    }
  }

  /** Counts `getTool` or a line of the log. */
  countOperation(): void {
    if (++this.#operations > this.#maxOperations) {
      throw new StopError("MAX_OPERATIONS", messages.tooManyOperations(this.#maxOperations));
    }
  }

  checkRate(): void {
    const limit = this.budgets.maxOperationsPerSecond;
    if (limit === Infinity) return;
    const now = performance.now();
    while (now - (this.#recent[0] ?? now) >= 1000) this.#recent.shift();
    if (this.#recent.push(now) > limit) throw new StopError("OPERATION_RATE", messages.tooFast(limit));
  }

  checkPatterns(toolName: string, input: JsonObject, json: string, at: number): void {
    for (const { id, description, action } of this.#patterns.see(toolName, input, json, at)) {
      this.request.emit({ type: "pattern", pattern: id, description, toolName, blocked: action === "block" });
      if (action === "block") throw new StopError("SUSPICIOUS_PATTERN", messages.suspicious(description, id));
    }
  }
}
