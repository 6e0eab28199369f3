// Questions about values of unknown type.

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of the system error, such as `ENOENT`, that an error is or wraps. */
export function systemCodeOf(error: unknown): string | undefined {
  if (!isRecord(error)) return undefined;
  if (error.cause instanceof Error) return systemCodeOf(error.cause);
  return typeof error.code === "string" && /^(E[A-Z_]+|UND_ERR_\w+)$/.test(error.code) ? error.code : undefined;
}

/** A copy in which each string is changed. */
export function mapTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (!isRecord(value) || value instanceof Date) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapTexts(item, change)]));
}
