// While this view is open, no row of the list moves or goes unless the person asks for that, and the question that is
// shown changes only by their choice. So a click never lands on another question than the one that they saw.
import { Untrusted } from "#ui/code.tsx";
import { Card } from "#ui/card.tsx";
import { counted } from "#ui/text.ts";
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { QuestionSummary } from "../../src/contract.ts";
import { Blank, Problem, shortId } from "../parts.tsx";
import { go, hrefOf, route } from "../route.ts";
import { minuteOf } from "../time.ts";
import { ENDED_ELSEWHERE, endings } from "./answers.ts";
import { QuestionPanel } from "./question.tsx";
import { waiting, waitingProblem } from "./waiting.ts";

export function ApprovalsView(): JSX.Element | null {
  const { id } = route.value;
  const open = waiting.value ?? [];
  const [rows, setRows] = useState(() => new Map<string, QuestionSummary>());
  for (const question of open) rows.set(question.id, question);

  const hasOpened = useRef(false);
  useEffect(() => {
    const [first] = open;
    if (!id && first && !hasOpened.current) go(hrefOf("approvals", first.id), "replaceState");
    hasOpened.current ||= Boolean(id ?? first);
  }, [id, open]);

  if (!id && rows.size === 0) {
    if (waitingProblem.value) return <Problem error={waitingProblem.value} />;
    return waiting.value ? <NothingWaits /> : null;
  }
  const openIds = new Set(open.map((question) => question.id));
  const clear = (): void => {
    setRows(new Map());
    hasOpened.current = false;
    if (id && !openIds.has(id)) go(hrefOf("approvals"), "replaceState");
  };
  const aside = (
    <div class="actions">
      <button type="button" class="plain" disabled={rows.size === open.length} onClick={clear}>
        Clear closed
      </button>
    </div>
  );
  return (
    <div class={`approvals ${id ? "has-choice" : ""}`}>
      <Card title="Questions" aside={aside} class="questions">
        <ul>
          {[...rows.values()].map((question) => (
            <QuestionRow
              key={question.id}
              question={question}
              isOpen={openIds.has(question.id)}
              isShown={question.id === id}
            />
          ))}
        </ul>
        {rows.size === 0 && <p class="empty">Nothing waits.</p>}
      </Card>
      {id ? (
        <QuestionPanel key={id} id={id} />
      ) : (
        <p class="empty when-wide">{open.length > 0 ? "Choose a question." : "Nothing waits for approval."}</p>
      )}
    </div>
  );
}

function QuestionRow(props: { question: QuestionSummary; isOpen: boolean; isShown: boolean }): JSX.Element {
  const { id, runId, summary, callCount, askedAt } = props.question;
  const ending = endings.value.get(id) ?? (props.isOpen ? undefined : ENDED_ELSEWHERE);
  return (
    <li>
      <a href={hrefOf("approvals", id)} aria-current={props.isShown} class={ending && "closed"}>
        <b>
          <Untrusted text={summary} />
        </b>
        <small>
          {counted(callCount, "call")} · {minuteOf(askedAt)} · {shortId(runId)}
        </small>
        <span class={`badge ${ending?.tone ?? "warn"}`}>{ending?.word ?? "Waiting"}</span>
      </a>
    </li>
  );
}

function NothingWaits(): JSX.Element {
  return (
    <Blank title="Nothing waits for approval">
      <p>When a run needs a person, its calls appear here at once. No call is sent until you answer.</p>
      <p>
        Questions come here when <code>approvals.via</code> includes <code>"console"</code>.
      </p>
    </Blank>
  );
}
