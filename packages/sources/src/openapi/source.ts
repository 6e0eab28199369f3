import { invalidInput, type FailedOutcome, type Logger, type SourceContext } from "#core/sources";
import type { SourceCallContext, CallOutcome, Outage, Source, Tool } from "codecall/core";
import { CallQueue } from "../upstream/call-queue.js";
import type { McpLoginOptions } from "../upstream/oauth/log-in.js";
import type { McpLoginStore } from "../upstream/oauth/options.js";
import type { ServerLogin } from "../upstream/oauth/server-login.js";
import type { LoginTarget } from "../upstream/oauth/target.js";
import { patientFetch, type Fetch } from "../upstream/patient-fetch.js";
import { Secrets } from "../upstream/secrets.js";
import { ApiCall } from "./call.js";
import type { Data } from "./data.js";
import type { Endpoint } from "./endpoint.js";
import type { Settings } from "./options.js";
import { LINK_FIELD, requestFor } from "./pages.js";
import { buildRequest } from "./request.js";
import type { Security } from "./security.js";
import { Unsendable } from "./styles.js";

/** What `fromOpenApi` gives, for the option `sources`. */
export interface OpenApiSource extends Source {
  /** What was left out of the document, and why. They are logged at the start too. */
  readonly warnings: readonly string[];
  /** Logs a person in with OAuth, as `logIn` of `codecall/mcp` does, and saves the login in `logins.store`. */
  logIn(options: Omit<McpLoginOptions, "store">): Promise<{ issuer: string; scopes: string[] }>;
  /** Forgets the login, and asks its issuer to revoke the tokens. `forgotten` means that the issuer did not confirm that. */
  logOut(): Promise<"revoked" | "forgotten" | "none">;
  /** @internal How many operations the options shut out. */
  readonly withheldTools: number;
  /** @internal A limit that it shares with other sources. */
  sharedQueue?: Pick<CallQueue, "run">;
}

/** All that is kept of a document. */
export interface ApiDescription {
  readonly security: Security;
  readonly endpoints: readonly Endpoint[];
  readonly withheld: number;
  readonly warnings: readonly string[];
  readonly instructions: string;
  readonly loginTarget: LoginTarget | undefined;
}

export class ApiSource implements OpenApiSource {
  readonly warnings: readonly string[];
  readonly instructions: string;
  readonly withheldTools: number;
  /** @internal */
  sharedQueue: OpenApiSource["sharedQueue"];
  readonly #endpoints: ReadonlyMap<string, Endpoint>;
  readonly #tools: readonly Tool[];
  readonly #queue: CallQueue;
  readonly #tokens = new Secrets();
  readonly #fetch: Fetch;
  #fetchAsUser: Fetch;
  #login: ServerLogin | undefined;
  #logger: Logger | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly description: ApiDescription,
  ) {
    this.warnings = description.warnings;
    this.instructions = description.instructions;
    this.withheldTools = description.withheld;
    this.#endpoints = new Map(description.endpoints.map((endpoint) => [endpoint.tool.name, endpoint]));
    this.#tools = description.endpoints.map(({ tool }) => tool);
    this.#queue = new CallQueue(`The API "${settings.name}"`, settings.concurrency);
    this.#fetch = this.#fetchAsUser = patientFetch(settings.callTimeoutMs);
  }

  async start({ logger }: SourceContext): Promise<void> {
    const { name, logins } = this.settings;
    const { loginTarget } = this.description;
    this.#logger = this.#tokens.guard(logger.child(`upstream:${name}`));
    for (const warning of this.warnings) this.#logger.warn(warning);
    if (!loginTarget) return;
    const { ServerLogin, authorizedFetch } = await import("./login.js");
    const { credentials } = (this.#login = new ServerLogin(name, loginTarget, logins, this.#tokens));
    if (credentials) this.#fetchAsUser = authorizedFetch(this.#fetch, loginTarget, credentials);
  }

  tools(): readonly Tool[] {
    return this.#tools;
  }

  /** Reads the store, so that a login in another process counts at once. */
  async ready(): Promise<void> {
    await this.#login?.beforeConnecting();
  }

  outages(): Outage[] {
    const { state, reason = "", advice } = this.#login?.lack ?? {};
    return state ? [{ appId: this.settings.name, state, reason, advice }] : [];
  }

  checkInput(tool: Tool, input: Data): FailedOutcome | undefined {
    // Whether a link to a page is good depends on the caller, who is not known here.
    if (Object.hasOwn(input, LINK_FIELD)) return undefined;
    const request = orRefusal(tool, () => buildRequest(this.#endpointOf(tool), input));
    return "kind" in request ? request : undefined;
  }

  async call(tool: Tool, input: Data, context: SourceCallContext): Promise<CallOutcome> {
    context.setSent(false);
    const endpoint = this.#endpointOf(tool);
    const request = orRefusal(tool, () => requestFor(endpoint, input, context));
    if ("kind" in request) return request;
    const client = {
      settings: this.settings,
      security: this.description.security,
      fetch: this.#fetch,
      fetchAsUser: this.#fetchAsUser,
      logger: this.#logger,
      tokens: this.#tokens,
    };
    const send = (): Promise<CallOutcome> => new ApiCall(client, endpoint, context).send(request, input);
    return this.#queue.run(
      tool.name,
      context.signal,
      () => this.sharedQueue?.run(tool.name, context.signal, send) ?? send(),
    );
  }

  async close(): Promise<void> {
    await this.#login?.close();
  }

  async logIn(options: Omit<McpLoginOptions, "store">): Promise<{ issuer: string; scopes: string[] }> {
    const { name } = this.settings;
    const { loginTarget } = this.description;
    if (!loginTarget)
      throw new Error(
        `"${name}" uses no login: its document has no OAuth flow for one, or it has other credentials. Set "oauth"`,
      );
    return (await import("./login.js")).logInAt(name, loginTarget, { ...options, store: this.#store });
  }

  async logOut(): Promise<"revoked" | "forgotten" | "none"> {
    const { loginTarget } = this.description;
    return loginTarget ? (await import("./login.js")).logOutAt(this.settings.name, loginTarget, this.#store) : "none";
  }

  get #store(): McpLoginStore {
    if (!this.settings.logins) throw new TypeError("A login needs the option logins: { store }");
    return this.settings.logins.store;
  }

  #endpointOf({ name }: Tool): Endpoint {
    const endpoint = this.#endpoints.get(name);
    if (!endpoint) throw new TypeError(`"${name}" is not a tool of the API "${this.settings.name}"`);
    return endpoint;
  }
}

function orRefusal<Request>({ name }: Tool, build: () => Request): Request | FailedOutcome {
  try {
    return build();
  } catch (error) {
    if (error instanceof Unsendable) return invalidInput(name, error.message);
    throw error;
  }
}
