import { clip } from "#core/sources";
import { isRecord } from "#schema";
import type { Client, RequestOptions, Tool, Transport } from "@modelcontextprotocol/client";
import { z } from "zod";
import { resourceTools, type ServerTool } from "./content.js";

export interface Listing {
  readonly tools: readonly Tool[];
  /** Ours, for its resources. */
  readonly added: readonly ServerTool[];
  /** What was wrong with the server's list. */
  readonly warnings: readonly string[];
}

const MAX_PAGES = 1000;
/** Of JSON. Thousands of tools with long schemas take a few. */
const MAX_LISTING_MIB = 32;
const MAX_DEPTH = 1000;
const OBJECT_BYTES = 16;
const MAX_QUOTED_CHARS = 200;
const MAX_WARNINGS = 20;
/** For a server that declares no tools, and may ignore a request that it does not know. */
const UNDECLARED_MS = 3000;
/** So many listings may follow each other at once. After that there is one in each interval. */
const BURST = 10;
const INTERVAL_MS = 2000;

const UNCHECKED = "codecall/uncheckedTools";

const entries = z.array(z.unknown());
const pageSchema = z
  .object({ tools: entries, [UNCHECKED]: entries.optional(), nextCursor: z.unknown().optional() })
  .transform((page) => ({ tools: page[UNCHECKED] ?? page.tools, nextCursor: page.nextCursor }));
type Page = z.output<typeof pageSchema>;
const lenient = <Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> =>
  schema.optional().catch(undefined);
const hint = lenient(z.boolean());
const schema = lenient(z.custom<Record<string, unknown>>(isRecord));

/** A field that is malformed is dropped, so that it costs neither its tool nor the others. */
const toolSchema = z.object({
  name: z.string().min(1),
  title: lenient(z.string()),
  description: lenient(z.string()),
  inputSchema: schema,
  outputSchema: schema,
  annotations: lenient(
    z.object({
      title: lenient(z.string()),
      readOnlyHint: hint,
      destructiveHint: hint,
      idempotentHint: hint,
      openWorldHint: hint,
    }),
  ),
  execution: lenient(z.object({ taskSupport: z.literal("required") })),
  _meta: schema,
});

const haveListed = new WeakSet<Client>();

/** Every page of a server's tools, each tool once. Some servers have tools without declaring them. */
export async function listTools(client: Client, options?: RequestOptions): Promise<Listing> {
  const withAdded = (listing: Omit<Listing, "added">): Listing => {
    if (listing.tools.length > 0) haveListed.add(client);
    return { ...listing, added: resourceTools(client, listing.tools) };
  };
  if (client.getServerCapabilities()?.tools || haveListed.has(client))
    return withAdded(await listPages(client, options));
  const timeout = Math.min(UNDECLARED_MS, (options?.timeout ?? Infinity) / 2);
  // A server that never claimed to have tools is free to refuse.
  return withAdded(await listPages(client, { timeout }).catch(() => ({ tools: [], warnings: [] })));
}

async function listPages(client: Client, options?: RequestOptions): Promise<Omit<Listing, "added">> {
  const tools = new Map<string, Tool>();
  let warnings = new Set<string>();
  const cursors = new Set<string>();
  let freeBytes = MAX_LISTING_MIB * 2 ** 20;
  let params: { cursor?: string } | undefined = {};
  while (params) {
    const asking: Promise<Page> = client.request({ method: "tools/list", params }, pageSchema, options);
    // The empty string is a cursor like any other, but some servers mean the end by it. Asked for that page, they
    // fail or start again.
    const mayBeOver: boolean = params.cursor === "";
    const page: Page = await (mayBeOver ? asking.catch((): Page => ({ tools: [], nextCursor: undefined })) : asking);
    if (mayBeOver && page.tools.some((given) => isRecord(given) && tools.has(String(given.name)))) break;
    const cursor = typeof page.nextCursor === "string" ? page.nextCursor : undefined;
    const repeats = cursor !== undefined && cursors.size === cursors.add(cursor).size;
    freeBytes -= cursor?.length ?? 0;
    for (const given of page.tools) {
      const tool = toolSchema.safeParse(given).data;
      const bytes = tool ? jsonBytes(tool) : 0;
      if (bytes < Infinity && (freeBytes -= bytes) < 0) break;
      if (!tool) warnings.add("It lists a tool without a name, which is left out");
      else if (bytes === Infinity) warnings.add(`Its tool ${quoted(tool.name)} is nested too deep, and is left out`);
      else if (!tools.has(tool.name))
        tools.set(tool.name, { ...tool, inputSchema: { ...tool.inputSchema, type: "object" } });
      else if (!repeats) warnings.add(`It lists ${quoted(tool.name)} more than once; the first is used`);
    }
    if (repeats && cursor !== "") warnings.add("It repeats a page cursor, so its list of tools may be incomplete");
    if (cursors.size >= MAX_PAGES) warnings.add(`Its list of tools was cut after ${MAX_PAGES} pages`);
    if (freeBytes < 0) warnings.add(`Its list of tools was cut after ${MAX_LISTING_MIB} MiB`);
    params = cursor === undefined || repeats || cursors.size >= MAX_PAGES || freeBytes < 0 ? undefined : { cursor };
    if (warnings.size > MAX_WARNINGS) warnings = new Set([...warnings].slice(-MAX_WARNINGS));
  }
  return { tools: [...tools.values()], warnings: [...warnings] };
}

/** About the length of a value's JSON, with more for each object, since small ones weigh most. Infinity if too deep. */
function jsonBytes(value: unknown, depth = 0): number {
  if (typeof value !== "object" || value === null) return typeof value === "string" ? value.length + 4 : 4;
  if (depth > MAX_DEPTH) return Infinity;
  let bytes = OBJECT_BYTES;
  if (Array.isArray(value)) for (const item of value) bytes += jsonBytes(item, depth + 1);
  else for (const [key, item] of Object.entries(value)) bytes += key.length + jsonBytes(item, depth + 1);
  return bytes;
}

function quoted(name: string): string {
  return JSON.stringify(clip(name, MAX_QUOTED_CHARS));
}

/**
 * In the new era the SDK refuses a whole page for one malformed tool, whatever schema it is given. This carries the
 * tools past that check, to {@link listTools}. Call it once the client has connected.
 */
export function spareListings(transport: Transport): void {
  const { onmessage } = transport;
  transport.onmessage = (message, extra) => {
    if (!("result" in message) || "content" in message.result || !Array.isArray(message.result.tools))
      return onmessage?.(message, extra);
    onmessage?.({ ...message, result: { ...message.result, tools: [], [UNCHECKED]: message.result.tools } }, extra);
  };
}

/**
 * Lists again each time that the returned function is called: one listing at a time, and none missed. They are paced,
 * since a server may announce a change after each.
 */
export function relister(list: () => Promise<void>, onError: (error: unknown) => void): () => void {
  let state: "idle" | "listing" | "stale" = "idle";
  let paidUntil = 0;
  const run = (): void => {
    if (state !== "idle") return void (state = "stale");
    state = "listing";
    const now = performance.now();
    paidUntil = Math.max(paidUntil, now) + INTERVAL_MS;
    const delayMs = paidUntil - now - BURST * INTERVAL_MS;
    const turn = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, delayMs).unref());
    void (delayMs > 0 ? turn().then(list) : list()).catch(onError).then(() => {
      const again = state === "stale";
      state = "idle";
      if (again) run();
    });
  };
  return run;
}
