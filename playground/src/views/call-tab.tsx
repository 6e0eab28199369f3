import { Card } from "#ui/card.tsx";
import { clip } from "#ui/text.ts";
import type { JSX } from "preact";
import { SCENARIOS } from "../example/scenarios.ts";
import { call, editedSince } from "../state/call.ts";
import { playScenario, scenario } from "../state/scenario.ts";
import { activity } from "../state/server.ts";
import { LogList } from "./log-list.tsx";
import { RequestCard } from "./request-card.tsx";
import { ResultCard } from "./result-card.tsx";
import { showResultOf } from "./show-result.ts";
import { TimelineCard } from "./timeline-card.tsx";

export function CallTab(): JSX.Element {
  return (
    <div class="call-tab">
      <nav class="scenarios" aria-labelledby="scenarios">
        <h2 id="scenarios">Scenarios</h2>
        <ul>
          {SCENARIOS.map((each) => (
            <li>
              <button
                type="button"
                aria-current={each === scenario.value}
                onClick={() => showResultOf(playScenario(each))}
              >
                {each.title}
              </button>
            </li>
          ))}
        </ul>
      </nav>
      <RequestCard />
      <div class={editedSince.value ? "stack outdated" : "stack"}>
        <ResultCard />
        <LogsCard />
        <TimelineCard />
      </div>
    </div>
  );
}

function LogsCard(): JSX.Element {
  const state = call.value;
  const fields = state.phase === "answered" ? (state.result.structuredContent as { logs?: unknown }) : undefined;
  const own: unknown[] = Array.isArray(fields?.logs) ? fields.logs : [];
  const lines = [...own.map((line) => ({ level: "script", text: clip(String(line), 2000) })), ...activity.value.logs];
  return (
    <Card title="Logs">
      <LogList lines={lines} empty="Nothing was logged." />
    </Card>
  );
}
