import { clip, invalidInput, parseOptions, type FailedOutcome, type Logger, type SourceContext } from "#core/sources";
import type { CallContext, CallOutcome, Source, Tool } from "codecall/core";
import { CallQueue } from "../shared/call-queue.js";
import { patientFetch } from "../shared/patient-fetch.js";
import { Secrets } from "../shared/secrets.js";
import { ApiCall } from "./call.js";
import { proseOf, recordOf, type Data } from "./data.js";
import { Document, type DocumentInput } from "./document.js";
import type { Endpoint } from "./endpoint.js";
import { offeredEndpoints } from "./endpoints.js";
import { optionsSchema, type OpenApiOptions, type Settings } from "./options.js";
import { requestFor } from "./pages.js";
import type { ApiRequest } from "./http.js";
import { Schemas } from "./schemas.js";
import { Security } from "./security.js";
import { Servers } from "./servers.js";
import { Unsendable } from "./styles.js";

export interface OpenApiSource extends Source {
  /** What was left out of the document, and why. They are logged at the start too. */
  readonly warnings: readonly string[];
}

const MAX_WARNINGS = 50;
const MAX_ABOUT_CHARS = 300;

/**
 * The operations of an OpenAPI 3 or Swagger 2.0 document as tools, each named `<name>.<operationId>`. The document is a
 * path, an address or an object, which is not changed. Rejects for a wrong option, or a document that cannot be read.
 * An operation that cannot be used is left out, with a warning.
 *
 * @example
 * await fromOpenApi("./github.json", { name: "github", baseUrl: "https://api.github.com", headers: { Authorization } })
 */
export async function fromOpenApi(document: DocumentInput, options: OpenApiOptions): Promise<OpenApiSource> {
  const settings = parseOptions(optionsSchema, options, "options of fromOpenApi");
  return sourceOf(await Document.open(document, settings), settings);
}

function sourceOf(document: Document, settings: Settings): OpenApiSource {
  const { name } = settings;
  const noted = new Set<string>();
  const warn = (text: string): void => void noted.add(text.replace(/\p{Cc}/gu, " "));
  const servers = new Servers(document, settings);
  const security = new Security(document, settings, servers.base, warn);
  const [inputs, outputs] = [new Schemas(document, "input", warn), new Schemas(document, "output", warn)];
  const { endpoints, withheld } = offeredEndpoints(
    { name, document, servers, security, inputs, outputs, warn },
    settings,
  );
  const more = noted.size > MAX_WARNINGS ? [`There are ${noted.size - MAX_WARNINGS} more warnings`] : [];
  return new ApiSource(
    settings,
    security,
    endpoints,
    withheld,
    [...[...noted].slice(0, MAX_WARNINGS), ...more],
    instructionsOf(name, recordOf(document.root.info)),
  );
}

/** It keeps nothing of the document but what the tools share with it. */
class ApiSource implements OpenApiSource {
  readonly #endpoints: ReadonlyMap<string, Endpoint>;
  readonly #tools: readonly Tool[];
  readonly #queue: CallQueue;
  readonly #tokens = new Secrets();
  #logger: Logger | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly security: Security,
    endpoints: readonly Endpoint[],
    readonly withheldTools: number,
    readonly warnings: readonly string[],
    readonly instructions: string,
  ) {
    this.#endpoints = new Map(endpoints.map((endpoint) => [endpoint.tool.name, endpoint]));
    this.#tools = endpoints.map(({ tool }) => tool);
    this.#queue = new CallQueue(`The API "${settings.name}"`, settings.concurrency);
  }

  start({ logger }: SourceContext): void {
    this.#logger = this.#tokens.guard(logger.child(`upstream:${this.settings.name}`));
    for (const warning of this.warnings) this.#logger.warn(warning);
  }

  tools(): readonly Tool[] {
    return this.#tools;
  }

  checkInput(tool: Tool, input: Data): FailedOutcome | undefined {
    const request = this.#requestFor(tool, input, { caller: undefined });
    return "kind" in request && !("_next" in input) ? request : undefined;
  }

  async call(tool: Tool, input: Data, context: CallContext): Promise<CallOutcome> {
    context.setSent(false);
    const request = this.#requestFor(tool, input, context);
    if ("kind" in request) return request;
    const { settings, security } = this;
    const fetch = patientFetch(settings.callTimeoutMs);
    const connection = { settings, security, fetch, fetchAsUser: fetch, logger: this.#logger, tokens: this.#tokens };
    return this.#queue.run(tool.name, context.signal, () =>
      new ApiCall(connection, this.#endpointOf(tool), context).send(request, input),
    );
  }

  #endpointOf({ name }: Tool): Endpoint {
    const endpoint = this.#endpoints.get(name);
    if (!endpoint) throw new TypeError(`"${name}" is not a tool of the API "${this.settings.name}"`);
    return endpoint;
  }

  #requestFor(tool: Tool, input: Data, call: Parameters<typeof requestFor>[2]): ApiRequest | FailedOutcome {
    try {
      return requestFor(this.#endpointOf(tool), input, call);
    } catch (error) {
      if (error instanceof Unsendable) return invalidInput(tool.name, error.message);
      throw error;
    }
  }
}

function instructionsOf(name: string, { title, description }: Data): string {
  const about = [title, description].flatMap((text) => proseOf(text)?.split(/\n\s*\n/, 1) ?? []).join(": ");
  return [
    `"${name}" is an HTTP API${about && ` (${clip(about.replace(/\s+/g, " "), MAX_ABOUT_CHARS)})`}.`,
    "A call gives the reply's body. An HTTP error throws, with details.status.",
    "With {raw:true} it gives {structuredContent: body, _meta: {status, headers, next}}, where next is the input for the page that a Link header names:",
    "for (let q = input; q; ) { const r = await callTool(name, q, {raw:true}); all.push(...r.structuredContent); q = r._meta.next }",
    "Without Link, page by the operation's own parameters.",
  ].join("\n");
}
