import { counted, number } from "#ui/text.ts";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { OpenQuestion, RunDetails, InboxAnswer } from "../../src/contract.ts";
import { Problem } from "../parts.tsx";
import { hrefOf } from "../route.ts";
import { StatusBadge } from "../runs/status.tsx";
import { useAnswer } from "../use-answer.ts";
import { answer, endings, type Ending } from "./answers.ts";
import { waiting } from "./waiting.ts";

/** A click or a key that was on its way when the question appeared answers nothing. */
const ARMING_MS = 700;
const FOLLOW_MS = 1500;

const WHEN =
  "Approved calls are made at once if the request is still waiting, and else when the model resumes the run.";
const DECLINED =
  "A declined call throws in the script. Unless that is caught, the approved calls after it wait until the model resumes the run without it.";

export function Decision({
  question,
  unticked,
}: {
  question: OpenQuestion;
  unticked: ReadonlySet<number>;
}): JSX.Element {
  const [isReady, setReady] = useState(false);
  const [error, setError] = useState<Error>();
  useEffect(() => {
    const timer = setTimeout(() => setReady(true), ARMING_MS);
    return () => clearTimeout(timer);
  }, []);

  const { calls } = question;
  const ticked = [...calls.keys()].filter((index) => !unticked.has(index));
  const isWhole = unticked.size === 0;
  const button = (label: string, verdict: InboxAnswer, isPossible = true, kind?: string): JSX.Element => {
    const send = (): void => {
      if (!isReady || !isPossible) return;
      setReady(false);
      answer(question, verdict).catch((cause: Error) => {
        setError(new Error(`Your answer may not have been recorded. ${cause.message}`));
        setReady(true);
      });
    };
    return (
      <button type="button" class={kind} aria-disabled={!isReady || !isPossible} onClick={send}>
        {label}
      </button>
    );
  };
  const oneTool = calls.every(({ tool }) => tool === calls[0]?.tool);
  return (
    <div class="decision" role="group" aria-label="Your answer">
      <Problem error={error} />
      <p class="muted">
        {WHEN} {question.partial && "The run asks again about any later call that needs approval. "}
        {calls.length > 1 && <span class={isWhole ? "when-wide" : "stressed"}>{DECLINED}</span>}
      </p>
      <div class="actions">
        {button(calls.length > 1 ? "Decline all" : "Decline", "decline")}
        {button(
          `Allow ${oneTool ? "this tool" : "these tools"} for the rest of the run`,
          "allow-tool",
          isWhole,
          "long",
        )}
        {button(
          isWhole
            ? `Approve ${counted(calls.length, "call")}`
            : `Approve ${number(ticked.length)}, decline ${number(unticked.size)}`,
          isWhole ? "allow" : ticked,
          ticked.length > 0,
          "primary",
        )}
      </div>
    </div>
  );
}

export function Outcome({ question, ending }: { question: OpenQuestion; ending: Ending }): JSX.Element {
  const { id, runId } = question;
  const { data: run } = useAnswer<RunDetails>(`runs/${encodeURIComponent(runId)}`, (got) =>
    got?.status === "ok" ? undefined : FOLLOW_MS,
  );
  const next = waiting.value?.find((each) => each.id !== id && !endings.value.has(each.id));
  const words = useRef<HTMLParagraphElement>(null);
  // The button that had the focus has gone.
  useLayoutEffect(() => {
    if (document.activeElement === document.body) words.current?.focus({ preventScroll: true });
  }, []);
  const asksAgain = waiting.value?.some((each) => each.id !== id && each.runId === runId);
  return (
    <div class={`outcome ${ending.tone}`}>
      <p role="status" aria-label="Outcome" tabIndex={-1} ref={words}>
        <b>{ending.text}</b>{" "}
        {asksAgain
          ? "The run has another question."
          : (!run || run.status === "paused") &&
            "If the request is no longer waiting, tell the model to resume the run."}
      </p>
      {/* These stand where the buttons were, so the second click of a double one follows neither. */}
      <p class="links" onClick={(event) => event.detail > 1 && event.preventDefault()}>
        <a href={hrefOf("runs", runId)}>See the run</a> {run && <StatusBadge status={run.status} />}
        {next && <a href={hrefOf("approvals", next.id)}>Next question</a>}
      </p>
    </div>
  );
}
