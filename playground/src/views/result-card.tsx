import { Card } from "#ui/card.tsx";
import { JsonView } from "#ui/code.tsx";
import { clip, counted, number } from "#ui/text.ts";
import type { CallToolResult } from "@modelcontextprotocol/client";
import type { JSX } from "preact";
import { call, calledTool, editedSince, send } from "../state/call.ts";
import { draft } from "../state/draft.ts";
import { fixAndContinue, scenario } from "../state/scenario.ts";
import { activity, question, server } from "../state/server.ts";
import { AppErrorNotice } from "./app-error.tsx";
import { showResultOf } from "./show-result.ts";

interface Fields {
  readonly status?: unknown;
  readonly runId?: unknown;
  readonly writes?: unknown;
}

const MAX_ERRORS_SHOWN = 3;

const OUTDATED = {
  app: "This result is from before the app was edited.",
  tool: "This result is from another tool.",
  request: "This result is from before the request was edited.",
};

export function ResultCard(): JSX.Element {
  const state = call.value;
  const [word, tone] = verdict();
  const edited = editedSince.value;
  const aside = (
    <>
      <span role="status" aria-label="Status" class={word && `badge ${edited ? "quiet" : tone}`}>
        {word}
      </span>
      {state.phase === "answered" && (
        <span class="muted end">
          {state.result._meta?.cache === "hit" && "cached, "}
          {number(state.ms)} ms
        </span>
      )}
    </>
  );
  return (
    <Card title="Result" aside={aside} class="result">
      {edited ? (
        <p class="note muted">{OUTDATED[edited]}</p>
      ) : (
        scenario.value && <p class="note">{scenario.value.note}</p>
      )}
      {edited !== "app" &&
        activity.value.errors.slice(0, MAX_ERRORS_SHOWN).map((error) => <AppErrorNotice error={error} />)}
      {state.phase === "idle" && <p class="empty">Run the request, or pick a scenario.</p>}
      {state.phase === "running" && <p class="empty">{waitingFor()}</p>}
      {state.phase === "failed" && <p class="empty">{clip(state.message, 1500)}</p>}
      {state.phase === "answered" && <Answer result={state.result} />}
    </Card>
  );
}

function verdict(): [word?: string, tone?: string] {
  const state = call.value;
  if (state.phase === "idle") return [];
  if (state.phase === "running") return ["running", "quiet"];
  if (state.phase === "failed") return ["no answer", "bad"];
  if (state.result.isError) return ["isError", "bad"];
  const { status } = calledTool.value === "execute" ? fieldsOf(state.result) : { status: "ok" };
  return [String(status), status === "ok" || status === "planned" ? "good" : status === "paused" ? "warn" : "bad"];
}

function waitingFor(): string {
  if (question.value) return "The run is waiting for your answer.";
  return server.value.phase === "starting" ? "Compiling the app and starting its server…" : "Waiting for the server…";
}

function fieldsOf({ structuredContent }: CallToolResult): Fields {
  return typeof structuredContent === "object" && structuredContent !== null ? structuredContent : {};
}

/** An image or any other block is shown as its JSON: nothing that a tool returns is ever rendered. */
function Answer({ result }: { result: CallToolResult }): JSX.Element {
  const { structuredContent, content } = result;
  // The first text block repeats the structured content.
  const blocks = content.slice(structuredContent !== undefined && content[0]?.type === "text" ? 1 : 0);
  return (
    <>
      <Resume fields={fieldsOf(result)} />
      {structuredContent !== undefined && <JsonView value={structuredContent} label="Structured content" />}
      {blocks.length === 1 && blocks[0]?.type === "text" ? (
        <pre class="code" role="group" aria-label="Text content" tabIndex={0}>
          {clip(blocks[0].text, 100_000)}
        </pre>
      ) : (
        blocks.length > 0 && <JsonView value={blocks} label="Content blocks" />
      )}
    </>
  );
}

function Resume({ fields: { runId, writes } }: { fields: Fields }): JSX.Element | null {
  if (typeof runId !== "string" || !Array.isArray(writes)) return null;
  // An edited app starts a new server, which knows no run.
  if (server.value.phase !== "ready" || editedSince.value === "app" || editedSince.value === "tool") return null;
  const done = writes.filter((write) => write?.status === "done").length;
  const fix = scenario.value?.script === draft.value.script ? scenario.value.fix : undefined;
  return (
    <div class="resume">
      <p>
        {done > 0
          ? `${counted(done, "write")} done. Resuming repeats none.`
          : "Edit the script and resume. Calls that were answered are not made again."}
      </p>
      <div class="actions">
        <button type="button" onClick={() => showResultOf(send(runId))}>
          Resume
        </button>
        {fix && (
          <button type="button" class="primary" onClick={() => showResultOf(fixAndContinue(fix, runId))}>
            Fix it and resume
          </button>
        )}
      </div>
    </div>
  );
}
