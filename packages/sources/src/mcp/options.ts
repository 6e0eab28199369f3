import type { AuthProvider, OAuthClientProvider } from "@modelcontextprotocol/client";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import { z } from "zod";
import {
  concurrencySchema,
  durationMs,
  headersSchema,
  listsOf,
  names,
  nameSchema,
  urlSchema,
  type ConcurrencyOptions,
  type SchemasOf,
} from "../upstream/options.js";
import { networkVariables } from "./network-variables.js";
import { authProviderSchema, loginsSchema, oauthSchema, type OAuthSettings } from "../upstream/oauth/options.js";
import type { LoginsOptions, McpOAuthOptions } from "../upstream/oauth/options.js";

export interface Command {
  readonly kind: "stdio";
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly cwd: string | undefined;
}

export interface Address {
  /** `http` is Streamable HTTP, and falls back to SSE for a server that has only that. */
  readonly kind: "http" | "sse";
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly getHeaders?: GetHeaders;
  readonly oauth?: OAuthSettings | false;
  readonly authProvider?: AuthProvider | OAuthClientProvider;
}

/** `signal` aborts when the connection is given up. */
type GetHeaders = (context: {
  readonly signal: AbortSignal;
}) => Readonly<Record<string, string>> | Promise<Readonly<Record<string, string>>>;

/** A server has either a `command` or a `url`. */
export interface McpServerOptions {
  /** Default: `stdio` with a `command`, and `http` with a `url`. */
  type?: "stdio" | "http" | "sse";
  /** No shell runs it, and no variable in it or in `args` is expanded. */
  command?: string;
  args?: readonly string[];
  /** A variable that is undefined is left out. */
  env?: Record<string, string | undefined>;
  /** Whether the command also gets a few safe variables of this process, such as `PATH`, `HOME` and `HTTPS_PROXY`. Default true. */
  inheritEnv?: boolean;
  cwd?: string;
  url?: string | URL;
  headers?: Record<string, string>;
  /** Runs at each connection. Its headers go over `headers`. If it throws, the server is down until the next try. */
  getHeaders?: GetHeaders;
  /** How to log in, where that differs from what the server announces. False never uses a login. */
  oauth?: McpOAuthOptions | false;
  /** Your own source of tokens, in either of the MCP SDK's forms, in place of `oauth`. */
  authProvider?: AuthProvider | OAuthClientProvider;
  /** Offers only these tools. `*` stands for any text. Given several lists, a tool must be in each. Default: all. */
  enabledTools?: readonly string[] | readonly (readonly string[])[];
  /** Leaves these tools out, even if they are enabled. */
  disabledTools?: readonly string[];
  /** These tools get `readOnlyHint: true`, unless the server says otherwise of them. */
  readOnlyTools?: readonly string[];
  /** Offers only the tools that declare `readOnlyHint`. Default false. */
  readOnly?: boolean;
  /** The folders that it is told to work in, or `"client"` for those of the MCP client on stdio. Default: none. */
  roots?: "client" | readonly string[];
  /** Whether it is told that it may ask the user, where CodeCall serves MCP clients. Default true. */
  elicitation?: boolean;
  /** Default: any number of calls at once. */
  concurrency?: ConcurrencyOptions;
  /**
   * How long it may take to start and list its tools, and how long a command may stay silent with nothing to do.
   * Default one minute.
   */
  connectTimeoutMs?: number;
  /** Default ten minutes. A write that times out may have taken effect. */
  callTimeoutMs?: number;
}

export interface McpServersOptions {
  /**
   * When the servers are started. `at-start`, the default, makes CodeCall's own start wait for them, `in-background`
   * does not, and `on-demand` starts each when a request first needs it.
   */
  connect?: "at-start" | "in-background" | "on-demand";
  /** How long a start or a request waits for a server that is still connecting. Default 30 seconds. */
  waitMs?: number;
  /** Where the logins of `logIn` are. Without it, only client credentials and an `authProvider` give tokens. */
  logins?: LoginsOptions;
  /** Across all the servers. */
  concurrency?: ConcurrencyOptions;
}

