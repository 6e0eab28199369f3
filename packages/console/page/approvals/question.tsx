import { Untrusted } from "#ui/code.tsx";
import { oneLine } from "#ui/invisible.ts";
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { OpenQuestion } from "../../src/contract.ts";
import { Blank, Facts, Problem, Title, shortId } from "../parts.tsx";
import { hrefOf } from "../route.ts";
import { minuteOf, secondOf } from "../time.ts";
import { useAnswer } from "../use-answer.ts";
import { ENDED_ELSEWHERE, endings } from "./answers.ts";
import { CallList } from "./call-list.tsx";
import { Decision, Outcome } from "./decision.tsx";
import { waiting } from "./waiting.ts";

const RETRY_MS = 3000;

export function QuestionPanel({ id }: { id: string }): JSX.Element {
  // A question never changes, so it is asked for only until it has come.
  const { data, error } = useAnswer<OpenQuestion>(`questions/${encodeURIComponent(id)}`, (got) =>
    got ? undefined : RETRY_MS,
  );
  const ending = endings.value.get(id);
  return (
    <div class="stack">
      <a class="back when-narrow" href={hrefOf("approvals")}>
        All questions
      </a>
      {data ? (
        <Question question={data} />
      ) : error?.status === 404 ? (
        <Blank title={(ending ?? ENDED_ELSEWHERE).word}>
          <p>{(ending ?? ENDED_ELSEWHERE).text}</p>
        </Blank>
      ) : (
        <Problem error={error} />
      )}
    </div>
  );
}

function Question({ question }: { question: OpenQuestion }): JSX.Element {
  const { id, runId, metaTool, caller, askedAt, expiresAt, summary, partial, notes, calls } = question;
  const [unticked, setUnticked] = useState<ReadonlySet<number>>(new Set());
  const footer = useRef<HTMLElement>(null);
  // The list may be older than the question, so being absent from it counts only after being in it.
  const isListed = waiting.value?.some((each) => each.id === id) ?? false;
  const wasListed = useRef(false);
  wasListed.current ||= isListed;
  const ending = endings.value.get(id) ?? (wasListed.current && !isListed ? ENDED_ELSEWHERE : undefined);
  return (
    <section class="card question" aria-label="Question">
      <header>
        <Title>
          <Untrusted text={summary} /> {partial && <span class="badge warn">Partial plan</span>}
        </Title>
        <Facts
          of={{
            Run: <a href={hrefOf("runs", runId)}>{shortId(runId)}</a>,
            Through: oneLine(metaTool),
            Caller: caller && <Untrusted text={caller} />,
            Asked: secondOf(askedAt),
            "Open until": minuteOf(expiresAt),
          }}
        />
        {notes.length > 0 && (
          <ul class="notes warn" aria-label="Notes">
            {notes.map((note) => (
              <li>
                <Untrusted text={note} />
              </li>
            ))}
          </ul>
        )}
        {calls.length > 1 && !ending && (
          <button type="button" class="skip" onClick={() => footer.current?.focus()}>
            Skip to the answer
          </button>
        )}
      </header>
      <CallList calls={calls} unticked={unticked} onChange={setUnticked} frozen={ending !== undefined} />
      <footer tabIndex={-1} ref={footer}>
        {ending ? (
          <Outcome question={question} ending={ending} />
        ) : (
          <Decision question={question} unticked={unticked} />
        )}
      </footer>
    </section>
  );
}
