import { Card } from "#ui/card.tsx";
import { Untrusted } from "#ui/code.tsx";
import { counted, number } from "#ui/text.ts";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { ServersReport } from "../../src/contract.ts";
import { post } from "../api.ts";
import { Blank, Problem } from "../parts.tsx";
import { useAnswer } from "../use-answer.ts";
import { SearchCard } from "./search.tsx";
import { ToolTable } from "./tool-table.tsx";

type Connected = Extract<ServersReport, { servers: unknown }>;
type Server = Connected["servers"][number];

const STATES: Record<Server["state"], readonly [word: string, tone: string]> = {
  ready: ["Ready", "good"],
  starting: ["Starting", "quiet"],
  down: ["Down", "bad"],
  "needs-login": ["Needs sign-in", "warn"],
  misconfigured: ["Misconfigured", "bad"],
  disabled: ["Disabled", "quiet"],
  quarantined: ["Quarantined", "quiet"],
  skipped: ["Skipped", "quiet"],
};

const repeatMs = (report: ServersReport | undefined): number =>
  report && "servers" in report && report.servers.some(({ state }) => state === "starting") ? 500 : 5000;

export function ServersView(): JSX.Element {
  const [{ starts, isStarting, failure }, setState] = useState<{ starts: number; isStarting?: true; failure?: Error }>({
    starts: 0,
  });
  // The count is in the fragment, which is not sent. It makes the view ask again at once.
  const { data: report, error } = useAnswer<ServersReport>(`servers#${starts}`, repeatMs);
  const startButton = (label: string, kind: string): JSX.Element => {
    const start = (): void => {
      if (isStarting) return;
      setState({ starts, isStarting: true });
      post("servers/start").then(
        () => setState({ starts: starts + 1 }),
        (cause: Error) => setState({ starts: starts + 1, failure: cause }),
      );
    };
    return (
      <button type="button" class={kind} aria-disabled={isStarting} onClick={start}>
        {label}
      </button>
    );
  };
  return (
    <div class="stack">
      <Problem error={failure ?? error} />
      {report?.kind === "none" && <NoServers why={report.why} />}
      {report?.kind === "not-started" && (
        <Blank title={`The config names ${counted(report.names.length, "server")}`}>
          <p>
            <code>
              <Untrusted text={report.names.join(", ") || report.config} />
            </code>
          </p>
          <p>
            To show their state and tools, the console starts or connects to each one itself. These are the console's
            own connections, apart from any gateway's, and it calls no tool through them.
          </p>
          {startButton("Start the servers", "primary")}
        </Blank>
      )}
      {report && "servers" in report && (
        <div class="columns servers">
          <Servers report={report} restart={report.kind === "console" && startButton("Reload and restart", "plain")} />
          <div class="stack">
            <SearchCard />
            <ToolTable tools={report.tools} />
          </div>
        </div>
      )}
    </div>
  );
}

function NoServers({ why }: { why: "no-config" | "app-store" }): JSX.Element {
  return (
    <Blank title="There are no servers to show">
      {why === "app-store" ? (
        <p>
          This console reads an app's store, which holds runs and questions. The app's tools and rules are in its own
          code, which the console does not run.
        </p>
      ) : (
        <p>
          There is no config at <code>~/.codecall/mcp_config.json</code>. Start the console with <code>--config</code>{" "}
          and the file that your gateway uses.
        </p>
      )}
    </Blank>
  );
}

function Servers({ report, restart }: { report: Connected; restart: JSX.Element | false }): JSX.Element {
  return (
    <Card title="Servers" aside={<div class="actions">{restart}</div>}>
      <ul class="server-list">
        {report.servers.map(({ name, state, transport, tools, withheldTools, reason, fix, warnings }) => (
          <li key={name}>
            <b>
              <Untrusted text={name} />
            </b>
            <span class={`badge ${STATES[state][1]}`}>{STATES[state][0]}</span>
            <p class="muted">
              {state === "ready" ? (
                `${counted(tools, "tool")} over ${transport}${withheldTools > 0 ? `, and ${number(withheldTools)} withheld by the config` : ""}`
              ) : (
                <Untrusted text={reason?.replace(/^./, (first) => first.toUpperCase()) ?? ""} />
              )}
            </p>
            {[...(fix ? [fix] : []), ...warnings].map((advice) => (
              <p class="fix">
                <Untrusted text={advice} />
              </p>
            ))}
          </li>
        ))}
      </ul>
      {report.warnings.length > 0 && (
        <ul class="notes warn" aria-label="Warnings">
          {report.warnings.map((warning) => (
            <li>
              <Untrusted text={warning} />
            </li>
          ))}
        </ul>
      )}
      <p class="footnote">
        {report.kind === "console"
          ? "These are the console's own connections. A client's gateway has others, and may have another environment."
          : "These are the running gateway's connections."}{" "}
        The config is <Untrusted text={report.config} />.
      </p>
    </Card>
  );
}
