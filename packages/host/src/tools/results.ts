import type { CallToolResult, InputRequiredResult } from "@modelcontextprotocol/server";
import { isInputRequiredResult } from "../input-required.js";
import type { z } from "zod";
import { InvalidOutputError, messageOf } from "../errors.js";
import { isRecord } from "../json.js";
import type { OutputRule } from "./schemas.js";

/** Parses what a tool returned with its `outputSchema`. A whole MCP result is judged by its `structuredContent`. */
export function checkOutput(rule: OutputRule | undefined, value: unknown): unknown {
  if (!rule || isQuestion(value)) return value;
  if (isMcpResult(value) && value.isError) return value;
  if (isMcpResult(value) && value.structuredContent !== undefined) {
    return parse(rule.structured, value.structuredContent).then((parsed) => ({ ...value, structuredContent: parsed }));
  }
  const { data, meta } = splitMeta(value);
  return parse(rule.returned, data).then((parsed) => (meta && isRecord(parsed) ? { ...parsed, _meta: meta } : parsed));
}

async function parse(schema: z.ZodType, value: unknown): Promise<unknown> {
  const { data, error } = await schema.safeParseAsync(value);
  if (!error) return data;
  const problems = error.issues.map(({ path, message }) => `${["output", ...path.map(String)].join(".")}: ${message}`);
  throw new InvalidOutputError(problems.slice(0, 10).join("; "), { cause: error });
}

export function toResult(rule: OutputRule | undefined, value: unknown): CallToolResult | InputRequiredResult {
  if (isQuestion(value)) return value;
  // Under a schema, an object that merely has a `content` field is data.
  if (isMcpResult(value) && (!rule || value.isError || value.structuredContent !== undefined)) {
    refuseNonFinite(value.structuredContent);
    return value;
  }
  if (rule?.form === "text" && typeof value === "string") return textResult(value, { content: value });
  const { data, meta } = splitMeta(value);
  const result = jsonResult(rule?.form === "value" ? { value: data } : data);
  return meta ? { ...result, _meta: meta } : result;
}

function jsonResult(value: unknown): CallToolResult {
  if (value === undefined || value === null) return { content: [{ type: "text", text: "null" }] };
  let text = stringify(value);
  let structured = value;
  if (!text.startsWith("{")) [text, structured] = [`{"value":${text}}`, { value }];
  // JSON turns NaN and the infinities into null, so text without a null holds none.
  if (text.includes("null")) refuseNonFinite(structured);
  const isPlain = Object.getPrototypeOf(structured) === Object.prototype && !Object.hasOwn(structured, "toJSON");
  return textResult(text, isPlain ? structured : JSON.parse(text));
}

function textResult(text: string, structuredContent: unknown): CallToolResult {
  return { content: [{ type: "text", text }], structuredContent };
}

function stringify(value: unknown): string {
  let text: string | undefined;
  try {
    text = JSON.stringify(value);
  } catch (cause) {
    throw new InvalidOutputError(`not JSON: ${messageOf(cause)}`, { cause });
  }
  if (text === undefined) throw new InvalidOutputError(`not JSON: a ${typeof value}`);
  return text;
}

function refuseNonFinite(structured: unknown): void {
  let found: ReturnType<typeof findNonFinite>;
  try {
    found = findNonFinite(structured);
  } catch (cause) {
    throw new InvalidOutputError("not JSON: circular, or nested too deep", { cause });
  }
  if (found) throw new InvalidOutputError(`non-finite-number at structuredContent${found.path}: ${found.value}`);
}

function findNonFinite(value: unknown): { path: string; value: number } | undefined {
  if (typeof value === "number") return Number.isFinite(value) ? undefined : { path: "", value };
  if (typeof value !== "object" || value === null) return undefined;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      const found = findNonFinite(value[index]);
      if (found) return { path: `[${index}]${found.path}`, value: found.value };
    }
    return undefined;
  }
  const fields = value as Record<string, unknown>;
  if (typeof fields.toJSON === "function") return undefined;
  for (const key of Object.keys(fields)) {
    const found = findNonFinite(fields[key]);
    if (found) return { path: `.${key}${found.path}`, value: found.value };
  }
  return undefined;
}

function splitMeta(value: unknown): { data: unknown; meta?: Record<string, unknown> } {
  if (!isRecord(value) || !isRecord(value._meta)) return { data: value };
  const { _meta: meta, ...data } = value;
  return { data, meta };
}

/** The SDK's test looks at `resultType` alone, which a record from a database may have too. */
function isQuestion(value: unknown): value is InputRequiredResult {
  return isInputRequiredResult(value) && (value.inputRequests !== undefined || value.requestState !== undefined);
}

/** The field that each kind of content block must have. */
const BLOCK_FIELDS = new Map<unknown, string>([
  ["text", "text"],
  ["image", "data"],
  ["audio", "data"],
  ["resource", "resource"],
  ["resource_link", "uri"],
]);
const RESULT_FIELDS = new Set(["content", "structuredContent", "isError", "_meta", "resultType"]);

function isMcpResult(value: unknown): value is CallToolResult {
  if (!isRecord(value) || !Array.isArray(value.content)) return false;
  // An empty page of data, such as { content: [], total: 0 }, is not a result without blocks.
  if (value.content.length === 0) return Object.keys(value).every((key) => RESULT_FIELDS.has(key));
  return value.content.every((block) => {
    const field = isRecord(block) && BLOCK_FIELDS.get(block.type);
    return field && field in block;
  });
}
