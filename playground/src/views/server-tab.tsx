import { Card } from "#ui/card.tsx";
import type { JSX } from "preact";
import { MODE, PRESET, type Switch } from "../compile/switches.ts";
import { Editor } from "../editor/editor.tsx";
import { APP_IMPORTS } from "../server/contract.ts";
import { EXAMPLE_SOURCE, draft, edit } from "../state/draft.ts";
import { loadExample } from "../state/scenario.ts";
import { checkSource, restartServer, server, serverLog } from "../state/server.ts";
import { LogList } from "./log-list.tsx";
import { useSwitch } from "./switches.tsx";
import { SUBMIT_KEYS } from "./keys.ts";

export function ServerTab({ shown }: { shown: boolean }): JSX.Element {
  const { source } = draft.value;
  const state = server.value;
  const changed = state.phase !== "held" && state.source !== source;
  const actions = (
    <>
      <span class="muted">{changed ? "Edited, not yet applied" : "server.ts"}</span>
      <div class="actions">
        <button type="button" disabled={source === EXAMPLE_SOURCE} onClick={() => loadExample()}>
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
          check={shown ? checkSource : undefined}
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
