import { sampleMatch } from "./pattern.js";
import type { Schema } from "./schema.js";

const MAX_STRING_CHARS = 1_000;

const FORMATS = new Map<unknown, string>([
  ["date", "2025-01-31"],
  ["date-time", "2025-01-31T09:00:00Z"],
  ["time", "09:00:00Z"],
  ["duration", "PT1H"],
  ["email", "user@example.com"],
  ["hostname", "example.com"],
  ["ipv4", "192.0.2.1"],
  ["ipv6", "2001:db8::1"],
  ["uri", "https://example.com"],
  ["url", "https://example.com"],
  ["uuid", "123e4567-e89b-42d3-a456-426614174000"],
  ["json-pointer", "/example"],
  ["byte", "ZXhhbXBsZQ=="],
]);

export function numberOr(value: unknown, fallback: number): number {
  return typeof value === "number" && Number.isFinite(value) ? value : fallback;
}

/** Whether a string's length or a number is within the schema's bounds. */
export function isWithinBounds(schema: Schema, value: unknown): boolean {
  if (typeof value === "string") {
    const { length } = [...value];
    return length >= numberOr(schema.minLength, 0) && length <= numberOr(schema.maxLength, Infinity);
  }
  if (typeof value !== "number") return true;
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
  return (
    value >= numberOr(minimum, -Infinity) &&
    value <= numberOr(maximum, Infinity) &&
    value > numberOr(exclusiveMinimum === true ? minimum : exclusiveMinimum, -Infinity) &&
    value < numberOr(exclusiveMaximum === true ? maximum : exclusiveMaximum, Infinity) &&
    (typeof multipleOf !== "number" || Number.isInteger(value / multipleOf))
  );
}

/** `variant` picks among values, for arrays whose items must differ. */
export function sampleString(schema: Schema, name: string, variant: number): string {
  const minLength = Math.min(numberOr(schema.minLength, 0), MAX_STRING_CHARS);
  const formatted = FORMATS.get(schema.format);
  if (formatted) return variant === 0 ? formatted : formatted.replace(/example|1/, (part) => vary(part, variant));
  const matching = typeof schema.pattern === "string" && sampleMatch(schema.pattern, Math.max(minLength, 1) + variant);
  if (matching) return matching;
  const named = FORMATS.get(/(?:^|_)(url|uri|email|date|uuid)$/.exec(snakeCase(name))?.[1]);
  if (named && variant === 0 && isWithinBounds(schema, named)) return named;
  return `${variant || ""}example`.padEnd(minLength, "x").slice(0, numberOr(schema.maxLength, Infinity));
}

export function sampleNumber(schema: Schema, isInteger: boolean, variant: number): number {
  const low = Math.max(numberOr(schema.minimum, -Infinity), numberOr(schema.exclusiveMinimum, -Infinity));
  const high = Math.min(numberOr(schema.maximum, Infinity), numberOr(schema.exclusiveMaximum, Infinity));
  const step = numberOr(schema.multipleOf, 1) || 1;
  const nearest = Math.round(Math.min(Math.max(1, low), high) / step);
  const offsets = Array.from({ length: variant + 12 }, (_, offset) => offset);
  const steps = [...offsets, ...offsets.slice(1).map((offset) => -offset)].map((offset) => (nearest + offset) * step);
  const fitting = [...new Set([...steps, (low + high) / 2, low, high])].filter((value) => {
    return (isInteger ? Number.isInteger(value) : Number.isFinite(value)) && isWithinBounds(schema, value);
  });
  return fitting[variant] ?? 1;
}

function vary(part: string, variant: number): string {
  return part === "1" ? String(1 + variant) : `${part}${variant}`;
}

function snakeCase(name: string): string {
  return name.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
}
