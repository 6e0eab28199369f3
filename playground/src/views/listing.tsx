import { Card } from "#ui/card.tsx";
import { JsonView } from "#ui/code.tsx";
import { counted } from "#ui/text.ts";
import type { Tool } from "@modelcontextprotocol/client";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Capabilities } from "../server/contract.ts";

export function Listing({ capabilities: { listed, metaTools } }: { capabilities: Capabilities }): JSX.Element {
  const own = listed.filter(({ name }) => metaTools.includes(name));
  const others = listed.filter(({ name }) => !metaTools.includes(name));
  return (
    <Card title="What the model sees" aside={<span class="muted">{counted(listed.length, "listed tool")}</span>}>
      {[...own, ...others].map((tool) => (
        <Definition key={tool.name} tool={tool} summary={<code>{tool.name}</code>} />
      ))}
    </Card>
  );
}

export function Definition({ tool, summary }: { tool: Tool; summary: JSX.Element | string }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <details class="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && <p class="description">{tool.description}</p>}
      {open && <JsonView value={tool.inputSchema} label={`Input schema of ${tool.name}`} />}
    </details>
  );
}
