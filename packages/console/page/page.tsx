import { Brand } from "#ui/brand.tsx";
import { Untrusted } from "#ui/code.tsx";
import { TabList } from "#ui/tab-list.tsx";
import { number } from "#ui/text.ts";
import type { ComponentChildren, JSX } from "preact";
import type { Places } from "../src/contract.ts";
import { key, keyProblem } from "./api.ts";
import { ApprovalsView } from "./approvals/view.tsx";
import { waiting, waitingProblem } from "./approvals/waiting.ts";
import { OverviewView } from "./overview/view.tsx";
import { Blank } from "./parts.tsx";
import { VIEWS, go, hrefOf, route, type View } from "./route.ts";
import { RunsView } from "./runs/view.tsx";
import { ServersView } from "./servers/view.tsx";
import { useAnswer } from "./use-answer.ts";

const PANELS: Record<View, () => JSX.Element | null> = {
  approvals: ApprovalsView,
  runs: RunsView,
  servers: ServersView,
  overview: OverviewView,
};

export function Page(): JSX.Element {
  return key.value ? <Console key={key.value} /> : <Locked />;
}

function Console(): JSX.Element {
  const { view } = route.value;
  const Panel = PANELS[view];
  const { data: places } = useAnswer<Places>("places");
  const problem = waitingProblem.value;
  return (
    <>
      <header class="top">
        <div class="masthead">
          <Brand name="Console" />
          {places && (
            <p class="tagline">
              <Untrusted
                text={
                  places.history === places.approvals
                    ? places.history
                    : `Approvals: ${places.approvals}. History: ${places.history}`
                }
              />
            </p>
          )}
          <p
            class={`phase ${problem ? "failed" : "ready"}`}
            role="status"
            aria-label="Connection"
            title={problem?.message}
          >
            <span>{!problem ? "Live" : problem.status === 0 ? "Not connected" : "Store unavailable"}</span>
          </p>
        </div>
        <div class="toolbar">
          <TabList label="Console" tabs={VIEWS} selected={view} onSelect={(to) => go(hrefOf(to))} titleOf={titleOf} />
        </div>
      </header>
      <main>
        <div role="tabpanel" id={`panel-${view}`} aria-labelledby={`tab-${view}`}>
          <Panel />
        </div>
      </main>
    </>
  );
}

function titleOf(view: View): ComponentChildren {
  if (view === "approvals") return <ApprovalsTitle />;
  if (view !== "servers") return view === "runs" ? "Runs" : "Overview";
  return (
    <span>
      Servers<span class="when-wide"> and tools</span>
    </span>
  );
}

/** The count is always there, so that the tabs stay where they are. */
function ApprovalsTitle(): JSX.Element {
  const count = waiting.value?.length ?? 0;
  return (
    <>
      Approvals <span class={`badge count ${count > 0 ? "warn" : "quiet"}`}>{number(count)}</span>
    </>
  );
}

function Locked(): JSX.Element {
  return (
    <main class="locked">
      <div class="masthead">
        <Brand name="Console" />
      </div>
      <Blank title="This page needs the console's key">
        {keyProblem.value && <p role="alert">{keyProblem.value}</p>}
        <p>
          Open the link that <code>codecall console</code> prints in your terminal. A link from a model or a log never
          has the key, and the gateway's API key does not work here.
        </p>
      </Blank>
    </main>
  );
}
