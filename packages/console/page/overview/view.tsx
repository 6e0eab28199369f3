import { Card } from "#ui/card.tsx";
import { oneLine } from "#ui/invisible.ts";
import { Meter } from "#ui/meter.tsx";
import { counted, number } from "#ui/text.ts";
import type { JSX } from "preact";
import type { Totals } from "../../src/contract.ts";
import { Problem } from "../parts.tsx";
import { go, hrefOf, route } from "../route.ts";
import { duration } from "../time.ts";
import { useAnswer } from "../use-answer.ts";
import { RANGES, bucketsOf, edgesOf, sumOf, type Range } from "./buckets.ts";
import { Plot } from "./plot.tsx";

const REFRESH_MS = 15_000;
const MAX_TOOLS = 6;
const CHARS_PER_TOKEN = 4;

const RANGE_NAMES = Object.keys(RANGES) as Range[];
const roughly = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 2 }).format;
const percent = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 }).format;

export function OverviewView(): JSX.Element {
  const range = RANGE_NAMES.find((name) => name === route.value.query.last) ?? "7 days";
  const edges = edgesOf(range, Date.now());
  const since = `${edges[0]}`;
  const { data, error, loading } = useAnswer<Totals>(`totals?since=${since}`, () => REFRESH_MS);
  const buckets = bucketsOf(edges, data?.hours ?? []);
  const [runs, failed] = [sumOf(buckets, "runs"), sumOf(buckets, "failed")];
  const ranges = (
    <div class="actions choices" role="group" aria-label="Period">
      {RANGE_NAMES.map((last) => (
        <button
          type="button"
          aria-pressed={last === range}
          onClick={() => go(hrefOf("overview", undefined, { last }), "replaceState")}
        >
          {last}
        </button>
      ))}
    </div>
  );
  return (
    <div class="stack" aria-busy={loading}>
      <Problem error={error} />
      {data && (
        <>
          <Card title="Runs and failures" aside={ranges}>
            <div class="card-body">
              <div class="figures">
                <p class="figure">
                  <strong>{number(runs)}</strong> {runs === 1 ? "run" : "runs"}
                </p>
                <p class="figure">
                  <strong>{number(failed)}</strong> failed{failed > 0 && `, or ${percent(failed / runs)}`}
                </p>
                <p class="figure">
                  <strong>{number(sumOf(data.tools, "calls"))}</strong> tool calls
                </p>
              </div>
              <Plot key={range} buckets={buckets} range={range} />
            </div>
          </Card>
          <div class="thirds">
            <Slowest tools={data.tools} since={since} />
            <MostFailing tools={data.tools} since={since} />
            <Tokens chars={data.chars} />
          </div>
        </>
      )}
    </div>
  );
}

interface RankingProps {
  readonly tools: Totals["tools"];
  readonly since: string;
}

function Slowest({ tools, since }: RankingProps): JSX.Element {
  const slowest = tools.toSorted((a, b) => b.meanMs - a.meanMs).slice(0, MAX_TOOLS);
  return (
    <Card title="Slowest tools" aside={<span class="muted end">Mean of a call</span>} class="ranking">
      <div class="card-body">
        {slowest.map(({ tool, meanMs, maxMs }) => (
          <Meter
            label={oneLine(tool)}
            href={hrefOf("runs", undefined, { tool, since })}
            note={`up to ${duration(maxMs)}`}
            figure={duration(meanMs)}
            share={meanMs / (slowest[0]?.meanMs || 1)}
            kind="accent"
          />
        ))}
        {slowest.length === 0 && <p class="muted">No tool was called in this period.</p>}
      </div>
    </Card>
  );
}

function MostFailing({ tools, since }: RankingProps): JSX.Element {
  const worst = tools
    .filter(({ failures }) => failures > 0)
    .sort((a, b) => b.failures - a.failures)
    .slice(0, MAX_TOOLS);
  return (
    <Card title="Most failing tools" aside={<span class="muted end">Failed calls</span>} class="ranking">
      <div class="card-body">
        {worst.map(({ tool, calls, failures }) => (
          <Meter
            label={oneLine(tool)}
            href={hrefOf("runs", undefined, { tool, since })}
            note={`${percent(failures / calls)} of ${counted(calls, "call")}`}
            figure={number(failures)}
            share={failures / (worst[0]?.failures ?? 1)}
            kind="bad"
          />
        ))}
        {worst.length === 0 && <p class="muted">No call failed in this period.</p>}
      </div>
    </Card>
  );
}

function Tokens({ chars: { script, results, returned } }: { chars: Totals["chars"] }): JSX.Element {
  const kept = results - script - returned;
  const tokens = (chars: number): string => roughly(Math.round(chars / CHARS_PER_TOKEN));
  const bar = (label: string, chars: number, kind: "plain" | "accent"): JSX.Element => (
    <Meter label={label} figure={tokens(chars)} share={chars / Math.max(1, results, script, returned)} kind={kind} />
  );
  return (
    <Card title="Tokens kept out of the context" aside={<span class="muted end">An estimate</span>}>
      <div class="card-body">
        <p class="figure">
          <strong>{tokens(Math.abs(kept))}</strong>{" "}
          {kept >= 0 ? "tokens, roughly" : "more tokens than the results held"}
        </p>
        {bar("Tool results that scripts read", results, "plain")}
        {bar("The scripts themselves", script, "accent")}
        {bar("What they returned", returned, "accent")}
        <p class="footnote">
          The first less the other two, at {CHARS_PER_TOKEN} characters to a token. It supposes that the model would
          have made the same calls. Logs, searches and tool listings are not counted.
        </p>
      </div>
    </Card>
  );
}
