import { JsonView } from "#ui/code.tsx";
import { clip } from "#ui/text.ts";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../problem.ts";
import type { Answer, Question } from "../server/contract.ts";
import { dismissQuestion, question } from "../state/server.ts";

interface Props {
  readonly schema: Question["schema"];
  answer(answer: Answer): void;
}

/** The answers to CodeCall's own question, in the order of their buttons. */
const DECISIONS = { decline: "Decline", "allow-tool": "Allow for this run", allow: "Allow" };

/** Puts an MCP elicitation to the visitor, as a client puts it to its user. */
export function QuestionDialog(): JSX.Element {
  const asked = question.value;
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    if (asked) dialog.current?.showModal();
    else dialog.current?.close();
  }, [asked]);

  const [opening = "", ...rest] = asked?.message.split("\n\n") ?? [];
  const [heading = "", ...notes] = clip(opening, 20_000).split("\n");
  const decision = asked?.schema.properties?.decision as { enum?: unknown[] } | undefined;
  const Form = Object.keys(DECISIONS).every((value) => decision?.enum?.includes(value)) ? Decisions : JsonAnswer;
  return (
    <dialog ref={dialog} aria-labelledby="question" onCancel={dismissQuestion}>
      {asked && (
        <>
          <p class="muted">The server asks the person, not the model</p>
          {/* The focus starts here, so that a key pressed for something else answers nothing. */}
          <h2 id="question" tabIndex={-1} autofocus>
            {clip(heading, 2000)}
          </h2>
          {notes.length > 0 && <p class="question-notes">{notes.join("\n")}</p>}
          {rest.length > 0 && (
            <pre class="code" role="group" aria-label="Details" tabIndex={0}>
              {clip(rest.join("\n\n"), 200_000)}
            </pre>
          )}
          <Form schema={asked.schema} answer={asked.answer} />
        </>
      )}
    </dialog>
  );
}

function Decisions({ answer }: Props): JSX.Element {
  return (
    <div class="actions">
      {Object.entries(DECISIONS).map(([decision, label]) => (
        <button
          type="button"
          class={decision === "allow" ? "primary" : undefined}
          onClick={() => answer({ action: "accept", content: { decision } })}
        >
          {label}
        </button>
      ))}
    </div>
  );
}

/** For a question that one of the app's own tools asks. */
function JsonAnswer({ schema, answer }: Props): JSX.Element {
  const [text, setText] = useState("{}");
  const [problem, setProblem] = useState<string>();
  function accept(): void {
    try {
      answer({ action: "accept", content: JSON.parse(text) });
    } catch (error) {
      setProblem(messageOf(error));
    }
  }
  return (
    <>
      <JsonView value={schema} label="Schema of the answer" />
      <label>
        Your answer, as JSON
        <textarea rows={3} value={text} spellcheck={false} onInput={(event) => setText(event.currentTarget.value)} />
      </label>
      {problem && <p role="alert">{problem}</p>}
      <div class="actions">
        <button type="button" onClick={() => answer({ action: "decline" })}>
          Decline
        </button>
        <button type="button" class="primary" onClick={accept}>
          Send
        </button>
      </div>
    </>
  );
}
