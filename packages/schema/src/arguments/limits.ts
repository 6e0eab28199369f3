import type { Schema } from "../declarations/schema.js";
import { listValues } from "./message.js";

const count = (amount: unknown, noun: string): string => `${amount} ${noun}${amount === 1 ? "" : "s"}`;
const contains = (bound: string, amount: unknown): string =>
  `must have ${bound} ${count(amount, "item")} of the kind that its "contains" rule describes`;

/** What a value must do, by the keyword that it broke and that keyword's own value. */
export const DETAILS: Record<string, (limit: unknown) => string> = {
  minimum: (limit) => `must be at least ${limit}`,
  maximum: (limit) => `must be at most ${limit}`,
  exclusiveMinimum: (limit) => `must be more than ${limit}`,
  exclusiveMaximum: (limit) => `must be less than ${limit}`,
  multipleOf: (limit) => `must be a multiple of ${limit}`,
  minLength: (limit) => `must have at least ${count(limit, "character")}`,
  maxLength: (limit) => `must have at most ${count(limit, "character")}`,
  minItems: (limit) => `must have at least ${count(limit, "item")}`,
  maxItems: (limit) => `must have at most ${count(limit, "item")}`,
  minProperties: (limit) => `must have at least ${count(limit, "field")}`,
  maxProperties: (limit) => `must have at most ${count(limit, "field")}`,
  pattern: (pattern) => `must match the pattern /${pattern}/`,
  format: (format) => `must be in the format ${listValues([format])}`,
  uniqueItems: () => "must not have the same item twice",
  contains: () => contains("at least", 1),
  minContains: (limit) => contains("at least", limit),
  maxContains: (limit) => contains("at most", limit),
};

const size = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);
const items = (value: unknown): number | undefined => (Array.isArray(value) ? value.length : undefined);
const characters = (value: unknown): number | undefined =>
  typeof value === "string" ? value.replace(/[\ud800-\udbff][\udc00-\udfff]/g, "_").length : undefined;

const BOUNDS: [keyword: string, measure: typeof size, holds: (amount: number, limit: number) => boolean][] = [
  ["minimum", size, (amount, limit) => amount >= limit],
  ["maximum", size, (amount, limit) => amount <= limit],
  ["exclusiveMinimum", size, (amount, limit) => amount > limit],
  ["exclusiveMaximum", size, (amount, limit) => amount < limit],
  ["minLength", characters, (amount, limit) => amount >= limit],
  ["maxLength", characters, (amount, limit) => amount <= limit],
  ["minItems", items, (amount, limit) => amount >= limit],
  ["maxItems", items, (amount, limit) => amount <= limit],
];

/** What a value must do to be within the schema's bounds on numbers and lengths, if it is outside them. */
export function brokenBound(schema: Schema, value: unknown): string | undefined {
  for (const [keyword, measure, holds] of BOUNDS) {
    const limit = schema[keyword];
    const amount = typeof limit === "number" ? measure(value) : undefined;
    if (amount !== undefined && !holds(amount, Number(limit))) return DETAILS[keyword]?.(limit);
  }
  return undefined;
}
