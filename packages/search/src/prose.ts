const MAX_SUMMARY_LENGTH = 200;
/** The address of a Markdown link, and the tags that API documents format their text with. */
const MARKUP =
  /(?<=\])\([^\s()[\]]{1,500}\)|<\/?(?:a|b|br|code|div|em|i|li|ol|p|pre|span|strong|ul)(?:\s[^<>]{0,500})?\/?>/g;
/** A blank line, or a full stop that no lower-case word follows, as one does after "e.g.". */
const SUMMARY_END = /\n\s*\n|[.!?]\s+(?![\s\p{Ll}])|[。！？]/u;

export function withoutMarkup(text: string): string {
  return text.replace(MARKUP, " ");
}

/** A description's first sentence or paragraph, which says what the tool does. The rest says how. */
export function summaryOf(description: string): string {
  return description.trimStart().slice(0, MAX_SUMMARY_LENGTH).split(SUMMARY_END, 1)[0]!;
}
