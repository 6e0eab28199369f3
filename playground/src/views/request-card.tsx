import { Card } from "#ui/card.tsx";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { completeScript } from "../editor/completions.ts";
import { Editor } from "../editor/editor.tsx";
import { META_TOOLS, argumentsText, call, listedTool, send, stopCall } from "../state/call.ts";
import { draft, edit } from "../state/draft.ts";
import { capabilities, server } from "../state/server.ts";
import { Definition } from "./listing.tsx";
import { SUBMIT_KEYS } from "./keys.ts";
import { showResultOf } from "./show-result.ts";

const FIELDS = {
  allowedTools: "get_ticket, get_customer",
  resume: "The runId of a run that failed",
  timeoutMs: "Milliseconds",
};

export function RequestCard(): JSX.Element {
  const { tool, args } = draft.value;
  const running = call.value.phase === "running";
  const controls = (
    <>
      <ToolPicker />
      <div class="actions">
        <button type="button" class={running ? "run" : "run primary"} onClick={running ? stopCall : run}>
          {running ? "Stop" : "Run"} {!running && <kbd aria-hidden="true">{SUBMIT_KEYS}</kbd>}
        </button>
      </div>
    </>
  );
  return (
    <Card title="Request" aside={controls} class="request">
      <div hidden={tool !== "execute"}>
        <ScriptEditor />
        <OtherArguments />
      </div>
      {tool !== "execute" && (
        <Editor
          key={tool}
          label="Arguments"
          value={argumentsText(draft.value)}
          onChange={(text) => edit({ args: { ...args, [tool]: text } })}
          onSubmit={run}
        />
      )}
      {listedTool.value && <Definition tool={listedTool.value} summary="What the model reads about this tool" />}
    </Card>
  );
}

function run(): void {
  void showResultOf(send());
}

function ToolPicker(): JSX.Element {
  const { tool } = draft.value;
  const { listed = [], metaTools = [] } = capabilities.value ?? {};
  const prefix = metaTools.includes("codecall_execute") ? "codecall_" : "codecall:";
  const direct = new Set(listed.filter(({ name }) => !metaTools.includes(name)).map(({ name }) => `/${name}`));
  // A tool that has since been hidden stays chosen, and a call shows what a client gets for it.
  if (tool.startsWith("/")) direct.add(tool);
  return (
    <select aria-label="Tool" value={tool} onChange={(event) => edit({ tool: event.currentTarget.value })}>
      <optgroup label="CodeCall">
        {META_TOOLS.map((name) => (
          <option value={name}>{prefix + name}</option>
        ))}
      </optgroup>
      {direct.size > 0 && (
        <optgroup label="Called directly">
          {[...direct].map((key) => (
            <option key={key} value={key}>
              {key.slice(1)}
            </option>
          ))}
        </optgroup>
      )}
    </select>
  );
}

function ScriptEditor(): JSX.Element {
  const state = server.value;
  const check = useMemo(
    () => (state.phase === "ready" ? (script: string) => state.thread.use((api) => api.check(script)) : undefined),
    [state, capabilities.value],
  );
  return (
    <Editor
      label="Script"
      value={draft.value.script}
      onChange={(script) => edit({ script })}
      onSubmit={run}
      check={check}
      complete={completeScript}
    />
  );
}

function OtherArguments(): JSX.Element {
  const { fields } = draft.value;
  const accepted = listedTool.value?.inputSchema.properties ?? { allowedTools: {} };
  const shown = Object.entries(FIELDS).filter(([name]) => name in accepted || fields[name]);
  const set = [...Object.keys(FIELDS), "dryRun"].filter((name) => fields[name]);
  return (
    <details class="fold">
      <summary>Other arguments {set.length > 0 && <code>{set.join(", ")}</code>}</summary>
      <div class="fields">
        {shown.map(([name, placeholder]) => (
          <label key={name}>
            <code>{name}</code>
            <input
              type="text"
              value={fields[name] ?? ""}
              placeholder={placeholder}
              spellcheck={false}
              autocapitalize="off"
              onInput={(event) => edit({ fields: { ...fields, [name]: event.currentTarget.value } })}
              onKeyDown={(event) => event.key === "Enter" && !event.isComposing && run()}
            />
          </label>
        ))}
        {("dryRun" in accepted || fields.dryRun) && (
          <label>
            <code>dryRun</code>
            <input
              type="checkbox"
              checked={Boolean(fields.dryRun)}
              onChange={(event) => edit({ fields: { ...fields, dryRun: event.currentTarget.checked ? "true" : "" } })}
            />
          </label>
        )}
      </div>
    </details>
  );
}
