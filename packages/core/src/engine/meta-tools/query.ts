// Execute for read-only tools alone. A client may allow it for good, so nothing that it is sent can lead to a write:
// policy refuses one at the gate, and its runs are its own, so it can neither continue nor stop one of execute.
import { listedName } from "../../model/meta-tools.js";
import type { EngineRequest } from "../../model/request.js";
import type { Settings } from "../../model/settings.js";
import type { Services } from "../services.js";
import { READ_ONLY, type MetaToolDefinition } from "./definition.js";
import { executeInputSchema, type ParsedExecuteInput } from "./execute-input.js";
import { execute } from "./execute.js";

export function defineQuery(settings: Settings): MetaToolDefinition<ParsedExecuteInput> {
  return {
    description:
      `${listedName("execute", settings)} for read-only tools alone. ` +
      "Prefer it for any script that only reads: the user is interrupted less.",
    inputSchema: executeInputSchema(settings),
    annotations: READ_ONLY,
  };
}

export function query(
  services: Services,
  request: EngineRequest,
  input: ParsedExecuteInput,
  firstBlockIndex: number,
): ReturnType<typeof execute> {
  request.readOnly = true;
  return execute(services, request, input, firstBlockIndex, "query");
}
