import { isRecord } from "../json.js";
import { own, type Schema } from "./schema.js";

/** Finds the targets of a document's references inside that document. Nothing is ever fetched. */
export class References {
  readonly #root: unknown;
  /** The resource (the root, or the nearest schema with an `$id`) that holds each part. */
  readonly #resources = new Map<object, object>();
  readonly #ids = new Map<string, object>();
  readonly #anchors = new Map<object, Map<string, object>>();

  constructor(root: unknown) {
    this.#root = root;
  }

  /** What `schema` refers to, or undefined if its reference is remote, dangling or malformed. */
  target(schema: Schema): unknown {
    const reference = referenceOf(schema);
    if (reference === undefined) return undefined;
    if (this.#resources.size === 0) this.#index();
    const [address, fragment = ""] = reference.split("#", 2);
    const resource = address ? this.#ids.get(address) : this.#resources.get(schema);
    if (!resource || fragment === "") return resource;
    if (!fragment.startsWith("/")) return this.#anchors.get(resource)?.get(fragment);
    return decode(fragment)
      .split("/")
      .slice(1)
      .reduce<unknown>((part, step) => own(part, step.replaceAll("~1", "/").replaceAll("~0", "~")), resource);
  }

  #index(): void {
    if (!isRecord(this.#root)) return;
    const idKeyword = draftOf(this.#root) === 4 ? "id" : "$id";
    const queue: [part: object, resource: object][] = [[this.#root, this.#root]];
    for (const [part, outer] of queue) {
      if (this.#resources.has(part)) continue;
      const id = own(part, idKeyword);
      const [address, idAnchor] = typeof id === "string" ? id.split("#", 2) : [];
      const resource = address ? part : outer;
      this.#resources.set(part, resource);
      if (address && !this.#ids.has(address)) this.#ids.set(address, part);
      for (const anchor of [idAnchor, own(part, "$anchor"), own(part, "$dynamicAnchor")]) {
        if (typeof anchor !== "string") continue;
        this.#anchors.set(resource, (this.#anchors.get(resource) ?? new Map()).set(anchor, part));
      }
      for (const [key, child] of Object.entries(part)) {
        const isData = key === "examples" && Array.isArray(child);
        if (typeof child === "object" && child !== null && !isData) queue.push([child, resource]);
      }
    }
  }
}

export function referenceOf(schema: Schema): string | undefined {
  return [schema.$ref, schema.$dynamicRef, schema.$recursiveRef].find((value) => typeof value === "string");
}

/** The draft that a document names: 4, 6, 7, 2019 or 2020. MCP's default is 2020. */
export function draftOf(root: unknown): number {
  const uri = own(root, "$schema");
  return Number((typeof uri === "string" && /draft[-/](\d+)/.exec(uri)?.[1]) || 2020);
}

function decode(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    // Generators often leave a "%" in a name unescaped, and then the name is meant as written.
    return fragment;
  }
}
