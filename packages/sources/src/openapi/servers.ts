// Where requests go. The user decides that: a document's own word counts only for the origin that it came from, and for
// those in `allow.servers`.
import { clip } from "#core/sources";
import { listOf, own, recordOf, textOf } from "./data.js";
import type { Document } from "./document.js";
import { isAmong, webUrl } from "./http.js";
import type { Settings } from "./options.js";
import { upgradeServers } from "./swagger.js";

/** Stands in for the place of a document that has none on the network. */
const NOWHERE = new URL("https://relative.invalid/");

export class Servers {
  readonly base: URL;
  readonly #from: URL;
  readonly #declared: URL[];

  /** Throws if the user has to say where the API is. */
  constructor(
    { root, url, isSwagger }: Document,
    private readonly settings: Settings,
  ) {
    this.#from = url && url.protocol !== "file:" ? url : NOWHERE;
    const servers = isSwagger ? upgradeServers(root) : listOf(root.servers);
    this.#declared = this.#urlsOf(servers.length > 0 ? servers : [{ url: "/" }]);
    const placed = this.#declared.filter(({ origin }) => origin !== NOWHERE.origin);
    const base =
      settings.baseUrl ?? placed.find((each) => each.origin === url?.origin || isAmong(settings.allow.servers, each));
    const named = placed[0]
      ? `The document names ${clip(placed[0].href.replace(/\/$/, ""), 200)}`
      : "The document names none";
    if (!base) throw new Error(`Give the API's address as baseUrl ("url" in a gateway's config). ${named}`);
    this.base = base;
  }

  /** The base of an operation that may have servers of its own. Throws for one that is not allowed. */
  baseOf(servers: unknown): URL {
    const urls = this.#urlsOf(listOf(servers));
    const [first] = urls;
    if (!first || urls.some(({ href }) => href === this.base.href || this.#declared.some((each) => each.href === href)))
      return this.base;
    const home = [this.base, NOWHERE, ...this.#declared].map(({ origin }) => origin);
    const local = urls.find(({ origin }) => home.includes(origin));
    if (local) return Object.assign(new URL(this.base), { pathname: this.#moved(local.pathname) });
    const allowed = urls.find((url) => isAmong(this.settings.allow.servers, url));
    if (!allowed) throw new Error(`it has its own server, ${first.origin}. To use it, allow that under servers`);
    return allowed;
  }

  /** A proxy may have put the whole API under a path of its own. */
  #moved(path: string): string {
    const [given = "", declared = ""] = [this.base, this.#declared[0]].map((url) => url?.pathname.replace(/\/$/, ""));
    return given.endsWith(declared) ? given.slice(0, given.length - declared.length) + path : path;
  }

  #urlsOf(servers: readonly unknown[]): URL[] {
    return servers.map(recordOf).flatMap(({ url, variables }) => {
      const filled = textOf(url)?.replace(/\{([^{}]*)\}/g, (all, name: string) =>
        String(own(own(variables, name), "default") ?? all),
      );
      return (filled && webUrl(filled, this.#from)) || [];
    });
  }
}
