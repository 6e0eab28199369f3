export type MediaKind = "json" | "form" | "multipart" | "text" | "binary";

/** Best first, where an operation offers several. */
const KINDS: readonly [MediaKind, RegExp][] = [
  ["json", /^(application|text)\/([^;]+\+)?json$/],
  ["form", /^application\/x-www-form-urlencoded$/],
  ["multipart", /^multipart\/form-data$/],
  ["text", /^text\/|[/+](xml|yaml|x-yaml|x-ndjson|ndjson|jsonl|json-seq|javascript|graphql|sql|csv|toml|jwt)$/],
];

export function essenceOf(mediaType: string): string {
  return mediaType.replace(/;.*/s, "").trim().toLowerCase();
}

export function kindOf(mediaType: string): MediaKind {
  return KINDS.find(([, pattern]) => pattern.test(essenceOf(mediaType)))?.[0] ?? "binary";
}

export function charsetOf(mediaType: string): string | undefined {
  return /;\s*charset\s*=\s*"?([\w.:-]+)/i.exec(mediaType)?.[1];
}

export function bestOf(mediaTypes: readonly string[]): string | undefined {
  const rankOf = (type: string): number => {
    const rank = KINDS.findIndex(([kind]) => kind === kindOf(type));
    return essenceOf(type) === "application/json"
      ? -1
      : (rank < 0 ? KINDS.length : rank) + (type.includes("*") ? 0.5 : 0);
  };
  return mediaTypes.toSorted((a, b) => rankOf(a) - rankOf(b))[0];
}
