import { autocompletion, closeBrackets, closeBracketsKeymap, type CompletionSource } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { javascript, typescriptLanguage } from "@codemirror/lang-javascript";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { linter, setDiagnostics } from "@codemirror/lint";
import { Annotation, type Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Place, Problem } from "../problem.ts";

interface Props {
  readonly label: string;
  readonly value: string;
  onChange(value: string): void;
  /** Ctrl+Enter, or Cmd+Enter. */
  onSubmit(): void;
  /** Runs shortly after the text changes, and when the function itself does. */
  readonly check?: (text: string) => Promise<readonly Problem[]>;
  readonly complete?: CompletionSource;
  /** Each new value puts the cursor there. */
  readonly reveal?: Place;
}

const CHECK_DELAY_MS = 250;
const MAX_PROBLEMS_LISTED = 5;
const fromProps = Annotation.define<true>();

/** Tab is left to the browser, so that the keyboard is never trapped. */
export function Editor(props: Props): JSX.Element {
  const { value, check, reveal } = props;
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | undefined>(undefined);
  const latest = useRef(props);
  latest.current = props;
  const [problems, setProblems] = useState<readonly Problem[]>([]);

  useLayoutEffect(() => {
    const editor = createView(parent.current!, () => latest.current);
    view.current = editor;
    return () => editor.destroy();
  }, []);

  useLayoutEffect(() => {
    const editor = view.current!;
    if (editor.state.doc.toString() === value) return;
    const changes = difference(editor.state.doc.toString(), value.replace(/\r\n?/g, "\n"));
    editor.dispatch({ changes, annotations: [fromProps.of(true), isolateHistory.of("full")] });
    mark([]);
  }, [value]);

  useEffect(() => {
    let current = true;
    const timer = setTimeout(async () => {
      // A check fails when its server or compiler has, which the page reports elsewhere.
      const found = (await check?.(value).catch(() => undefined)) ?? [];
      if (current) mark(found);
    }, CHECK_DELAY_MS);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [value, check]);

  useEffect(() => reveal && goTo(reveal), [reveal]);

  function mark(found: readonly Problem[]): void {
    const editor = view.current!;
    const diagnostics = found.map(({ severity, message, ...place }) => ({
      ...rangeOf(editor.state.doc, place),
      severity,
      message,
    }));
    editor.dispatch(setDiagnostics(editor.state, diagnostics));
    setProblems(found);
  }

  function goTo(place: Place): void {
    const editor = view.current!;
    const { from } = rangeOf(editor.state.doc, place);
    editor.dom.scrollIntoView({ block: "nearest" });
    editor.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
    editor.focus();
  }

  return (
    <>
      <div class="editor" ref={parent} />
      <ul class="problems" aria-label={`Problems in the ${props.label.toLowerCase()}`} aria-live="polite">
        {problems.slice(0, MAX_PROBLEMS_LISTED).map((problem) => (
          <li>
            <button type="button" class={problem.severity} onClick={() => goTo(problem)}>
              <b>Line {problem.line}</b> <span>{problem.message}</span>
            </button>
          </li>
        ))}
        {problems.length > MAX_PROBLEMS_LISTED && (
          <li class="more">and {problems.length - MAX_PROBLEMS_LISTED} more</li>
        )}
      </ul>
    </>
  );
}

function createView(parent: HTMLElement, props: () => Props): EditorView {
  const { label, value, complete } = props();
  const submit = (): boolean => {
    props().onSubmit();
    return true;
  };
  return new EditorView({
    parent,
    doc: value,
    extensions: [
      keymap.of([{ key: "Mod-Enter", run: submit }, ...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
      javascript({ typescript: true }),
      complete ? typescriptLanguage.data.of({ autocomplete: complete }) : [],
      autocompletion({ icons: false }),
      syntaxHighlighting(classHighlighter),
      linter(null),
      lineNumbers(),
      EditorView.lineWrapping,
      history(),
      indentOnInput(),
      bracketMatching(),
      closeBrackets(),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        if (docChanged && !transactions.some((each) => each.annotation(fromProps))) props().onChange(`${state.doc}`);
      }),
    ],
  });
}

/** The one change between two texts, kept small so that the cursor and the scroll position stay. */
function difference(before: string, after: string): { from: number; to: number; insert: string } {
  const shortest = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shortest && before[head] === after[head]) head++;
  while (tail < shortest - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from: head, to: before.length - tail, insert: after.slice(head, after.length - tail) };
}

function rangeOf(doc: Text, { line, column }: Place): { from: number; to: number } {
  const { from, to, text } = doc.line(Math.max(1, Math.min(line, doc.lines)));
  const start = from + (column ?? text.length - text.trimStart().length);
  return { from: Math.min(start, to), to };
}
