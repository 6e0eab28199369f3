import type { Hit, SearchIndex } from "#search";
import type { Tool } from "../model/tool.js";
import type { Access } from "../policy/access.js";

/** Hits past the limit that may move up into a deprecated tool's place. */
const SPARE_HITS = 5;
/** A hit of the same app that scores less than this share of a deprecated tool's is not taken to replace it. */
const LIKELY_REPLACEMENT = 0.15;
const MAX_READ_CHARS = 4_000;

/** The word as a label, or said of the tool itself. "Lists deprecated packages" and "`id` is deprecated" are neither. */
const NOTICES = [
  /(?:^|[.!)]\s|\n)[^\p{L}\p{N}]{0,8}(?:(?:note|warning)\W{1,4})?deprecated(?:\s*(?:[^\p{L}\p{N}\s]|\n|$)|\s+(?:use|please|since|as of|in favou?r|in v)\b)/iu,
  /[([]deprecated\b[^\n)\]]{0,80}[)\]]\.?\s*(?:$|\n|use\b)/i,
  /(?:^|\s)@deprecated\s*(?:$|\n|use\b|since\b)/i,
  /\bthis (?:tool |function |method |endpoint |operation |command |action |API )?(?:is|has been) (?:now )?deprecated\b/i,
];
const LABEL_AT_END = /\s[-–—:|]\s*deprecated\W*$/i;
/** What follows is about the parameters. */
const PARAMETERS = /\n\W*(?:args|arguments|param|params|parameters|options)\b/i;
const POINTER =
  /\b(?:use|prefer|call|see|(?:replaced|superseded) (?:by|with)|in favou?r of|(?:migrate|switch) to)\s+(?:the\s+)?(?:new\s+)?\W{0,2}([\w.:-]*\w)/gi;

const notices = new WeakMap<Tool, readonly string[] | undefined>();

/** The index, with each deprecated tool below what replaces it, unless the query is its name. */
export function demotingDeprecated(index: SearchIndex<Tool>, access: Access): Pick<SearchIndex<Tool>, "search"> {
  return {
    async search(query, limit, accept = () => true, lessons?) {
      const ranking = await index.search(query, limit + SPARE_HITS, accept, lessons);
      const scores = new Map(ranking.hits.map(({ key, score }) => [key, score]));
      for (const { key: tool, score } of ranking.hits) {
        if (!isDeprecated(tool) || isNamedBy(query, tool)) continue;
        const isRival = (other: Tool): boolean => other.appId === tool.appId && !isDeprecated(other) && accept(other);
        const named = namedReplacements(tool, access).find(isRival);
        // The old tool's words are often the ones that a query uses, so the new one takes its place.
        if (named) scores.set(named, Math.max(scores.get(named) ?? 0, score));
        const rival =
          named ?? ranking.hits.find((hit) => isRival(hit.key) && hit.score >= score * LIKELY_REPLACEMENT)?.key;
        if (rival) scores.set(tool, Math.min(score / 2, (scores.get(rival) as number) * 0.9));
      }
      const hits = [...scores].map(([key, score]): Hit<Tool> => ({ key, score }));
      return { ...ranking, hits: hits.sort((a, b) => b.score - a.score).slice(0, limit) };
    },
  };
}

/** `read_file` and `readFile` name a tool. "read file" says what is wanted. */
function isNamedBy(query: string, { name }: Tool): boolean {
  const letters = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const given = query.trim();
  return (
    given === name || (!/\s/.test(given) && [name, name.replace(/^.*[.:/]/, "")].map(letters).includes(letters(given)))
  );
}

function namedReplacements(tool: Tool, access: Access): Tool[] {
  const prefix = tool.name.slice(0, tool.name.indexOf(".") + 1);
  const spellings = (noticeOf(tool) ?? []).flatMap((name) => [prefix + name, `${tool.appId}:${name}`, name]);
  return spellings.flatMap((name) => access.find(name) ?? []);
}

function isDeprecated(tool: Tool): boolean {
  return noticeOf(tool) !== undefined;
}

/** For a deprecated tool, the words that may be the name of its replacement. */
function noticeOf(tool: Tool): readonly string[] | undefined {
  if (!notices.has(tool)) notices.set(tool, readNotice(tool));
  return notices.get(tool);
}

function readNotice({ name, title, description, annotations, inputSchema, _meta }: Tool): string[] | undefined {
  const flags = [...Object.entries({ ..._meta, ...annotations }), ["deprecated", inputSchema.deprecated] as const]
    .filter(([key, value]) => /(?:^|[./])deprecated$/i.test(key) && value && value !== "false")
    .map(([, value]) => value);
  const texts = [description, title, annotations?.title, inputSchema.description, ...flags]
    .filter((text) => typeof text === "string")
    .map((text) => text.slice(0, MAX_READ_CHARS).split(PARAMETERS, 1)[0] as string);
  const ownName = name.slice(name.indexOf(".") + 1);
  const says = (text: string): boolean =>
    [...NOTICES, LABEL_AT_END].some((notice) => notice.test(text)) ||
    [...text.matchAll(/(?<![\w-])([\w-]+)\W? is (?:now )?deprecated\b/g)].some(([, subject]) => subject === ownName);
  if (flags.length === 0 && !texts.some(says)) return undefined;
  // "Use x for large files", ahead of the notice, is advice and not the replacement.
  const fromNotice = texts.map((text) => text.slice(Math.max(0, text.search(/deprecated/i))));
  return fromNotice.flatMap((text) => [...text.matchAll(POINTER)].map(([, word]) => word as string));
}
