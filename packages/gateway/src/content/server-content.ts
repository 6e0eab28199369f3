// The servers' resources and prompts, as one server's. A client gets a server's resources only while policy lets a
// model use the tool that reads them, and its prompts only while the server is not denied as a whole.
import { ProtocolError, ProtocolErrorCode, ResourceNotFoundError } from "@modelcontextprotocol/server";
import type { CompleteRequestParams, CompleteResult, GetPromptRequestParams } from "@modelcontextprotocol/server";
import type { GetPromptResult, Prompt, ReadResourceResult, Resource } from "@modelcontextprotocol/server";
import type { ResourceTemplateType } from "@modelcontextprotocol/server";
import type { CodeCallRuntime } from "codecall";
import type { SourceCallContext } from "codecall/core";
import type { Logger } from "codecall/host";
import type { McpServersSource } from "codecall/mcp";
import type { GatewayConfig } from "../config/config.js";
import { deniesServer } from "../server-rules.js";
import type { Upstreams } from "../upstreams.js";
import { isRecord } from "../values.js";
import { Addresses, qualify, unqualify } from "./addresses.js";

export type Asking = Pick<SourceCallContext, "signal" | "trace">;
type Method = Parameters<McpServersSource["content"]["ask"]>[1];

/** One server that hangs must not keep the others' lists from a client. */
const LIST_MS = 10_000;
const NO_COMPLETIONS = { completion: { values: [] } };

export class ServerContent {
  readonly #addresses = new Addresses();

  constructor(
    private readonly config: GatewayConfig,
    private readonly upstreams: Upstreams,
    private readonly runtime: CodeCallRuntime,
    private readonly logger: Logger,
  ) {}

  async listResources(asking: Asking): Promise<{ resources: Resource[]; resourceTemplates: ResourceTemplateType[] }> {
    const [readable, listable] = [await this.#withResources("read"), await this.#withResources("list")];
    const lists = await this.#survey(
      listable.filter((server) => readable.includes(server)),
      asking,
    );
    const address = (server: string, uri: string): string => this.#addresses.addressOf(server, uri, readable);
    return {
      resources: lists.flatMap(({ server, fixed }) =>
        fixed.map((each) => ({ ...each, uri: address(server, each.uri) })),
      ),
      resourceTemplates: lists.flatMap(({ server, templates }) =>
        templates.map((each) => ({ ...each, uriTemplate: address(server, each.uriTemplate) })),
      ),
    };
  }

  async readResource(address: string, asking: Asking): Promise<ReadResourceResult> {
    const { server, uri } = await this.#locate(address, asking);
    const { contents } = await this.#ask<ReadResourceResult>(server, "resources/read", { uri }, asking);
    return { contents: contents.map((each) => (each.uri === uri ? { ...each, uri: address } : each)) };
  }

