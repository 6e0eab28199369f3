import { Untrusted } from "#ui/code.tsx";
import { counted, number } from "#ui/text.ts";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { RunSummary, RunsPage } from "../../src/contract.ts";
import { Problem, shortId } from "../parts.tsx";
import { go, hrefOf, queryText, route, type Query } from "../route.ts";
import { duration, secondOf } from "../time.ts";
import { useAnswer } from "../use-answer.ts";
import { Filters } from "./filters.tsx";
import { RunPanel } from "./run.tsx";
import { StatusBadge } from "./status.tsx";

const MAX_TOOLS_NAMED = 3;
const REFRESH_MS = 5000;

export function RunsView(): JSX.Element {
  const { id, query } = route.value;
  return id ? <RunPanel key={id} id={id} listHref={hrefOf("runs", undefined, query)} /> : <RunList query={query} />;
}

function RunList({ query }: { query: Query }): JSX.Element {
  // The address keeps where each page so far began, so that there is a way back.
  const { pages, ...filter } = query;
  const starts = pages?.split(" ") ?? [];
  const isFiltered = Object.values(filter).some(Boolean);
  // A search may read the whole history, which is not worth repeating unasked.
  const {
    data: latest,
    error,
    loading,
  } = useAnswer<RunsPage>(`runs${queryText({ ...filter, after: starts.at(-1) })}`, () =>
    isFiltered || pages ? undefined : REFRESH_MS,
  );
  // New runs wait while the pointer or the focus is on the rows, which they would move.
  const table = useRef<HTMLTableElement>(null);
  const shown = useRef(latest);
  if (table.current?.ariaBusy !== "false" || !table.current.matches(":hover, :focus-within")) shown.current = latest;
  const data = shown.current;
  const turn = (label: string, to: readonly string[] | undefined): JSX.Element => {
    const follow = (): void => {
      if (!to || loading) return;
      go(hrefOf("runs", undefined, { ...filter, pages: to.join(" ") }));
      scrollTo(0, 0);
    };
    return (
      <button type="button" aria-disabled={!to} onClick={follow}>
        {label}
      </button>
    );
  };
  return (
    <section class="card" aria-label="Runs">
      <Filters filter={filter} onChange={(next) => go(hrefOf("runs", undefined, next), "replaceState")} />
      <Problem error={error} />
      {data && data.runs.length > 0 && (
        <table class="runs" ref={table} aria-busy={loading}>
          <thead>
            <tr>
              {["Started", "Status", "Tools", "Calls", "Took", "Run"].map((name) => (
                <th scope="col">{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {data.runs.map((run) => (
              <RunRow key={run.id} run={run} href={hrefOf("runs", run.id, query)} />
            ))}
          </tbody>
        </table>
      )}
      {data?.runs.length === 0 && (
        <p class="empty" aria-busy={loading}>
          {isFiltered ? "No run matches." : "There are no runs yet. Each script and each invoke will be listed here."}
        </p>
      )}
      {(data?.next ?? pages) && (
        <nav class="pager" aria-label="Pages of runs">
          <span class="muted">Page {number(starts.length + 1)}</span>
          <div class="actions">
            {turn("Newer", pages ? starts.slice(0, -1) : undefined)}
            {turn("Older", data?.next ? [...starts, data.next] : undefined)}
          </div>
        </nav>
      )}
    </section>
  );
}

function RunRow({ run, href }: { run: RunSummary; href: string }): JSX.Element {
  const { id, metaTool, startedAt, updatedAt, status, error, tools, reads, writes, unknownWrites } = run;
  const calls = [reads > 0 && counted(reads, "read"), writes > 0 && counted(writes, "write")].filter(Boolean);
  return (
    <tr>
      <th scope="row">
        <a href={href}>{secondOf(startedAt)}</a>
      </th>
      <td class="status">
        <StatusBadge status={status} />
      </td>
      <td class="what">
        <code>
          {tools.slice(0, MAX_TOOLS_NAMED).map((tool, index) => (
            <>
              {index > 0 && ", "}
              <Untrusted text={tool} />
            </>
          ))}
        </code>
        {tools.length > MAX_TOOLS_NAMED && (
          <span class="muted"> and {number(tools.length - MAX_TOOLS_NAMED)} more</span>
        )}
        {tools.length === 0 && <span class="muted">No tool was called</span>}
        {error && (
          <small>
            <Untrusted text={`${error.code}: ${error.message}`} />
          </small>
        )}
      </td>
      <td class="counts">
        {calls.join(", ") || "0 calls"}{" "}
        {unknownWrites > 0 && <span class="badge warn">{number(unknownWrites)} unknown</span>}
      </td>
      <td class="took">{duration(updatedAt - startedAt)}</td>
      <td class="id">
        <code>{shortId(id)}</code> <Untrusted text={metaTool} />
      </td>
    </tr>
  );
}
