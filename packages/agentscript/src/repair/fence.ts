const OPENING = /^\s*(`{3,}|~{3,})/;
/** A whole line of words after the fence, such as `js` or `ts title="a.ts"`. */
const INFO_LINE = /^[ \t]*(?:[\w+#.:-]+(?:[ \t]+[\w-]+=(?:"[^"\n]*"|[\w.-]+))*[ \t]*)?(?=\n)/;
const LANGUAGE = /^[ \t]*(?:javascript|typescript|agentscript|js|ts)(?=\s)/i;

const blank = (text: string): string => text.replace(/[^\n]/g, " ");

/** Blanks a Markdown fence around the whole text, closed or not. No script that runs begins with one. */
export function blankFence(text: string): string {
  const [opening, fence] = OPENING.exec(text) ?? [];
  if (opening === undefined || fence === undefined) return text;
  const rest = text.slice(opening.length);
  const info = (INFO_LINE.exec(rest) ?? LANGUAGE.exec(rest))?.[0] ?? "";
  let body = rest.slice(info.length).trimEnd();
  if (body.endsWith(fence)) {
    const lastLine = body.slice(body.lastIndexOf("\n") + 1);
    // On a line of its own the closing fence may be longer. After code it may follow a template's own backtick.
    body = body.slice(0, /^[ \t]*[`~]+$/.test(lastLine) ? -lastLine.length : -fence.length);
  }
  return blank(opening + info) + body;
}
