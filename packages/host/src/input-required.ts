import type { InputRequiredResult } from "@modelcontextprotocol/server";
import { isRecord } from "./json.js";

/** As the protocol defines it. The SDK has this test too, but a command that serves no client need not load the SDK. */
export function isInputRequiredResult(value: unknown): value is InputRequiredResult {
  return isRecord(value) && value.resultType === "input_required";
}
