import { isRecord } from "../data/json.js";
import { messageOf } from "../data/text.js";
import type { Logger } from "../model/logger.js";
import type { SourceCallContext, CallOutcome, InputCheck, Source } from "../model/source.js";
import type { Tool } from "../model/tool.js";
import { failed } from "./failures.js";

/** A call's outcome, in which a value has taken the form that is stored and passed on. */
export type SourceReply = Exclude<CallOutcome, { kind: "value" }>;

/** Never rejects. */
export async function callSource(
  source: Source,
  tool: Tool,
  input: Record<string, unknown>,
  context: SourceCallContext,
  logger: Logger,
): Promise<SourceReply> {
  let outcome: CallOutcome;
  try {
    outcome = await source.call(tool, input, context);
    if (!isOutcome(outcome)) throw new TypeError(`A source's call() must give ${OUTCOMES}`);
  } catch (error) {
    logger.error("A source could not make a call", { tool: tool.name, error });
    return { kind: "failure", effect: "unknown", cause: error };
  }
  if (outcome.kind !== "value") return outcome;
  try {
    return replyOf(outcome.value);
  } catch (error) {
    return failed("unknown", "INVALID_OUTPUT", `"${tool.name}" ran, but its result is not JSON: ${messageOf(error)}`);
  }
}

/** Never rejects. The input that it gives is plain JSON. */
export async function checkInput(
  source: Source,
  ...args: Parameters<NonNullable<Source["checkInput"]>>
): Promise<InputCheck> {
  try {
    const checked = await source.checkInput?.(...args);
    if (!checked || "kind" in checked) return checked;
    const input: unknown = JSON.parse(JSON.stringify(checked.input, withoutLoss));
    return isRecord(input) ? { ...checked, input } : undefined;
  } catch {
    return undefined; // The person is shown the arguments as they were given, and the call meets the same fault.
  }
}

const OUTCOMES = '{ kind: "value", value }, { kind: "result", result: { content } } or { kind: "failure", effect }';

function isOutcome(outcome: CallOutcome | undefined): boolean {
  if (outcome?.kind === "result") return Array.isArray(outcome.result?.content);
  return outcome?.kind === "value" ? "value" in outcome : outcome?.kind === "failure" || outcome?.kind === "question";
}

function replyOf(value: unknown): SourceReply {
  const text = JSON.stringify(value, withoutLoss);
  if (text !== undefined)
    return {
      kind: "result",
      result: { content: [{ type: "text", text }], structuredContent: JSON.parse(text) },
      json: text,
    };
  if (value !== undefined) throw new TypeError(`it is a ${typeof value}`);
  return { kind: "result", result: { content: [] } };
}

/** Left to itself, JSON would turn each of these into `null` or `{}` without a word. */
function withoutLoss(this: Record<string, unknown>, key: string, value: unknown): unknown {
  if (value === null && this[key] instanceof Date) throw foundAt(key, "an invalid date");
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number" && !Number.isFinite(value)) throw foundAt(key, String(value));
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  if (value instanceof Map)
    return [...value.keys()].every((name) => typeof name === "string") ? Object.fromEntries(value) : [...value];
  if (value instanceof Error) return { ...value, name: value.name, message: value.message };
  if (value instanceof RegExp) return String(value);
  if (Symbol.iterator in value && !(value instanceof String)) return [...(value as Iterable<unknown>)];
  // A promise, a stream, a `Response`, or an instance whose fields are all private.
  const { name = "Object" } = Object.getPrototypeOf(value)?.constructor ?? {};
  const isBoxed = value instanceof String || value instanceof Number || value instanceof Boolean;
  if (name !== "Object" && !isBoxed && Object.keys(value).length === 0) throw foundAt(key, `a value of type ${name}`);
  return value;
}

function foundAt(key: string, what: string): TypeError {
  return new TypeError(key === "" ? `it is ${what}` : `${JSON.stringify(key)} is ${what}`);
}