const COMMAND_FIELDS = ["args", "env", "inheritEnv", "cwd"] as const;
const ADDRESS_FIELDS = ["headers", "getHeaders", "oauth", "authProvider"] as const;

const serverSchema = z
  .strictObject({
    type: z.enum(["stdio", "http", "sse"]).optional(),
    command: z.string().optional(),
    args: names.optional(),
    env: z.record(z.string(), z.string().optional()).optional(),
    inheritEnv: z.boolean().optional(),
    cwd: z.string().optional(),
    url: urlSchema.optional(),
    headers: headersSchema.optional(),
    getHeaders: z.custom<GetHeaders>((value) => typeof value === "function", "Expected a function").optional(),
    oauth: z.union([z.literal(false), oauthSchema]).optional(),
    authProvider: authProviderSchema.optional(),
    enabledTools: z.union([names, z.array(names).readonly()]).optional(),
    disabledTools: names.default([]),
    readOnlyTools: names.default([]),
    readOnly: z.boolean().default(false),
    roots: z.union([z.literal("client"), names]).optional(),
    elicitation: z.boolean().default(true),
    concurrency: concurrencySchema,
    connectTimeoutMs: durationMs.default(60_000),
    callTimeoutMs: durationMs.default(600_000),
  } satisfies SchemasOf<McpServerOptions>)
  .superRefine((server, check) => {
    const runs = server.command !== undefined;
    if (runs === (server.url !== undefined)) return check.addIssue("A server needs either a command or a url");
    if (server.authProvider && server.oauth !== undefined) check.addIssue("Give either oauth or an authProvider");
    const misfits = runs ? ADDRESS_FIELDS : COMMAND_FIELDS;
    const stray =
      server.type && runs !== (server.type === "stdio") ? "type" : misfits.find((field) => server[field] !== undefined);
    if (stray)
      check.addIssue({ code: "custom", path: [stray], message: `This does not go with a ${runs ? "command" : "url"}` });
  })
  .transform(({ type, command = "", args = [], env, inheritEnv = true, cwd, enabledTools, ...others }) => {
    const { url, headers = {}, getHeaders, oauth, authProvider, ...rest } = others;
    const target: Command | Address = url
      ? { kind: type === "sse" ? "sse" : "http", url, headers, getHeaders, oauth, authProvider }
      : {
          kind: "stdio",
          command,
          args,
          cwd,
          env: { ...(inheritEnv && { ...getDefaultEnvironment(), ...networkVariables(env) }), ...env },
        };
    return { ...rest, target, enabledTools: listsOf(enabledTools) };
  });

export const serversSchema = z.record(nameSchema, serverSchema);

/** What is wrong with servers that were pasted from a client's config at the wrong depth, if they were. */
export function wrongDepth(servers: Record<string, unknown>): string | undefined {
  const isEntry = (value: unknown): boolean => typeof Object(value).command === "string" || "url" in Object(value);
  if (typeof servers?.command === "string" || typeof servers?.url === "string")
    return "Give the server a name: fromMcpServers({ files: { command, args } })";
  const wrapper = ["mcpServers", "servers"].find((key) => servers?.[key] && !isEntry(servers[key]));
  return wrapper && `Pass the object inside "${wrapper}": fromMcpServers(config.${wrapper})`;
}

const SWITCH = "To switch a server off, leave its entry out";
export const FOREIGN_FIELDS: Readonly<Record<string, string>> = { disabled: SWITCH, enabled: SWITCH };

export const sourceOptionsSchema = z.strictObject({
  connect: z.enum(["at-start", "in-background", "on-demand"]).default("at-start"),
  waitMs: durationMs.default(30_000),
  logins: loginsSchema.optional(),
  concurrency: concurrencySchema,
} satisfies SchemasOf<McpServersOptions>);

export type ServerSettings = z.output<typeof serverSchema>;
