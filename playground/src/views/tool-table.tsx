import { Card } from "#ui/card.tsx";
import { clip, number } from "#ui/text.ts";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { ToolReport } from "../server/contract.ts";

const MAX_ROWS = 300;

export function ToolTable({ tools }: { tools: readonly ToolReport[] }): JSX.Element {
  const [filter, setFilter] = useState("");
  const wanted = filter.trim().toLowerCase();
  const rows = tools.filter((tool) => `${tool.name} ${tool.description ?? ""}`.toLowerCase().includes(wanted));
  const having = (key: "hidden" | "unusable"): number => tools.filter((tool) => tool[key] !== undefined).length;
  const aside = (
    <>
      <span class="muted">
        {number(having("hidden"))} of {number(tools.length)} hidden, {number(tools.length - having("unusable"))} usable
      </span>
      <input
        type="search"
        aria-label="Filter tools"
        placeholder="Filter"
        onInput={(event) => setFilter(event.currentTarget.value)}
      />
    </>
  );
  return (
    <Card title="The server's tools" aside={aside}>
      <table class="tools">
        <thead>
          <tr>
            <th scope="col">Tool</th>
            <th scope="col">In tools/list</th>
            <th scope="col">Through CodeCall</th>
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, MAX_ROWS).map(({ name, description = "", hidden, unusable }) => (
            <tr>
              <th scope="row">
                <code>{name}</code> <small>{clip(description, 300)}</small>
              </th>
              <Verdict reason={hidden} yes="Listed" no={["Hidden", "quiet"]} />
              <Verdict reason={unusable} yes="Usable" no={["Not usable", "warn"]} />
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length === 0 && <p class="empty">{wanted ? "No tool matches." : "The app has no tools."}</p>}
      {rows.length > MAX_ROWS && <p class="empty">Filter to find the other {number(rows.length - MAX_ROWS)}.</p>}
    </Card>
  );
}

function Verdict(props: { reason: string | undefined; yes: string; no: [word: string, tone: string] }): JSX.Element {
  const [word, tone] = props.reason === undefined ? [props.yes, "good"] : props.no;
  return (
    <td>
      <span class={`badge ${tone}`}>{word}</span> {props.reason && <small>It {props.reason}</small>}
    </td>
  );
}
