import {
  type Annotations,
  type InputRequiredResult,
  type ListResourceTemplatesResult,
  type ListResourcesResult,
  type ReadResourceResult,
  UriTemplate,
  isInputRequiredResult,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import { ExecutionContext } from "../context.js";
import { type Class, Declarations, type Decorator, check, text } from "../declare/declarations.js";
import { ResourceNotFoundError } from "../errors.js";
import { isRecord } from "../json.js";
import type { Invocation } from "../request.js";
import type { Scope } from "../scope.js";
import type { Home } from "../tools/entry.js";
import { FunctionDeclaration, Handler } from "./handler.js";

interface CommonMetadata {
  name: string;
  title?: string;
  description?: string;
  mimeType?: string;
  annotations?: Annotations;
}

export interface ResourceMetadata extends CommonMetadata {
  uri: string;
}

export interface ResourceTemplateMetadata extends CommonMetadata {
  /** An RFC 6570 template, such as `tickets://{id}`. */
  uriTemplate: string;
}

type Metadata = ResourceMetadata | ResourceTemplateMetadata;
type Args = [uri: string, params: Record<string, string>];
export type ResourceFunction = FunctionDeclaration<Metadata, Args>;
export type ResourceDeclaration = Class<ResourceContext<object>> | ResourceFunction;

/** The base class of a resource or a resource template. A new instance serves each read. */
export abstract class ResourceContext<Params = Record<string, string>> extends ExecutionContext {
  /** Returns text, bytes, a value to send as JSON, or `{ contents }`. `undefined` means that there is no such resource. */
  abstract execute(uri: string, params: Params): unknown;
}

const resources = new Declarations<Metadata>("@Resource, @ResourceTemplate or their functions");
const common = z.strictObject({
  name: text,
  title: z.string().optional(),
  description: z.string().optional(),
  mimeType: text.optional(),
  annotations: z.object({}).optional(),
});
const uri = z.string().regex(/^[A-Za-z][A-Za-z0-9+.-]*:/, "Expected a URI that starts with a scheme");
const resourceSchema = common.extend({ uri });
const templateSchema = common.extend({ uriTemplate: uri });

export function Resource(metadata: ResourceMetadata): Decorator<ResourceContext<object>> {
  check(resourceSchema, metadata, `resource "${metadata?.name}"`);
  return resources.decorator(metadata);
}

export function ResourceTemplate(metadata: ResourceTemplateMetadata): Decorator<ResourceContext<object>> {
  check(templateSchema, metadata, `resource template "${metadata?.name}"`);
  return resources.decorator(metadata);
}

/** Declares a resource as a function: `resource({ name, uri })((uri, params, context) => ...)`. */
export function resource(metadata: ResourceMetadata): (handler: ResourceFunction["handler"]) => ResourceFunction {
  check(resourceSchema, metadata, `resource "${metadata?.name}"`);
  return (handler) => new FunctionDeclaration<Metadata, Args>(metadata, handler);
}

export function resourceTemplate(
  metadata: ResourceTemplateMetadata,
): (handler: ResourceFunction["handler"]) => ResourceFunction {
  check(templateSchema, metadata, `resource template "${metadata?.name}"`);
  return (handler) => new FunctionDeclaration<Metadata, Args>(metadata, handler);
}

export class ResourceTable {
  readonly #fixed = new Map<string, Handler<Metadata, Args>>();
  readonly #templates = new Map<string, { handler: Handler<Metadata, Args>; template: UriTemplate }>();
  readonly #listed: ResourceMetadata[] = [];
  readonly #listedTemplates: ResourceTemplateMetadata[] = [];
  readonly #scope: Scope;

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  add(declaration: ResourceDeclaration, home: Home, listed = true): void {
    const handler = new Handler(declaration, resources, home, this.#scope);
    const { metadata } = handler;
    const address = "uri" in metadata ? metadata.uri : metadata.uriTemplate;
    if (this.#fixed.has(address) || this.#templates.has(address)) throw new Error(`Two resources are at ${address}`);
    if ("uri" in metadata) {
      this.#fixed.set(address, handler);
      if (listed) this.#listed.push(metadata);
    } else {
      this.#templates.set(address, { handler, template: new UriTemplate(address) });
      this.#listedTemplates.push(metadata);
    }
  }

  list(): ListResourcesResult {
    return { resources: structuredClone(this.#listed) };
  }

  listTemplates(): ListResourceTemplatesResult {
    return { resourceTemplates: structuredClone(this.#listedTemplates) };
  }

  async read(invocation: Invocation, address: string): Promise<ReadResourceResult | InputRequiredResult> {
    const { handler, params } = this.#match(address);
    return handler.run(invocation, [address, params], (value) => toContents(address, handler.metadata.mimeType, value));
  }

  #match(address: string): { handler: Handler<Metadata, Args>; params: Record<string, string> } {
    const fixed = this.#fixed.get(address);
    if (fixed) return { handler: fixed, params: {} };
    for (const { handler, template } of this.#templates.values()) {
      const params = matchTemplate(template, address);
      if (params) return { handler, params };
    }
    throw new ResourceNotFoundError(address);
  }
}

function matchTemplate(template: UriTemplate, address: string): Record<string, string> | undefined {
  try {
    const variables = template.match(address);
    if (!variables) return undefined;
    return Object.fromEntries(
      Object.entries(variables).map(([key, value]) => [key, decodeURIComponent(String(value))]),
    );
  } catch {
    // A URI that is too long for the matcher, or has a broken escape, names nothing.
    return undefined;
  }
}

function toContents(uri: string, type: string | undefined, value: unknown): ReadResourceResult | InputRequiredResult {
  if (value === undefined) throw new ResourceNotFoundError(uri);
  if (isInputRequiredResult(value) || isReadResult(value)) return value;
  if (typeof value === "string") return { contents: [{ uri, mimeType: type ?? "text/plain", text: value }] };
  if (value instanceof Uint8Array) {
    return { contents: [{ uri, mimeType: type ?? "application/octet-stream", blob: toBase64(value) }] };
  }
  return { contents: [{ uri, mimeType: type ?? "application/json", text: JSON.stringify(value) }] };
}

function isReadResult(value: unknown): value is ReadResourceResult {
  const isContent = (each: unknown): boolean => isRecord(each) && "uri" in each && ("text" in each || "blob" in each);
  return isRecord(value) && Array.isArray(value.contents) && value.contents.every(isContent);
}

function toBase64(bytes: Uint8Array): string {
  const chunkBytes = 0x8000;
  let binary = "";
  for (let at = 0; at < bytes.length; at += chunkBytes) {
    binary += String.fromCharCode(...bytes.subarray(at, at + chunkBytes));
  }
  return btoa(binary);
}
