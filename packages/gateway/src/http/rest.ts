import type { CodeResult } from "codecall";
import { InvalidInputError, McpError, type LocalClient } from "codecall/host";
import { misplacedOptions, optionMeantBy } from "../code/misplaced-options.js";
import { listScripts } from "../code/stored-scripts.js";
import { CODE_EXECUTION_TOOL } from "../code/tool.js";
import type { GatewayConfig } from "../config/config.js";
import { spell, type Path } from "../config/document.js";
import { withExactIntegers } from "../exact-json.js";
import { decodeText } from "../text.js";
import { type RestReply, failure, restAnswer, restFailure } from "./responses.js";
import { isRecord } from "../values.js";

export const EXEC_PATH = "/api/v1/code/exec";
export const SCRIPTS_PATH = "/api/v1/code/scripts";
/** The gateway's own fault, not the script's. */
const FAULT = "EXECUTION_FAILED";
/** Any other failure is the script's own, and a 200. */
const STATUSES = new Map([
  [FAULT, 500],
  ["APPROVAL_PENDING", 202],
]);
const ONE_SOURCE = "Provide exactly one of 'code' (inline source) or 'script' (the name of a stored script)";

/** The host has already refused a body over its limit, and a caller without the key. */
export function restRoutes(
  config: GatewayConfig,
): (request: Request, client: LocalClient) => Promise<Response | undefined> {
  return async (request, client) => {
    const { pathname, searchParams } = new URL(request.url);
    const path = pathname.replace(/\/$/, "");
    if (path !== EXEC_PATH && path !== SCRIPTS_PATH) return undefined;
    const allow = path === EXEC_PATH ? "POST" : "GET";
    if (request.method !== allow) return restFailure(405, "METHOD_NOT_ALLOWED", `${path} takes ${allow}`, { allow });
    if (path === EXEC_PATH) {
      // A bare `?dry_run` means yes.
      const query = [...searchParams].map(([key, value]) => [key, value || optionMeantBy(key) === "dry_run"]);
      const [stray] = misplacedOptions(Object.fromEntries(query), undefined);
      if (stray) return restFailure(400, "INVALID_REQUEST", `?${spell(stray.path)}: ${stray.message}, in the body`);
      const { status, body } = await execute(client, await bodyOf(request));
      // On this route alone, mcpproxy calls the value `result`.
      return restAnswer({ status, body: body.ok ? { ...body, result: body.value } : body });
    }
    const headers = { "cache-control": "no-store" };
    return listScripts(config.scriptsDir).then(
      (data) => Response.json({ success: true, data }, { headers }),
      (error: unknown) => restAnswer(refusalOf(error)),
    );
  };
}

/** Runs `code_execution` for a caller that is not an MCP client. Only a fault of the gateway's own is a 500. */
export async function execute(client: LocalClient, body: unknown): Promise<RestReply> {
  if (!isRecord(body)) return failure(400, "INVALID_REQUEST", "The request's body must be a JSON object");
  // Programs in other languages send null for a field that is not set.
  const given = Object.fromEntries(Object.entries(body).filter(([, value]) => value !== null && value !== ""));
  if (!("resume" in given) && "code" in given === "script" in given) return failure(400, "INVALID_REQUEST", ONE_SOURCE);
  try {
    // The tool always answers with its envelope.
    const envelope = (await client.callTool(CODE_EXECUTION_TOOL, given)).structuredContent as CodeResult;
    return { status: envelope.ok ? 200 : (STATUSES.get(envelope.error.code) ?? 200), body: { ...envelope } };
  } catch (error) {
    return refusalOf(error);
  }
}

async function bodyOf(request: Request): Promise<unknown> {
  try {
    const text = decodeText(new Uint8Array(await request.arrayBuffer())) ?? "";
    const body: unknown = JSON.parse(text);
    const exact = withExactIntegers(text, body);
    return isRecord(body) && isRecord(exact) && "input" in body ? { ...body, input: exact.input } : body;
  } catch {
    return undefined; // It is refused like any other body that is not an object.
  }
}

function refusalOf(error: unknown): RestReply {
  if (error instanceof InvalidInputError) {
    const issues = error.issues.map(({ path, message }) => `${spell(path as Path)}: ${message}`).join("; ");
    const code = error.issues[0]?.path[0] === "language" ? "INVALID_LANGUAGE" : "INVALID_REQUEST";
    return failure(400, code, issues || error.message);
  }
  if (error instanceof McpError && error.isPublic) return failure(error.statusCode, error.code, error.message);
  const id = error instanceof McpError ? ` under ${error.errorId}` : "";
  return failure(500, FAULT, `The gateway failed. Its log says why${id}.`);
}
