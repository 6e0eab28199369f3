import type { Settings } from "../../model/settings.js";
import type { JsonSchema } from "../../model/tool.js";
import { outline, outputOutline } from "./definition.js";
import { STATUSES } from "./execute-result.js";

export function executeOutputSchema(settings: Settings): JsonSchema {
  const { approvals, runs } = settings;
  const text = { type: "string" };
  const occurs: Partial<Record<(typeof STATUSES)[number], boolean>> = {
    paused: approvals !== undefined,
    running: runs.enabled,
  };
  const fields = outputOutline(settings, {
    status: { type: "string", enum: STATUSES.filter((status) => occurs[status] ?? true) },
    result: {},
    error: outline({ message: text, name: text, code: text, toolName: text }),
    logs: { type: "array", items: text },
  });
  return { ...fields, required: ["status"] };
}
