import { Card } from "#ui/card.tsx";
import { clip } from "#ui/text.ts";
import type { JSX } from "preact";
import { SCENARIOS } from "../example/scenarios.ts";
import { call } from "../state/call.ts";
import { draft } from "../state/draft.ts";
import { playScenario, scenario } from "../state/scenario.ts";
import { activity } from "../state/server.ts";
import { LogList } from "./log-list.tsx";
import { RequestCard } from "./request-card.tsx";
import { ResultCard } from "./result-card.tsx";
import { TimelineCard } from "./timeline-card.tsx";

export function CallTab(): JSX.Element {
  const playing = draft.value.tool === "execute" ? scenario.value : undefined;
  return (
    <div class="call-tab">
      <nav class="scenarios" aria-labelledby="scenarios">
        <h2 id="scenarios">Scenarios</h2>
        <ul>
          {SCENARIOS.map((each) => (
            <li>
              <button type="button" aria-current={each === playing} onClick={() => playScenario(each)}>
                {each.title}
              </button>
            </li>
          ))}
        </ul>
      </nav>
      <RequestCard note={playing?.note} />
      <div class="stack">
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
