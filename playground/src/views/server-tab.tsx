import { Card } from "#ui/card.tsx";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { MODE, PRESET, type Switch } from "../compile/switches.ts";
import { Editor } from "../editor/editor.tsx";
import type { Problem } from "../problem.ts";
import { APP_IMPORTS } from "../server/contract.ts";
import { EXAMPLE_SOURCE, draft, edit } from "../state/draft.ts";
import { resetApp } from "../state/scenario.ts";
import { checkSource, restartServer, server, serverLog, toolErrors } from "../state/server.ts";
import { revealed } from "../state/tab.ts";
import { LogList } from "./log-list.tsx";
import { useSwitch } from "./switches.tsx";
import { SUBMIT_KEYS } from "./keys.ts";

export function ServerTab({ shown }: { shown: boolean }): JSX.Element {
  const { source } = draft.value;
  const state = server.value;
  const changed = state.phase !== "held" && state.source !== source;
  // A new function makes the editor check again.
  const check = useMemo(
    () => (shown ? (text: string) => problemsIn(text) : undefined),
    [shown, state, toolErrors.value],
  );
  const actions = (
    <>
      <span class="muted">{changed ? "Edited, not yet applied" : "server.ts"}</span>
      <div class="actions">
        <button type="button" disabled={source === EXAMPLE_SOURCE} onClick={resetApp}>
          Reset
        </button>
        <button type="button" class="primary" onClick={restartServer}>
          Apply <kbd aria-hidden="true">{SUBMIT_KEYS}</kbd>
        </button>
      </div>
    </>
  );
  return (
    <div class="server-tab">
      <Card title="App" aside={actions} class="source">
        <Editor
          label="App source"
          value={source}
          onChange={(text) => edit({ source: text })}
          onSubmit={restartServer}
          check={check}
          reveal={revealed.value}
        />
      </Card>
      <div class="stack">
        <Card title="Settings">
          <dl class="facts">
            <Setting option={MODE} />
            <Setting option={PRESET} />
            <dt>
              Imports <code>{APP_IMPORTS.join(", ")}</code>
            </dt>
            <dd>Export the server as the default. The same file runs on Node.</dd>
          </dl>
        </Card>
        <Card title="Server log">
          <LogList lines={shown ? serverLog.value : []} empty="The app's logger and console write here." />
        </Card>
      </div>
    </div>
  );
}

/** What the compiler refuses, or else what this very source has thrown. */
async function problemsIn(source: string): Promise<readonly Problem[]> {
  const refused = await checkSource(source);
  const state = server.value;
  if (refused.length > 0 || state.phase === "held" || state.source !== source) return refused;
  const thrown = state.phase === "failed" ? [state.error, ...toolErrors.value] : toolErrors.value;
  return thrown.flatMap(({ place, message, isPublic }) =>
    place ? [{ ...place, message, severity: isPublic ? "warning" : "error" } as const] : [],
  );
}

function Setting({ option }: { option: Switch }): JSX.Element {
  const value = useSwitch(option);
  return (
    <>
      <dt>
        {option.label} {value && <code>{value}</code>}
      </dt>
      <dd>{value ? option.values[value] : "Write it as a string inside CodeCallPlugin.init() to use its switch."}</dd>
    </>
  );
}
