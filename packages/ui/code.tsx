// Scripts, arguments and results are untrusted. Here they become text nodes, in which nothing is invisible.
import { classHighlighter, highlightCode } from "@lezer/highlight";
import { parser } from "@lezer/javascript";
import type { ComponentChild, JSX } from "preact";
import { useMemo } from "preact/hooks";
import { splitInvisible } from "./invisible.ts";
import { indentJson, scanJson } from "./json-text.ts";
import { clip } from "./text.ts";

const MAX_VALUE_CHARS = 100_000;
const MAX_HIGHLIGHTED = 20_000;
/** A browser lays out only the pieces of a long text that are in view. */
const PIECE = /[^]{1,4000}\n|[^]{1,4000}/gu;

type Token = readonly [text: string, classes: string];

/** All of the text, however long. JSON is indented. */
export function CodeView(props: { text: string; language: "json" | "javascript"; label: string }): JSX.Element {
  const { text, language, label } = props;
  const parts = useMemo(
    () =>
      language === "json"
        ? linesOf(indentJson(text), jsonTokens)
        : linesOf(text.replaceAll("\r\n", "\n"), scriptTokens),
    [text, language],
  );
  return (
    <pre class="code" role="group" aria-label={label} tabIndex={0}>
      {parts}
    </pre>
  );
}

/** The start of a value, as JSON. */
export function JsonView({ value, label }: { value: unknown; label: string }): JSX.Element {
  const text = useMemo(() => JSON.stringify(value) ?? "", [value]);
  return (
    <>
      <CodeView text={text.slice(0, MAX_VALUE_CHARS)} language="json" label={label} />
      {text.length > MAX_VALUE_CHARS && <p class="more">{clip(text.slice(MAX_VALUE_CHARS), 0)}</p>}
    </>
  );
}

/** A short piece of JSON in running text. */
export function InlineJson({ text }: { text: string }): JSX.Element {
  const spaced = jsonTokens(text).map(([token, classes]): Token => [
    /^[,:]$/.test(token) ? `${token} ` : token,
    classes,
  ]);
  return <code class="json">{spaced.map(drawToken)}</code>;
}

/** Prose, or a name. */
export function Untrusted({ text }: { text: string }): JSX.Element {
  return <bdi>{markInvisible(text)}</bdi>;
}

function markInvisible(text: string): ComponentChild[] {
  return splitInvisible(text).map((part, index) => (index % 2 ? <span class="escape">{part}</span> : part));
}

function drawToken([text, classes]: Token): ComponentChild {
  return classes ? <span class={classes}>{markInvisible(text)}</span> : markInvisible(text);
}

/** One block a line, so that a long line wraps under its own indent. */
function linesOf(text: string, tokensOf: (text: string) => Token[]): ComponentChild[] {
  if (text.length > MAX_HIGHLIGHTED)
    return (text.match(PIECE) ?? []).map((piece) => <span class="piece">{splitInvisible(piece).join("")}</span>);
  const lines: ComponentChild[][] = [[]];
  for (const [token, classes] of tokensOf(text)) {
    for (const part of token.split(/(?<=\n)/)) {
      lines.at(-1)?.push(drawToken([part, classes]));
      if (part.endsWith("\n")) lines.push([]);
    }
  }
  return text.split("\n").map((line, index) => (
    <span class="line" style={{ "--hang": `${Math.min(line.search(/\S|$/), 12) + 2}ch` }}>
      {lines[index]}
    </span>
  ));
}

function jsonTokens(json: string): Token[] {
  const tokens: Token[] = [];
  scanJson(json, (token, end) => {
    const kind = token.startsWith('"')
      ? json[end] === ":"
        ? "propertyName"
        : "string"
      : /^[[\]{},:]/.test(token)
        ? "punctuation"
        : /^(-?\d|true$|false$|null$)/.test(token) && "number";
    tokens.push([token, kind ? `tok-${kind}` : ""]);
  });
  return tokens;
}

function scriptTokens(script: string): Token[] {
  const tokens: Token[] = [];
  const put = (text: string, classes: string): void => void tokens.push([text, classes]);
  highlightCode(script, parser.parse(script), classHighlighter, put, () => put("\n", ""));
  return tokens;
}
