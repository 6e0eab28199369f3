import type { Server, ServerContext } from "@modelcontextprotocol/server";
import type { RequestContext } from "codecall/host";
import { NO_TIMEOUT_MS, type Link } from "./link.js";

const METHODS = {
  resources: ["resources/list", "resources/templates/list", "resources/read"],
  prompts: ["prompts/list", "prompts/get"],
  completions: ["completion/complete"],
} as const;

/** Passes a wrapped server's resources, prompts and completions on, as they are at the time of each request. */
export class ContentRelay {
  /** Held weakly, since nothing says when a server that was made for one HTTP request is done. */
  readonly #fronts = new Map<WeakRef<Server>, Set<string>>();
  readonly #collected = new FinalizationRegistry<WeakRef<Server>>((front) => this.#fronts.delete(front));

  constructor(private readonly link: Link) {
    const { client } = link;
    for (const method of ["notifications/resources/list_changed", "notifications/prompts/list_changed"] as const) {
      client.setNotificationHandler(method, () => this.#tell((front) => front.notification({ method })));
    }
    client.setNotificationHandler("notifications/resources/updated", ({ params }) =>
      this.#tell((front, subscribed) => (subscribed.has(params.uri) ? front.sendResourceUpdated(params) : undefined)),
    );
  }

  attach(front: Server, callerOf: (ctx: ServerContext) => RequestContext): void {
    const { link } = this;
    const offered = link.client.getServerCapabilities() ?? {};
    const forward = (method: string, params: object | undefined, ctx: ServerContext): Promise<never> =>
      // The request and its result have the same method on both sides, which the SDK's types cannot follow.
      link.as({ caller: callerOf(ctx), log: (level, data) => ctx.mcpReq.log(level, data) }, () =>
        link.client.request({ method, params } as never, { signal: ctx.mcpReq.signal, timeout: NO_TIMEOUT_MS }),
      ) as Promise<never>;

    for (const capability of ["resources", "prompts", "completions"] as const) {
      if (!offered[capability]) continue;
      front.registerCapabilities({ [capability]: offered[capability] });
      for (const method of METHODS[capability])
        front.setRequestHandler(method, ({ params }, ctx) => forward(method, params, ctx));
    }

    const subscribed = new Set<string>();
    const reference = new WeakRef(front);
    this.#fronts.set(reference, subscribed);
    this.#collected.register(front, reference);
    if (!offered.resources?.subscribe) return;
    front.setRequestHandler("resources/subscribe", async ({ method, params }, ctx) => {
      const result = await forward(method, params, ctx);
      subscribed.add(params.uri);
      return result;
    });
    front.setRequestHandler("resources/unsubscribe", ({ method, params }, ctx) => {
      subscribed.delete(params.uri);
      const stillWanted = [...this.#fronts].some(([each, uris]) => each.deref()?.transport && uris.has(params.uri));
      return stillWanted ? {} : forward(method, params, ctx);
    });
  }

  #tell(send: (front: Server, subscribed: ReadonlySet<string>) => Promise<void> | undefined): void {
    for (const [reference, subscribed] of this.#fronts) {
      const front = reference.deref();
      // A client that has just gone needs no news.
      if (front?.transport) send(front, subscribed)?.catch(() => undefined);
    }
  }
}
