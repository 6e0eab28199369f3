import { Card } from "#ui/card.tsx";
import { Untrusted } from "#ui/code.tsx";
import { clip, number } from "#ui/text.ts";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { ToolRow } from "../../src/contract.ts";
import { Pager } from "../parts.tsx";

const PAGE_TOOLS = 50;

const ACTIONS: Record<ToolRow["action"], readonly [word: string, tone: string]> = {
  allow: ["Allow", "good"],
  ask: ["Ask", "warn"],
  deny: ["Deny", "bad"],
  depends: ["By call", "warn"],
};

export function ToolTable({ tools }: { tools: readonly ToolRow[] }): JSX.Element {
  const [view, setView] = useState({ text: "", action: "", page: 0 });
  const wanted = view.text.trim().toLowerCase();
  const rows = tools.filter(
    ({ tool, description, action }) =>
      (!view.action || action === view.action) && `${tool} ${description}`.toLowerCase().includes(wanted),
  );
  // A server may have lost tools since the page was chosen.
  const page = Math.min(view.page, Math.max(0, Math.ceil(rows.length / PAGE_TOOLS) - 1));
  const aside = (
    <div class="actions">
      <select
        aria-label="Rule"
        onChange={({ currentTarget }) => setView({ ...view, action: currentTarget.value, page: 0 })}
      >
        <option value="">Any rule ({number(tools.length)})</option>
        {Object.entries(ACTIONS).map(([action, [word]]) => {
          const count = tools.filter((tool) => tool.action === action).length;
          return count > 0 && <option value={action}>{`${word} (${number(count)})`}</option>;
        })}
      </select>
      <input
        type="search"
        aria-label="Filter tools"
        placeholder="Filter"
        onInput={({ currentTarget }) => setView({ ...view, text: currentTarget.value, page: 0 })}
      />
    </div>
  );
  return (
    <Card title="Tools" aside={aside}>
      {rows.length === 0 ? (
        <p class="empty">{tools.length > 0 ? "No tool matches." : "No server has listed a tool."}</p>
      ) : (
        <table class="tools">
          <thead>
            <tr>
              <th scope="col">Tool</th>
              <th scope="col">Rule</th>
            </tr>
          </thead>
          <tbody>
            {rows
              .slice(page * PAGE_TOOLS, (page + 1) * PAGE_TOOLS)
              .map(({ tool, description, readOnly, action, why }) => (
                <tr key={tool}>
                  <th scope="row">
                    <code>
                      <Untrusted text={tool} />
                    </code>
                    {!readOnly && <span class="tag">write</span>}
                    <small>
                      <Untrusted text={clip(description, 300)} />
                    </small>
                  </th>
                  <td>
                    <span class={`badge ${ACTIONS[action][1]}`}>{ACTIONS[action][0]}</span>{" "}
                    <span class="muted">{why}</span>
                  </td>
                </tr>
              ))}
          </tbody>
        </table>
      )}
      <Pager
        noun="tools"
        total={rows.length}
        size={PAGE_TOOLS}
        page={page}
        onPage={(to) => setView({ ...view, page: to })}
      />
    </Card>
  );
}
