// Our side of one connection to a server: what we declare, how we answer its requests, and the calls under way.
import { pathToFileURL } from "node:url";
import type { SourceContext } from "#core/sources";
import { CLIENT_CAPABILITIES_META_KEY, Client, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/client";
import { isSpecType, type ClientCapabilities, type ClientOptions, type Root } from "@modelcontextprotocol/client";
import type { InputRequests, InputResponses } from "@modelcontextprotocol/client";
import { TASKS_EXTENSION_ID, TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import type { CallOutcome } from "codecall/core";
import { callServer, type ServerCall } from "./call.js";
import type { ServerSettings } from "./options.js";
import { Asker, Questions } from "./questions.js";
import { VERSION } from "../upstream/version.js";
import { Watchdog } from "./watchdog.js";

export interface PeerOptions {
  readonly settings: ServerSettings;
  /** A server that is told of a user may insist on asking, so it is told only where there can be one. */
  readonly mayAsk: boolean;
  readonly clients: SourceContext["clients"];
  onFrozen(peer: Peer): void;
  onContentChanged(kind: "resources" | "prompts"): void;
  /** The server wants roots, and its settings give it none. */
  onRootsMissed(): void;
}

export class Peer {
  readonly client: Client;
  readonly watchdog: Watchdog | undefined;
  readonly #tasks = new TasksClientExtension();
  readonly #questions: Questions;
  readonly #capabilities: ClientCapabilities;
  readonly #underWay = new Set<Promise<unknown>>();

  constructor(
    clientOptions: ClientOptions,
    private readonly options: PeerOptions,
  ) {
    const { settings, mayAsk } = options;
    this.#capabilities = {
      ...(mayAsk && { elicitation: { form: {}, url: {} } }),
      ...(settings.roots && { roots: { listChanged: true } }),
    };
    const client = new Client(
      { name: "codecall", version: VERSION },
      { ...clientOptions, capabilities: this.#capabilities, extensions: [this.#tasks] },
    );
    this.client = client;
    this.#questions = new Questions(settings.callTimeoutMs);
    this.watchdog =
      settings.target.kind === "stdio" ? new Watchdog(client, settings, () => options.onFrozen(this)) : undefined;
    if (mayAsk)
      client.setRequestHandler("elicitation/create", ({ params }, { mcpReq }) =>
        this.#questions.put(params, mcpReq.signal),
      );
    if (settings.roots) client.setRequestHandler("roots/list", () => this.#listRoots());
    client.fallbackRequestHandler = async (request, { mcpReq }) => {
      if (request.method === "roots/list") options.onRootsMissed();
      // Python's SDK lets a server ask without being told that it may. Its call then fails with the reason.
      const answer =
        isSpecType.ElicitRequest(request) &&
        (await this.#questions.put(request.params, mcpReq.signal).catch(() => undefined));
      if (answer) return answer;
      throw new ProtocolError(ProtocolErrorCode.MethodNotFound, "Method not found");
    };
    for (const kind of ["resources", "prompts"] as const)
      client.setNotificationHandler(`notifications/${kind}/list_changed`, () => options.onContentChanged(kind));
  }

  /** Never rejects. */
  call(call: ServerCall): Promise<CallOutcome> {
    const { client } = this;
    const { settings } = this.options;
    const { server, context } = call;
    const asker = new Asker(server, settings.elicitation ? context.user : undefined);
    const { elicitation: _, ...others } = this.#capabilities;
    const modes = asker.user?.modes ?? [];
    // In the new era each request says what its own caller can do.
    const capabilities = {
      ...others,
      ...(modes.length > 0 && { elicitation: Object.fromEntries(modes.map((mode) => [mode, {}])) }),
      extensions: { [TASKS_EXTENSION_ID]: {} },
    };
    const answering = {
      tasks: this.#tasks,
      meta: { [CLIENT_CAPABILITIES_META_KEY]: capabilities },
      answer: (requests: InputRequests) => this.#answer(requests, asker, context.signal),
      onTask: (taskId: string) => void (asker.taskId = taskId),
    };
    const hasStream = settings.target.kind === "http" && client.getProtocolEra() === "legacy";
    return this.#questions.during(asker, call.listedAs, hasStream, () => callServer(client, { ...call, answering }));
  }

  /** `work` never rejects. */
  async track<Result>(work: Promise<Result>): Promise<Result> {
    this.#underWay.add(work);
    return work.finally(() => this.#underWay.delete(work));
  }

  /** Resolves when the calls that are under way now have ended. */
  idle(): Promise<unknown> {
    return Promise.all(this.#underWay);
  }

  /** In the new era a server asks anew in each call that needs them. */
  announceRoots(): void {
    if (this.client.getProtocolEra() !== "legacy") return;
    // If the connection has gone, the next one starts with the new roots.
    this.client.sendRootsListChanged().catch(() => undefined);
  }

  async #listRoots(): Promise<{ roots: Root[] }> {
    const { settings, clients } = this.options;
    if (settings.roots === "client") return { roots: [...((await clients?.roots()) ?? [])] };
    const uriOf = (root: string): string => (root.startsWith("file:") ? root : pathToFileURL(root).href);
    return { roots: (settings.roots ?? []).map((root) => ({ uri: uriOf(root) })) };
  }

  async #answer(requests: InputRequests, asker: Asker, signal: AbortSignal): Promise<InputResponses> {
    const { settings, onRootsMissed } = this.options;
    const responses: [string, InputResponses[string]][] = [];
    for (const [key, request] of Object.entries(requests)) {
      const method = request?.method;
      if (method === "roots/list" && !settings.roots) onRootsMissed();
      if (method === "roots/list" && settings.roots) responses.push([key, await this.#listRoots()]);
      else if (isSpecType.ElicitRequest(withId(request)) && request.method === "elicitation/create")
        responses.push([key, await asker.ask(request.params, signal)]);
      else
        throw new ProtocolError(ProtocolErrorCode.MethodNotFound, `It asked for ${method}, which it cannot be given`);
    }
    return Object.fromEntries(responses);
  }
}

/** The SDK's check is for the old era, in which the address of a page comes with an id. */
function withId(request: InputRequests[string]): unknown {
  return { ...request, params: { elicitationId: "", ...request?.params } };
}
