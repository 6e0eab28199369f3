import { isRecord } from "#schema";

/** The last of a chain of causes, where fetch and the MCP SDK keep what really went wrong. */
export function rootCauseOf(error: unknown, depth = 0): unknown {
  const cause = isRecord(error) && (error.cause ?? (isRecord(error.data) && error.data.cause));
  return cause instanceof Error && depth < 8 ? rootCauseOf(cause, depth + 1) : error;
}

/** The `code` of the system error, such as `ENOENT`, that lies behind an error. */
export function systemCodeOf(error: unknown): string | undefined {
  const root = rootCauseOf(error);
  const code = isRecord(root) && root.name !== "SdkError" ? root.code : undefined;
  return typeof code === "string" && /^(E[A-Z_]+|UND_ERR_\w+)$/.test(code) ? code : undefined;
}
