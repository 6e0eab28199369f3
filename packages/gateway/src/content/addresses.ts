// Which server a resource's URI belongs to. A URI stays as its server gave it, unless another server has it too. It
// then gets the server's name in front, since a guess could give a client the wrong server's data.
import { UriTemplate } from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";

const QUALIFIED = /^codecall:\/\/([^/]+)\/(.+)$/s;
const MAX_KNOWN_CHARS = 8 * 2 ** 20;
const ENTRY_CHARS = 100;

export function qualify(server: string, uri: string): string {
  return `codecall://${encodeURIComponent(server)}/${uri}`;
}

/** Undefined for a URI that does not name one of `servers`. */
export function unqualify(address: string, servers: readonly string[]): { server: string; uri: string } | undefined {
  const [, name, uri] = QUALIFIED.exec(address) ?? [];
  const server = servers.find((each) => encodeURIComponent(each) === name);
  return server === undefined || uri === undefined ? undefined : { server, uri };
}

/** The URIs that servers have listed or linked to, and their templates. */
export class Addresses {
  readonly #owners = new LRUCache<string, readonly string[]>({
    maxSize: MAX_KNOWN_CHARS,
    sizeCalculation: (_servers, uri) => uri.length + ENTRY_CHARS,
  });
  readonly #templates = new Map<string, readonly UriTemplate[]>();

  note(server: string, uri: string): void {
    this.#owners.set(uri, [...new Set([...(this.#owners.get(uri) ?? []), server])]);
  }

  noteTemplates(server: string, templates: readonly string[]): void {
    this.#templates.set(
      server,
      templates.flatMap((template) => attempt(() => new UriTemplate(template)) ?? []),
    );
  }

  /** Those of `servers` that are known to have this URI, or this template. */
  ownersOf(uri: string, servers: readonly string[]): string[] {
    const named = this.#owners.get(uri) ?? [];
    const fits = (template: UriTemplate): unknown => template.toString() === uri || attempt(() => template.match(uri));
    return servers.filter((server) => named.includes(server) || this.#templates.get(server)?.some(fits));
  }

  /** What a client is given for a server's URI. A gateway behind this one may have qualified it already. */
  addressOf(server: string, uri: string, servers: readonly string[]): string {
    const isShared = this.ownersOf(uri, servers).some((owner) => owner !== server);
    return isShared || QUALIFIED.test(uri) ? qualify(server, uri) : uri;
  }
}

/** The SDK throws for a template that is malformed, and for a URI that is too long. Neither matches anything. */
function attempt<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
