// The options that MCP servers and APIs have alike.
import { MAX_DELAY_MS } from "#core/sources";
import { z } from "zod";

export const durationMs = z.number().positive().max(MAX_DELAY_MS);
export const names = z.array(z.string()).readonly();

export const concurrencySchema = z
  .strictObject({
    /** Calls under way at once. Zero is no limit. */
    maxActive: z.int().nonnegative().default(0),
    /** Calls that may wait for a slot. Any more fail with `queue_full`. Default: no limit. */
    maxQueued: z.int().nonnegative().optional(),
    queueTimeoutMs: durationMs.default(30_000),
  })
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
