// Every field that the gateway reads from a config file. Any other is reported as having no effect.
import { z } from "codecall/host";
import { isRecord } from "../values.js";

const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const MAX_DURATION_MS = 24 * 3_600_000;

/** As Go writes one: `90s`, `2m0s`. Zero stands for the default. */
const duration = z
  .string({ error: 'expected a duration in quotes, such as "30s" or "2m"' })
  .regex(/^(0?|(\d+(\.\d+)?(ns|us|µs|ms|s|m|h))+)$/, 'expected a duration such as "500ms", "30s" or "1m30s"')
  .transform((text) =>
    [...text.matchAll(/([\d.]+)([a-zµ]+)/g)].reduce(
      (sum, [, n, unit = ""]) => sum + Number(n) * (UNIT_MS[unit] ?? 0),
      0,
    ),
  )
  .refine((ms) => ms <= MAX_DURATION_MS, "expected at most 24h")
  .transform((ms) => Math.ceil(ms) || undefined);

const flag = z.boolean();
const count = z.int().nonnegative();
export const names = z.array(z.string());
/** Programs that write these files put the empty string in a field that is not set. */
const text = z.string().transform((value) => value || undefined);
const scalar = z
  .union([z.string(), z.number(), z.bigint(), z.boolean()], { error: "expected a string" })
  .transform(String);
const table = z.preprocess(withoutNulls, z.record(z.string(), scalar));
const switched = section({ enabled: flag });
const concurrency = { max_concurrent_requests: count, queue_size: count, queue_timeout: duration };

const transport = z.enum(
  ["", "auto", "stdio", "local", "http", "streamable-http", "streamableHttp", "streamable_http", "remote", "sse"],
  {
    error: ({ input }) =>
      /^(ws|websocket)$/.test(String(input))
        ? "CodeCall does not speak WebSocket. Use the server's HTTP address, if it has one"
        : 'expected "stdio", "http" or "sse"',
  },
);

/** Programs write zero for a number that is not set. */
const upTo = (max: number): z.ZodType<number | undefined> => count.max(max).transform((value) => value || undefined);

/** It is checked apart from the other fields, since a server may do without it. */
export const oauthSchema = section({
  grant: z.enum(["authorization_code", "client_credentials"]),
  clientId: scalar.pipe(text),
  clientSecret: text,
  scopes: names,
  redirectUri: text,
  callbackPort: upTo(65_535),
  extraParams: table,
  authServerMetadataUrl: text,
  issuer: text,
  resource: z.union([text, z.literal(false)]),
});

export const SERVER_FIELDS = {
  name: text,
  type: transport,
  protocol: transport,
  transport,
  command: text,
  args: z.array(scalar),
  env: table,
  env_vars: names,
  envFile: text,
  cwd: text,
  working_dir: text,
  url: text,
  serverUrl: text,
  httpUrl: text,
  openapi: z.string({ error: "expected the path or the address of an OpenAPI document" }).min(1),
  credentials: z.record(
    z.string(),
    z.union([scalar, z.strictObject({ username: scalar, password: scalar })], {
      error: "expected a string, or a username and a password",
    }),
  ),
  allow: z.unknown(),
  max_reply_size_mb: z.number().positive().max(128),
  headers: table,
  headersHelper: text,
  oauth: z.unknown(),
  enabled: flag,
  disabled: flag,
  quarantined: flag,
  isolation: section({ enabled: flag, mode: text }),
  sandboxEnabled: flag,
  enabled_tools: names,
  enabledTools: names,
  includeTools: names,
  tools: names,
  disabled_tools: names,
  disabledTools: names,
  excludeTools: names,
  read_only_tools: z.array(z.string(), { error: 'expected a list of names, such as ["query", "list_*"]' }),
  roots: z.union([z.literal("client"), z.array(z.string())], { error: 'expected "client", or a list of folders' }),
  elicitation: flag,
  init_timeout: duration,
  call_tool_timeout: duration,
  ...concurrency,
};

/** The fields that a running gateway reads again when the file changes. */
export const RELOADED_FIELDS = {
  enable_code_execution: flag,
  code_execution_timeout_ms: upTo(600_000),
  code_execution_max_tool_calls: count,
  code_execution_pool_size: upTo(100),
  code_execution_max_parallel: upTo(32),
};

const servers = z.custom<unknown[] | Record<string, unknown>>(
  (value) => typeof value === "object",
  "expected an object of servers by name, or an array of servers",
);
const inputs = z.array(z.object({ id: z.string(), default: scalar.optional() }));

export const ROOT_FIELDS = {
  ...RELOADED_FIELDS,
  ...concurrency,
  $schema: z.unknown(),
  mcpServers: servers,
  servers,
  inputs,
  mcp: section({ servers, inputs, allowed: names, excluded: names }),
  codecall: z.custom<Record<string, unknown>>(isRecord, "expected an object of CodeCall's options"),
  listen: text,
  console_listen: text,
  trusted_hosts: names,
  trusted_origins: names,
  tls: switched,
  api_key: text,
  auth: z.custom(isRecord, "expected an object with issuer, audience and jwks"),
  redis: z.unknown(),
  throttle: z.unknown(),
  drain_timeout: duration,
  data_dir: text,
  activity_max_size_mb: z.number().nonnegative(),
  logging: section({ level: z.enum(["", "trace", "debug", "info", "warn", "error", "off"]) }),
  environment: section({ inherit_system_safe: flag, allowed_system_vars: names, custom_vars: table }),
  docker_isolation: section({ enabled: flag, mode: text }),
  read_only_mode: flag,
  startup_wait: duration,
  init_timeout: duration,
  call_tool_timeout: duration,
  server_concurrency_defaults: section(concurrency),
};

export const serverSchema = section(SERVER_FIELDS);
export const rootSchema = section(ROOT_FIELDS);
export type ServerFields = z.output<typeof serverSchema>;
export type RootFields = z.output<typeof rootSchema>;
export type ConcurrencyFields = Pick<RootFields, keyof typeof concurrency>;

type Section<Shape extends z.ZodRawShape> = z.ZodType<Partial<z.output<z.ZodObject<Shape>>>>;

/** An object whose fields are all optional, and in which `null` means that a field is not set. */
function section<Shape extends z.ZodRawShape>(shape: Shape): Section<Shape> {
  // Zod's type for a partial object says the same, in a form that a generic function cannot match.
  return z.preprocess(withoutNulls, z.object(shape, { error: "expected an object" }).partial()) as Section<Shape>;
}

export function withoutNulls(value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null)) : value;
}

/** The paths in `given` that parsing left out, down to the fields of a section. */
export function unreadPaths(given: unknown, parsed: unknown): string[][] {
  if (!isRecord(given) || !isRecord(parsed) || given === parsed) return [];
  return Object.entries(given).flatMap(([key, value]) => {
    if (value === null) return [];
    return Object.hasOwn(parsed, key) ? unreadPaths(value, parsed[key]).map((path) => [key, ...path]) : [[key]];
  });
}
