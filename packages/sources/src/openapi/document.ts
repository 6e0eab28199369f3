// A document, and whatever its references lead to. Nothing outside it is read unless `allow.refs` covers it: a file by
// its real path, so that a link leads nowhere else, and an address again after each redirect.
import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import { unescape } from "node:querystring";
import { pathToFileURL } from "node:url";
import { clip, messageOf } from "#core/sources";
import { isRecord, stepsOf } from "#schema";
import { own, recordOf, type Data } from "./data.js";
import { isAmong } from "./http.js";
import { load, placeOf, type Loading } from "./load.js";
import type { Settings } from "./options.js";

const MAX_FILES = 5000;
const MAX_HOPS = 32;
const AT_ONCE = 16;

export type DocumentInput = string | URL | object;

export class Document {
  readonly isSwagger: boolean;
  /** By address, without the fragment. An error says why one is missing. */
  readonly #files = new Map<string, unknown>();
  /** The file of each reference that is not in the root, against which it is resolved. */
  readonly #homes = new WeakMap<object, URL>();
  readonly #base: URL;

  private constructor(
    readonly root: Data,
    /** Undefined for an object. */
    readonly url: URL | undefined,
  ) {
    this.isSwagger = root.openapi === undefined;
    this.#base = url ?? pathToFileURL(resolve("document"));
    this.#files.set(fileOf(this.#base), root);
  }

  static async open(input: DocumentInput, settings: Settings): Promise<Document> {
    const given = typeof input === "string" ? addressOf(input) : input instanceof URL ? input : undefined;
    if (given && (!/^(https?|file):$/.test(given.protocol) || given.username || given.password))
      throw new TypeError(
        "A document's address is http, https or file, and holds no credentials. Put those in headers",
      );
    const { headers, baseUrl = given, allow } = settings;
    // `AbortSignal.any` lets a timeout's signal be collected before it fires, so this one is held to the end.
    const timeout = AbortSignal.timeout(settings.connectTimeoutMs);
    const loading: Loading = {
      timeout,
      signal: AbortSignal.any([timeout, ...(settings.signal ? [settings.signal] : [])]),
      headersFor: ({ origin }) => (origin === baseUrl?.origin && typeof headers !== "function" ? headers : {}),
      mayFollow: (url) => isAmong(allow.redirects, url),
    };
    const { data, url } = given ? await load(given, loading) : { data: input, url: undefined };
    const document = new Document(checked(data, given ? `The document ${placeOf(given)}` : "The document"), url);
    if (allow.refs.length > 0) await document.#readOthers(allow.refs, loading);
    return document;
  }

  /** What one reference points at. Throws an error that says why there is nothing. */
  target(holder: Data): unknown {
    const reference = String(holder.$ref);
    const quoted = JSON.stringify(clip(reference, 200));
    const hash = reference.includes("#") ? reference.indexOf("#") : reference.length;
    const file = hash === 0 && !this.#homes.has(holder) ? this.root : this.#files.get(this.#fileOf(holder));
    if (file === undefined) throw new Error(`${quoted} is outside the document. To have it read, allow it under refs`);
    if (file instanceof Error) throw file;
    const pointer = unescape(reference.slice(hash + 1));
    const found = /^($|\/)/.test(pointer) ? stepsOf(pointer).reduce(own, file) : anchored(file, pointer);
    if (found === undefined || found === null) throw new Error(`${quoted} refers to nothing`);
    return found;
  }

  /** An object other than a schema, with its references followed. What stands beside one goes over its target. */
  resolve(value: unknown): Data {
    let found = recordOf(value);
    let beside: Data | undefined;
    for (let hops = 0; typeof found.$ref === "string"; hops++) {
      if (hops === MAX_HOPS) throw new Error(`${JSON.stringify(clip(found.$ref, 200))} refers to itself`);
      const { $ref: _, ...rest } = found;
      beside = { ...rest, ...beside };
      found = recordOf(this.target(found));
    }
    return beside && Object.keys(beside).length > 0 ? { ...found, ...beside } : found;
  }

