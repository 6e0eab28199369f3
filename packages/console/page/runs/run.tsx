// One run: what needs a person first, then how it ended, what was asked for, and what happened.
import { Card } from "#ui/card.tsx";
import { CodeView, Untrusted } from "#ui/code.tsx";
import { oneLine } from "#ui/invisible.ts";
import { counted } from "#ui/text.ts";
import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { RunDetails } from "../../src/contract.ts";
import { waiting } from "../approvals/waiting.ts";
import { Facts, Problem, Title, shortId } from "../parts.tsx";
import { hrefOf } from "../route.ts";
import { duration, secondOf } from "../time.ts";
import { useAnswer } from "../use-answer.ts";
import { StatusBadge } from "./status.tsx";
import { Timeline } from "./timeline.tsx";

const FOLLOW_MS = 2000;

export function RunPanel({ id, listHref }: { id: string; listHref: string }): JSX.Element {
  const { data, error } = useAnswer<RunDetails>(`runs/${encodeURIComponent(id)}`, (run) =>
    !run || run.status === "running" || run.status === "paused" ? FOLLOW_MS : undefined,
  );
  useLayoutEffect(() => void scrollTo(0, 0), []);
  return (
    <div class="stack">
      <a class="back" href={listHref}>
        All runs
      </a>
      <Problem error={error} />
      {data && <Run run={data} />}
    </div>
  );
}

function Run({ run }: { run: RunDetails }): JSX.Element {
  const { id, metaTool, caller, startedAt, updatedAt, status, reads, writes, steps } = run;
  const question = waiting.value?.find(({ runId }) => runId === id);
  const unknown = steps.filter((step) => step.kind === "call" && step.write && step.status === "unknown");
  const droppedReads = reads - steps.filter((step) => step.kind === "call" && !step.write).length;
  return (
    <>
      <header class="run-head">
        <Title>
          {shortId(id)} <StatusBadge status={status} />
        </Title>
        <Facts
          of={{
            Started: secondOf(startedAt),
            Took: duration(updatedAt - startedAt),
            Calls: `${counted(reads, "read")}, ${counted(writes, "write")}`,
            Through: oneLine(metaTool),
            Caller: caller && <Untrusted text={caller} />,
            Id: <code>{id}</code>,
          }}
        />
      </header>
      {question && (
        <div class="notice warn">
          <p>
            It waits for approval: <Untrusted text={question.summary} />
          </p>
          <a href={hrefOf("approvals", question.id)}>See the question</a>
        </div>
      )}
      {unknown.length > 0 && (
        <Card title={`${counted(unknown.length, "write")} with an unknown outcome`} class="unknown">
          <p class="empty">
            {status === "running"
              ? "The run is still going, so the answer may yet come."
              : "Sent, and not confirmed. Check whether each took effect before it is repeated."}
          </p>
          <Timeline run={run} steps={unknown} label="Unknown writes" unfolded />
        </Card>
      )}
      <div class="columns">
        <div class="stack">
          <Ending run={run} />
          <Scripts run={run} />
        </div>
        <Card title="Timeline" aside={<span class="muted end">{counted(steps.length, "step")}</span>}>
          <Timeline run={run} steps={steps} label="Steps" />
          {droppedReads > 0 && <p class="empty">The history has dropped {counted(droppedReads, "read")} for room.</p>}
        </Card>
      </div>
    </>
  );
}

const UNFINISHED: Partial<Record<RunDetails["status"], string>> = {
  running: "It is still going.",
  paused: "It has paused, and goes on when the model resumes it.",
  interrupted: "Its process ended while it was running.",
};

function Ending({ run: { status, error, steps } }: { run: RunDetails }): JSX.Element {
  const sample = status === "ok" ? steps.findLast((step) => step.kind === "end")?.sample : undefined;
  return (
    <Card title="Outcome" aside={sample?.endsWith("...") && <span class="muted end">Only its start is kept</span>}>
      {error ? (
        <p class="failure">
          <code>{oneLine(error.code)}</code>
          <Untrusted text={error.message} />
        </p>
      ) : sample ? (
        <CodeView text={sample} language="json" label="Result" />
      ) : (
        <p class="empty">{UNFINISHED[status] ?? "It returned nothing, or its result is not kept."}</p>
      )}
    </Card>
  );
}

function Scripts({ run: { steps, metaTool } }: { run: RunDetails }): JSX.Element {
  const noun = metaTool === "invoke" ? "Tool" : "Script";
  return (
    <>
      {steps.map(
        (step) =>
          step.kind === "request" &&
          step.script !== undefined && (
            <Card key={step.id} title={step.how === "edited" ? `${noun}, as edited on ${secondOf(step.at)}` : noun}>
              <CodeView text={step.script.trimEnd()} language="javascript" label={`${noun}'s text`} />
              {step.input !== undefined && (
                <details class="fold" open>
                  <summary>Input</summary>
                  <CodeView text={step.input} language="json" label="Input" />
                </details>
              )}
            </Card>
          ),
      )}
    </>
  );
}
