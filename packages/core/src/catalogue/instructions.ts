import { pageOf } from "#schema";
import { LRUCache } from "lru-cache";
import { isUnheard, type RequestOrigin } from "../model/request.js";
import type { Access } from "../policy/access.js";
import type { ToolRegistry } from "../sources/registry.js";

/** What a search or describe adds for the servers of its tools. */
export interface WithInstructions {
  /** Those that this caller has not been given yet. */
  readonly instructions?: readonly {
    /** Left out for tools outside any app. */
    readonly appId?: string;
    /** The server's own words. */
    readonly text: string;
    /** Set when `text` is only their start: the input for describe that reads on. */
    readonly rest?: { readonly toolNames: readonly string[]; readonly path: string; readonly offset?: number };
  }[];
  /** Says how to read again those that came with an earlier reply. */
  readonly hint?: string;
}

const PATH = "/instructions";
const MAX_CHARS = 2_000;
const MAX_REPLY_CHARS = 6_000;
const MIN_CHARS = 200;
const MAX_NAMED = 5;
const MAX_CALLERS = 5_000;
/** Several sources may share an app's id, and a server may change its text. */
const MAX_TEXTS_PER_APP = 8;
/** One connection may serve many conversations, and nothing marks where one ends. A pause this long is taken to. */
const CONVERSATION_GAP_MS = 10 * 60_000;

interface Given {
  readonly texts: Map<string | undefined, readonly string[]>;
  readonly at: number;
}

/** Gives each caller a server's instructions once. A caller without an id has no memory, and gets them every time. */
export class Instructions {
  readonly #given = new LRUCache<string, Given>({ max: MAX_CALLERS });

  constructor(private readonly registry: ToolRegistry) {}

  /** Ask after the answer cache, which would repeat them. */
  for(request: RequestOrigin, access: Access, tools: readonly { readonly name: string }[]): WithInstructions {
    const { id } = request.caller;
    const kept = id === undefined ? undefined : this.#given.get(id);
    const texts: Given["texts"] = new Map(kept && Date.now() - kept.at < CONVERSATION_GAP_MS ? kept.texts : []);
    const fresh: { name: string; appId: string | undefined; text: string }[] = [];
    const earlier = new Set<string>();
    for (const { name } of tools) {
      const tool = access.find(name);
      const text = tool && this.registry.instructionsFor(tool);
      if (!tool || !text) continue;
      const { appId } = tool;
      const known = texts.get(appId) ?? [];
      if (!known.includes(text)) {
        texts.set(appId, [text, ...known].slice(0, MAX_TEXTS_PER_APP));
        fresh.push({ name, appId, text });
      } else if (!fresh.some((each) => each.appId === appId && each.text === text)) earlier.add(appId ?? name);
    }
    if (id !== undefined && texts.size > 0 && !isUnheard(request)) this.#given.set(id, { texts, at: Date.now() });

    const maxChars = Math.max(MIN_CHARS, Math.min(MAX_CHARS, Math.floor(MAX_REPLY_CHARS / fresh.length)));
    const instructions = fresh.map(({ name, appId, text }) => {
      const { value, cuts } = pageOf(text, PATH, 0, maxChars);
      const rest = cuts[0] && { toolNames: [name], ...cuts[0] };
      return { ...(appId !== undefined && { appId }), text: value, ...(rest && { rest }) };
    });
    // A conversation that began within the gap has not seen them, and must be able to tell.
    const names = [...earlier].slice(0, MAX_NAMED).join(", ") + (earlier.size > MAX_NAMED ? " and others" : "");
    const hint = `Instructions for ${names} came earlier. If you lack them, describe the tool with path "${PATH}".`;
    return { ...(instructions.length > 0 && { instructions }), ...(earlier.size > 0 && { hint }) };
  }
}
