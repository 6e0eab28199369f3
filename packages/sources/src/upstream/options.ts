// The options that MCP servers and APIs have alike.
import { MAX_DELAY_MS } from "#core/sources";
import { z } from "zod";

/**
 * The schemas of an interface's fields, none missing and none extra. Options are spelt out as interfaces since a type
 * that is inferred from a schema is published without its comments.
 */
export type SchemasOf<Options> = { [Field in keyof Required<Options>]: z.ZodType<unknown, Options[Field]> };

export interface ConcurrencyOptions {
  /** Calls under way at once. Default 0, which is no limit. */
  maxActive?: number;
  /** Calls that may wait for a slot. Any more fail with `queue_full`. Default: no limit. */
  maxQueued?: number;
  /** A call that waits longer for a slot fails with `queue_timeout`. Default 30 seconds. */
  queueTimeoutMs?: number;
}

export const durationMs = z.number().positive().max(MAX_DELAY_MS);
export const names = z.array(z.string()).readonly();

export const concurrencySchema = z
  .strictObject({
    maxActive: z.int().nonnegative().default(0),
    maxQueued: z.int().nonnegative().optional(),
    queueTimeoutMs: durationMs.default(30_000),
  } satisfies SchemasOf<ConcurrencyOptions>)
  .prefault({});

export const urlSchema = z
  .preprocess(
    (url: string | URL) => (url instanceof URL ? url.href : url),
    z.url({ protocol: /^https?$/, abort: true }),
  )
  .transform((text) => new URL(text))
  .refine(({ username, password }) => !username && !password, "Put credentials in headers, not in the address");

/** Checked here because fetch would quote the value, which is often a secret, in its error. */
export const headersSchema = z.record(z.string(), z.string()).refine((headers) => {
  try {
    return Boolean(new Headers(headers));
  } catch {
    return false;
  }
}, "A name or a value holds a character that an HTTP header cannot");

/** One list that is empty enables nothing. */
export function listsOf(given: readonly string[] | readonly (readonly string[])[] | undefined): (readonly string[])[] {
  if (given === undefined) return [];
  return given.every((item) => typeof item === "string") ? [given] : [...given];
}

export const nameSchema = z
  .string()
  .regex(/^[^:\p{Cc}]+$/u, "A server's name cannot be empty, or hold a colon or a control character");

export type Concurrency = z.output<typeof concurrencySchema>;
