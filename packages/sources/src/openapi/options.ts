import type { ToolCallContext } from "codecall/core";
import { z } from "zod";
import { loginsSchema, oauthSchema } from "../shared/oauth/options.js";
import { concurrencySchema, durationMs, headersSchema, listsOf, names, nameSchema } from "../shared/options.js";
import { urlSchema } from "../shared/options.js";

export const credentialsSchema = z.record(
  z.string(),
  z.union([z.string().min(1), z.strictObject({ username: z.string(), password: z.string() })]),
);

export type Credentials = z.output<typeof credentialsSchema>;

/** Runs for each call. If it throws, the call is not made. */
export type PerCall<Value> = (call: Pick<ToolCallContext, "caller" | "context" | "signal">) => Value | Promise<Value>;

function orPerCall<Schema extends z.ZodType>(schema: Schema) {
  const perCall = z.custom<PerCall<z.input<Schema>>>((value) => typeof value === "function", {
    error: "Expected an object or a function",
    abort: true,
  });
  return z.union([schema, perCall]);
}

const origins = z
  .array(z.string().regex(/^https?:\/\/[^/?#@\s]+\/?$/i, "Expected an origin, such as https://files.example"))
  .readonly()
  .default([]);

export const optionsSchema = z.strictObject({
  /** Each tool is named `<name>.<operation>`. */
  name: nameSchema,
  /** What each path is appended to. It may be left out only for a document that is fetched from its API's own origin. */
  baseUrl: urlSchema.optional(),
  /** What every request carries. A function gives each caller's own. */
  headers: orPerCall(headersSchema).default({}),
  /** By the name of one of the document's security schemes, which says where the value goes. */
  credentials: orPerCall(credentialsSchema).default({}),
  /** How to get tokens. The addresses and scopes come from the document's OAuth scheme, unless `issuer` is set. */
  oauth: z.union([z.literal(false), oauthSchema]).optional(),
  /** Where the login of `logIn()` is kept. */
  logins: loginsSchema.optional(),
  /**
   * Offers only these operations. Each entry is a tool's name without the prefix, an `operationId`, `tag:issues` or
   * `GET /repos/*`, in which `*` stands for any text. Given several lists, an operation must be in each.
   */
  include: z
    .union([names, z.array(names).readonly()])
    .optional()
    .transform(listsOf),
  exclude: names.default([]),
  /** Names of tools that only read although their method is not GET or HEAD, such as a search by POST. */
  readOnlyTools: names.default([]),
  /** Offers only the tools that are read-only. */
  readOnly: z.boolean().default(false),
  /** What the document and the API may lead to. Default: nothing. In an origin, `*` stands for any text. */
  allow: z
    .strictObject({
      /** Files, folders and addresses under which a `$ref` is read. */
      refs: names.default([]),
      /** Origins that an operation may name as its own server. They get the credentials. */
      servers: origins,
      /** Origins to which a redirect is followed. They get no credentials. */
      redirects: origins,
    })
    .prefault({}),
  concurrency: concurrencySchema,
  /** For fetching the document, with all that it refers to. */
  connectTimeoutMs: durationMs.default(60_000),
  callTimeoutMs: durationMs.default(600_000),
  /** A longer reply fails the call. It is counted after decompression. */
  maxReplyBytes: z
    .int()
    .positive()
    .max(2 ** 27)
    .default(2 ** 25),
  /** Gives up fetching the document. */
  signal: z.instanceof(AbortSignal).optional(),
});

export type OpenApiOptions = z.input<typeof optionsSchema>;
export type Settings = z.output<typeof optionsSchema>;
