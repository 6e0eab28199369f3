import { InlineJson, Untrusted } from "#ui/code.tsx";
import { oneLine } from "#ui/invisible.ts";
import { Lane } from "#ui/lane.tsx";
import { counted } from "#ui/text.ts";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { HistoryStep, RunDetails } from "../../src/contract.ts";
import { Facts, Pager } from "../parts.tsx";
import { duration } from "../time.ts";
import { STATUSES } from "./status.tsx";

const PAGE_STEPS = 100;

type Step<Kind extends HistoryStep["kind"]> = Extract<HistoryStep, { kind: Kind }>;

const REQUESTS: Record<Step<"request">["how"], string> = {
  started: "Started",
  resumed: "Resumed",
  edited: "Resumed, edited",
  answered: "Went on with an answer",
};
const ASKED = { client: "the client", app: "the app", console: "the console" };
const APPROVALS: Record<Step<"approval">["step"], readonly [verb: string, tone: string]> = {
  requested: ["Asked about", "warn"],
  unavailable: ["Could not ask about", "bad"],
  allow: ["Approved", "good"],
  "allow-tool": ["Approved for the whole run:", "good"],
  decline: ["Declined", "warn"],
};

interface Props {
  readonly run: RunDetails;
  readonly steps: readonly HistoryStep[];
  readonly label: string;
  /** Whether calls show their arguments from the start. */
  readonly unfolded?: boolean;
}

export function Timeline({ run, steps, label, unfolded = false }: Props): JSX.Element {
  const [page, setPage] = useState(0);
  const endOf = (step: HistoryStep): number => step.at + ((step.kind === "call" && step.durationMs) || 0);
  const spanMs = run.steps.reduce((longest, step) => Math.max(longest, endOf(step) - run.startedAt), 1);
  return (
    <>
      <ol class="timeline" aria-label={label}>
        {steps.slice(page * PAGE_STEPS, (page + 1) * PAGE_STEPS).map((step) => {
          const at = { startMs: step.at - run.startedAt, spanMs };
          return step.kind === "call" ? (
            <CallRow key={step.id} step={step} unfolded={unfolded} {...at} />
          ) : (
            <EventRow key={step.id} step={step} {...at} />
          );
        })}
      </ol>
      <Pager noun={label.toLowerCase()} total={steps.length} size={PAGE_STEPS} page={page} onPage={setPage} />
    </>
  );
}

function CallRow(props: { step: Step<"call">; startMs: number; spanMs: number; unfolded: boolean }): JSX.Element {
  const { tool, write, input, status, code, durationMs, sample } = props.step;
  const [isOpen, setOpen] = useState(props.unfolded);
  const tone = { done: "good", failed: "bad", unknown: "warn" }[status];
  const said = sample && (status === "done" ? <InlineJson text={sample} /> : <Untrusted text={sample} />);
  return (
    <li class={`call ${tone}`}>
      <button type="button" class="label" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Untrusted text={tool} />
        {write && <span class="tag">write</span>}
        {status !== "done" && <span class="tag">{status}</span>}
      </button>
      <Lane startMs={props.startMs} durationMs={durationMs} spanMs={props.spanMs} />
      <span class="time">{durationMs === undefined ? "no answer" : duration(durationMs)}</span>
      {isOpen && (
        <Facts
          of={{
            Input: <InlineJson text={input} />,
            Code: code && <code>{oneLine(code)}</code>,
            [status === "done" ? "Result" : "Error"]: said,
          }}
        />
      )}
    </li>
  );
}

function EventRow(props: { step: Exclude<HistoryStep, Step<"call">>; startMs: number; spanMs: number }): JSX.Element {
  const [text, tone, detail] = wordsFor(props.step);
  return (
    <li class={`event ${tone}`}>
      <span class="label">{text}</span>
      <Lane startMs={props.startMs} durationMs={undefined} spanMs={props.spanMs} />
      <span class="time">at {duration(props.startMs)}</span>
      {detail && (
        <small>
          <Untrusted text={detail} />
        </small>
      )}
    </li>
  );
}

function wordsFor(step: Exclude<HistoryStep, Step<"call">>): [text: string, tone: string, detail?: string] {
  if (step.kind === "request") return [REQUESTS[step.how], "quiet"];
  if (step.kind === "approval") {
    const [verb, tone] = APPROVALS[step.step];
    const where = step.asked ? `, in ${ASKED[step.asked]}` : "";
    return [`${verb} ${counted(step.callCount, "call")}`, tone, step.tools.join(", ") + where];
  }
  const { word, tone } = STATUSES[step.status];
  const replayed = step.replayed && `${counted(step.replayed, "call")} replayed, and not sent again`;
  return [step.status === "ok" ? "Finished" : word, tone, [step.error?.code, replayed].filter(Boolean).join(". ")];
}