  async listPrompts(asking: Asking): Promise<Prompt[]> {
    const lists = (await this.#withPrompts()).map(async (server) => {
      const prompts = await this.#list<Prompt>(server, "prompts/list", asking);
      return (prompts ?? []).map((prompt) => ({ ...prompt, name: `${server}.${prompt.name}` }));
    });
    return (await Promise.all(lists)).flat();
  }

  async getPrompt({ name: full, arguments: args }: GetPromptRequestParams, asking: Asking): Promise<GetPromptResult> {
    const { server, name } = await this.#locatePrompt(full);
    const { description, messages } = await this.#ask<GetPromptResult>(
      server,
      "prompts/get",
      { name, arguments: args },
      asking,
    );
    const blocks = await this.withAddresses(
      server,
      messages.map(({ content }) => content),
    );
    return {
      description,
      messages: messages.map((message, at) => ({ ...message, content: blocks[at] ?? message.content })),
    };
  }

  async complete({ ref, argument, context }: CompleteRequestParams, asking: Asking): Promise<CompleteResult> {
    const { server, ...own } = await (ref.type === "ref/prompt"
      ? this.#locatePrompt(ref.name)
      : this.#locate(ref.uri, asking));
    if (!this.upstreams.content.offers().some((offer) => offer.server === server && offer.completions))
      return NO_COMPLETIONS;
    const params = { ref: { type: ref.type, ...own }, argument, context };
    return { completion: (await this.#ask<CompleteResult>(server, "completion/complete", params, asking)).completion };
  }

  /** Remembers whose links these are, since a link need not be in any list. */
  noteLinks(server: string, blocks: readonly unknown[]): boolean {
    const uris = blocks.flatMap((block) => uriOf(block) ?? []);
    for (const uri of uris) this.#addresses.note(server, uri);
    return uris.length > 0;
  }

  /** The blocks for a client, with links that it can read through the gateway. */
  async withAddresses<Block>(server: string, blocks: readonly Block[]): Promise<readonly Block[]> {
    if (!this.noteLinks(server, blocks)) return blocks;
    const readable = await this.#withResources("read");
    return blocks.map((block) =>
      isRecord(block) && block.type === "resource_link" && typeof block.uri === "string" && readable.includes(server)
        ? { ...block, uri: this.#addresses.addressOf(server, block.uri, readable) }
        : block,
    );
  }

  /** A URI is sent only to a server that may have it, never to one after another. */
  async #locate(address: string, asking: Asking): Promise<{ server: string; uri: string }> {
    const servers = await this.#withResources("read");
    const named = unqualify(address, servers);
    if (named) return named;
    const all = this.config.servers.map(({ name }) => name);
    if (unqualify(address, all)) throw new ResourceNotFoundError(address);
    if (servers.length > 1 && this.#addresses.ownersOf(address, servers).length === 0)
      await this.#survey(servers, asking);
    const known = this.#addresses.ownersOf(address, servers);
    // A link of a server that may not be read must not lead to another.
    const isForeign = known.length === 0 && this.#addresses.ownersOf(address, all).length > 0;
    const [server, ...others] = known.length > 0 || servers.length > 1 || isForeign ? known : servers;
    if (server === undefined) throw new ResourceNotFoundError(address);
    if (others.length === 0) return { server, uri: address };
    const choices = [server, ...others].map((each) => qualify(each, address)).join(" or ");
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Several servers have ${address}. Read ${choices}`);
  }

  async #locatePrompt(full: string): Promise<{ server: string; name: string }> {
    const servers = (await this.#withPrompts()).filter((server) => full.startsWith(`${server}.`));
    const [server] = servers.sort((a, b) => b.length - a.length);
    if (server === undefined) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Prompt "${full}" not found`);
    return { server, name: full.slice(server.length + 1) };
  }

  #survey(
    servers: readonly string[],
    asking: Asking,
  ): Promise<{ server: string; fixed: Resource[]; templates: ResourceTemplateType[] }[]> {
    const lists = servers.map(async (server) => {
      const [fixed = [], templates] = await Promise.all([
        this.#list<Resource>(server, "resources/list", asking),
        this.#list<ResourceTemplateType>(server, "resources/templates/list", asking),
      ]);
      for (const { uri } of fixed) this.#addresses.note(server, uri);
      if (templates)
        this.#addresses.noteTemplates(
          server,
          templates.map(({ uriTemplate }) => uriTemplate),
        );
      return { server, fixed, templates: templates ?? [] };
    });
    return Promise.all(lists);
  }

  /** Undefined when the server is down or fails, which costs only its own part of the list. */
  async #list<Item>(server: string, method: Method, { signal, trace }: Asking): Promise<Item[] | undefined> {
    if (!this.upstreams.content.offers().some((offer) => offer.server === server && offer.isReady)) return undefined;
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), LIST_MS);
    try {
      const asking = { signal: AbortSignal.any([signal, limit.signal]), trace };
      const { items, truncated } = await this.#ask<{ items: Item[]; truncated: boolean }>(server, method, {}, asking);
      if (truncated) this.logger.warn("A server's list was cut short", { server, method });
      return items;
    } catch (error) {
      if (!signal.aborted) this.logger.warn("A server's list is left out", { server, method, error: String(error) });
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }

  async #ask<Result>(server: string, method: Method, params: object, asking: Asking): Promise<Result> {
    const outcome = await this.upstreams.content.ask(server, method, params, asking);
    // The client has checked the result against its method.
    if (outcome.kind === "value") return outcome.value as Result;
    const { message = "The request failed", cause, details } = outcome.kind === "failure" ? outcome : {};
    const isMissing = [ProtocolErrorCode.InvalidParams, ProtocolErrorCode.ResourceNotFound].includes(
      Object(cause).code,
    );
    const code = isMissing ? ProtocolErrorCode.InvalidParams : ProtocolErrorCode.InternalError;
    throw new ProtocolError(code, message, details);
  }

  async #withResources(job: "read" | "list"): Promise<string[]> {
    await this.upstreams.ready();
    const tools = (await this.runtime.listTools()).filter(({ resources }) => resources === job);
    return this.config.servers.map(({ name }) => name).filter((name) => tools.some(({ appId }) => appId === name));
  }

  async #withPrompts(): Promise<string[]> {
    await this.upstreams.ready();
    const usable = new Set((await this.runtime.listTools()).map(({ appId }) => appId));
    const withTools = new Set(this.upstreams.tools().map(({ appId }) => appId));
    return this.upstreams.content
      .offers()
      .filter(({ prompts }) => prompts)
      .map(({ server }) => server)
      .filter((server) => (withTools.has(server) ? usable.has(server) : !deniesServer(this.config.codecall, server)));
  }
}

function uriOf(block: unknown): string | undefined {
  if (!isRecord(block)) return undefined;
  const { uri } = block.type === "resource_link" ? block : Object(block.resource);
  return typeof uri === "string" ? uri : undefined;
}