  #fileOf(holder: Data): string {
    const [reference, base] = [String(holder.$ref), this.#homes.get(holder) ?? this.#base];
    return URL.canParse(reference, base) ? fileOf(new URL(reference, base)) : "";
  }

  async #readOthers(allowed: readonly string[], loading: Loading): Promise<void> {
    const roots = await Promise.all(allowed.map((each) => real(addressOf(each))));
    const isAllowed = (url: URL): boolean => roots.some((root) => isUnder(url, root));
    const waiting: URL[] = [];
    const scan = (data: unknown, home: URL): void => {
      for (const part of partsOf(data)) {
        if (typeof part.$ref !== "string") continue;
        if (data !== this.root) this.#homes.set(part, home);
        const file = this.#fileOf(part);
        // A document from the network has no business with this machine's files.
        if (!file || this.#files.has(file) || (file.startsWith("file:") && home.protocol !== "file:")) continue;
        if (this.#files.size > MAX_FILES) throw new Error(`The document refers to more than ${MAX_FILES} others`);
        this.#files.set(file, undefined);
        waiting.push(new URL(file));
      }
    };
    const read = async (url: URL): Promise<void> => {
      if (!isAllowed(await real(url))) return;
      const found = await load(url, { ...loading, mayFollow: isAllowed }).catch(
        (error: unknown) => new Error(messageOf(error)),
      );
      this.#files.set(url.href, found instanceof Error ? found : found.data);
      if (!(found instanceof Error)) scan(found.data, found.url);
    };
    scan(this.root, this.#base);
    while (waiting.length > 0) await Promise.all(waiting.splice(0, AT_ONCE).map(read));
  }
}

function addressOf(text: string): URL {
  if (/^\s*[{[]|\n/.test(text)) throw new TypeError("Give the document's path, its address or an object, not its text");
  if (!/^(https?|file):\/\//i.test(text)) return pathToFileURL(resolve(text));
  if (!URL.canParse(text)) throw new TypeError("The document's address is not a valid URL");
  return new URL(text);
}

function fileOf({ href }: URL): string {
  return href.replace(/#.*/s, "");
}

async function real(url: URL): Promise<URL> {
  // A file that is missing is judged by its name, and reading it then says that it is missing.
  return url.protocol === "file:" && !url.host ? realpath(url).then(pathToFileURL, () => url) : url;
}

function isUnder(url: URL, root: URL): boolean {
  if (url.protocol !== root.protocol || url.host !== root.host || /%2f|%5c/i.test(url.pathname)) return false;
  return url.pathname === root.pathname || url.pathname.startsWith(root.pathname.replace(/\/?$/, "/"));
}

function checked(data: unknown, subject: string): Data {
  const { openapi, swagger, paths } = recordOf(data);
  const version = openapi ?? swagger;
  if (!isRecord(data) || (typeof version !== "string" && typeof version !== "number"))
    throw new Error(`${subject} is not OpenAPI: it has no "openapi" or "swagger" version`);
  if (!(openapi === undefined ? /^2(\.|$)/ : /^3(\.|$)/).test(String(version).trim()))
    throw new Error(`${subject} has version ${clip(String(version), 20)}. OpenAPI 3 and Swagger 2.0 are read`);
  if (!isRecord(paths) || Object.keys(paths).length === 0)
    throw new Error(`${subject} has no "paths", and so no operations`);
  return data;
}

/** Each object in it, once. */
function* partsOf(data: unknown): Generator<Data> {
  const seen = new Set([data]);
  for (const part of seen) {
    if (typeof part !== "object" || part === null) continue;
    if (isRecord(part)) yield part;
    for (const inner of Object.values(part)) if (typeof inner === "object") seen.add(inner);
  }
}

const anchors = new WeakMap<object, Map<unknown, Data>>();

function anchored(file: unknown, name: string): Data | undefined {
  if (!isRecord(file)) return undefined;
  if (!anchors.has(file)) anchors.set(file, new Map(Array.from(partsOf(file), (part) => [part.$anchor, part])));
  return anchors.get(file)?.get(name);
}
