// What a server offers besides tools. A model and its scripts reach resources through two read-only tools, so that
// whatever governs a call governs a read.
import { isRecord } from "#schema";
import { ProtocolError, ProtocolErrorCode, specTypeSchemas } from "@modelcontextprotocol/client";
import type { Client, ReadResourceResult, RequestOptions, Tool as McpTool } from "@modelcontextprotocol/client";
import type { SpanContext } from "@opentelemetry/api";
import type { CallOutcome } from "codecall/core";
import { z } from "zod";

export type ServerTool = McpTool & { readonly resources?: "read" | "list" };

/** Schemas go by name, since reading one loads the SDK, which a short command may never need. */
const LISTS = {
  "resources/list": { field: "resources", type: "Resource" },
  "resources/templates/list": { field: "resourceTemplates", type: "ResourceTemplate" },
  "prompts/list": { field: "prompts", type: "Prompt" },
} as const;

export type ListMethod = keyof typeof LISTS;
export type ContentMethod = ListMethod | "resources/read" | "prompts/get" | "completion/complete";

export interface ContentRequest {
  readonly signal: AbortSignal;
  readonly trace?: SpanContext;
}

export interface ContentOffer {
  readonly server: string;
  readonly isReady: boolean;
  readonly prompts: boolean;
  readonly completions: boolean;
}

/** For the gateway, which passes the servers' resources and prompts on to its clients. */
export interface ServersContent {
  offers(): ContentOffer[];
  /** The result is the outcome's value. Never rejects. */
  ask(server: string, method: ContentMethod, params: object, asking: ContentRequest): Promise<CallOutcome>;
  onChange?: (kind: "resources" | "prompts") => void;
}

const MAX_PAGES = 100;
const MAX_ITEMS = 10_000;
const annotations = { readOnlyHint: true };
const text = { type: "string" };
const listOf = (key: string): object => ({
  type: "array",
  items: { type: "object", properties: { [key]: text, name: text, description: text }, required: [key, "name"] },
});

const TOOLS: readonly ServerTool[] = [
  {
    name: "read_resource",
    resources: "read",
    description: "Read a resource or a resource link of this server. Gives its text or JSON, else resource blocks.",
    inputSchema: { type: "object", properties: { uri: text }, required: ["uri"] },
    annotations,
  },
  {
    name: "list_resources",
    resources: "list",
    description: "List this server's resources and URI templates.",
    inputSchema: { type: "object", properties: {} },
    outputSchema: {
      type: "object",
      properties: { resources: listOf("uri"), templates: listOf("uriTemplate"), truncated: { type: "boolean" } },
      required: ["resources", "templates"],
    },
    annotations,
  },
];

/** For a server that has resources. A tool of its own keeps its name, and ours then starts with `mcp_`. */
export function resourceTools(client: Client, own: readonly McpTool[]): ServerTool[] {
  if (!client.getServerCapabilities()?.resources) return [];
  const taken = new Set(own.map(({ name }) => name));
  const free = (name: string): string => (taken.has(name) ? free(`mcp_${name}`) : name);
  return TOOLS.map((tool) => ({ ...tool, name: free(tool.name) }));
}

export interface Asking extends RequestOptions {
  readonly meta: Record<string, unknown>;
}

export async function callResourceTool(
  client: Client,
  { resources: job }: ServerTool,
  { uri }: Record<string, unknown>,
  asking: Asking,
): Promise<CallOutcome> {
  if (job === "list") {
    const [fixed, templates] = await Promise.all([
      listAll(client, "resources/list", asking),
      listAll(client, "resources/templates/list", asking),
    ]);
    const truncated = fixed.truncated || templates.truncated;
    return {
      kind: "value",
      value: { resources: fixed.items, templates: templates.items, ...(truncated && { truncated }) },
    };
  }
  const { contents } = (await askForContent(client, "resources/read", { uri }, asking)) as ReadResourceResult;
  const [only] = contents;
  const content =
    contents.length === 1 && only && "text" in only
      ? [{ type: "text", text: only.text }]
      : contents.map((resource) => ({ type: "resource", resource }));
  return { kind: "result", result: { content } };
}

/** A list comes whole, as `{ items, truncated }`. */
export function askForContent(client: Client, method: ContentMethod, params: object, asking: Asking): Promise<object> {
  if (method in LISTS) return listAll(client, method as ListMethod, asking);
  // The request and its result have the same method, which the SDK's types cannot follow.
  return client.request({ method, params: { ...params, _meta: asking.meta } } as never, asking);
}

async function listAll(
  client: Client,
  method: ListMethod,
  asking: Asking,
): Promise<{ items: unknown[]; truncated: boolean }> {
  const { field, type } = LISTS[method];
  const schema = specTypeSchemas[type];
  const pageSchema = z.looseObject({ [field]: z.array(z.unknown()) });
  const items: unknown[] = [];
  const cursors = new Set<unknown>();
  for (let cursor: unknown; ;) {
    const params = { cursor, _meta: asking.meta };
    const page = await client.request({ method, params }, pageSchema, asking).catch((error: unknown) => {
      // Many servers with resources have no handler for templates.
      const isMissing = error instanceof ProtocolError && error.code === ProtocolErrorCode.MethodNotFound;
      if (isMissing && cursor === undefined) return { [field]: [] } as z.output<typeof pageSchema>;
      throw error;
    });
    if (page.nextCursor !== undefined && cursors.has(page.nextCursor)) return { items, truncated: true };
    // One that is malformed would make a client refuse the whole list.
    for (const item of page[field] as unknown[]) {
      const set = isRecord(item) ? Object.entries(item).filter(([, value]) => value !== null) : [];
      const checked = schema["~standard"].validate(Object.fromEntries(set));
      if ("value" in checked && items.push(checked.value) > MAX_ITEMS)
        return { items: items.slice(0, MAX_ITEMS), truncated: true };
    }
    if (!(cursor = page.nextCursor)) return { items, truncated: false };
    if (cursors.add(cursor).size >= MAX_PAGES) return { items, truncated: true };
  }
}
