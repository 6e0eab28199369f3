import type { ToolCallContext } from "codecall/core";
import { z } from "zod";
import { loginsSchema, oauthSchema, type LoginsOptions, type McpOAuthOptions } from "../upstream/oauth/options.js";
import { concurrencySchema, durationMs, headersSchema, listsOf, names, nameSchema } from "../upstream/options.js";
import { urlSchema, type ConcurrencyOptions, type SchemasOf } from "../upstream/options.js";

export const credentialsSchema = z.record(
  z.string(),
  z.union([z.string().min(1), z.strictObject({ username: z.string(), password: z.string() })]),
);

export type Credentials = Record<string, string | { username: string; password: string }>;

/** Runs for each call. If it throws, the call is not made. */
type PerCall<Value> = (call: Pick<ToolCallContext, "caller" | "context" | "signal">) => Value | Promise<Value>;

export interface OpenApiOptions {
  /** Each tool is named `<name>.<operation>`. */
  name: string;
  /** What each path is appended to. It may be left out only for a document that is fetched from its API's own origin. */
  baseUrl?: string | URL;
  /** What every request carries. A function gives each caller's own. */
  headers?: Record<string, string> | PerCall<Record<string, string>>;
  /** By the name of one of the document's security schemes, which says where the value goes. */
  credentials?: Credentials | PerCall<Credentials>;
  /** How to get tokens. The addresses and scopes come from the document's OAuth scheme, unless `issuer` is set. */
  oauth?: McpOAuthOptions | false;
  /** Where the login of `logIn()` is kept. */
  logins?: LoginsOptions;
  /**
   * Offers only these operations. Each entry is a tool's name without the prefix, an `operationId`, `tag:issues` or
   * `GET /repos/*`, in which `*` stands for any text. Given several lists, an operation must be in each.
   */
  include?: readonly string[] | readonly (readonly string[])[];
  /** Leaves these operations out, even if they are included. Its entries are like those of `include`. */
  exclude?: readonly string[];
  /** Names of tools that only read although their method is not GET or HEAD, such as a search by POST. */
  readOnlyTools?: readonly string[];
  /** Offers only the tools that are read-only. Default false. */
  readOnly?: boolean;
  /** What the document and the API may lead to. Default: nothing. In an origin, `*` stands for any text. */
  allow?: {
    /** Files, folders and addresses under which a `$ref` is read. */
    refs?: readonly string[];
    /** Origins that an operation may name as its own server. They get the credentials. */
    servers?: readonly string[];
    /** Origins to which a redirect is followed. They get no credentials. */
    redirects?: readonly string[];
  };
  /** Default: any number of calls at once. */
  concurrency?: ConcurrencyOptions;
  /** For fetching the document, with all that it refers to. Default one minute. */
  connectTimeoutMs?: number;
  /** Default ten minutes. A write that times out may have taken effect. */
  callTimeoutMs?: number;
  /** A longer reply fails the call. It is counted after decompression. Default 32 MiB, and at most 128 MiB. */
  maxReplyBytes?: number;
  /** Gives up fetching the document. */
  signal?: AbortSignal;
}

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
  name: nameSchema,
  baseUrl: urlSchema.optional(),
  headers: orPerCall(headersSchema).default({}),
  credentials: orPerCall(credentialsSchema).default({}),
  oauth: z.union([z.literal(false), oauthSchema]).optional(),
  logins: loginsSchema.optional(),
  include: z
    .union([names, z.array(names).readonly()])
    .optional()
    .transform(listsOf),
  exclude: names.default([]),
  readOnlyTools: names.default([]),
  readOnly: z.boolean().default(false),
  allow: z
    .strictObject({
      refs: names.default([]),
      servers: origins,
      redirects: origins,
    })
    .prefault({}),
  concurrency: concurrencySchema,
  connectTimeoutMs: durationMs.default(60_000),
  callTimeoutMs: durationMs.default(600_000),
  maxReplyBytes: z
    .int()
    .positive()
    .max(2 ** 27)
    .default(2 ** 25),
  signal: z.instanceof(AbortSignal).optional(),
} satisfies SchemasOf<OpenApiOptions>);

export type Settings = z.output<typeof optionsSchema>;
