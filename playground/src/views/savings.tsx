import { Card } from "#ui/card.tsx";
import { Meter } from "#ui/meter.tsx";
import { counted, number } from "#ui/text.ts";
import type { JSX } from "preact";
import type { Capabilities } from "../server/contract.ts";
import { useTokens } from "./use-tokens.ts";

export function Savings({ capabilities }: { capabilities: Capabilities }): JSX.Element {
  const { withCodeCall, withoutCodeCall } = capabilities;
  const [before, after] = [useTokens(withoutCodeCall), useTokens(withCodeCall)];
  if (typeof before !== "number" || typeof after !== "number") {
    return (
      <Card title="Tokens" class="savings">
        <p class="empty">{before === "failed" || after === "failed" ? "The tokenizer did not load." : "Counting…"}</p>
      </Card>
    );
  }
  const saved = before - after;
  const bar = (label: string, tools: number, tokens: number, kind: "plain" | "accent"): JSX.Element => (
    <Meter
      label={label}
      note={counted(tools, "tool")}
      figure={number(tokens)}
      share={tokens / Math.max(before, after)}
      kind={kind}
    />
  );
  return (
    <Card title="Tokens" class="savings">
      <div class="card-body">
        <p class="figure">
          <strong>{number(Math.abs(saved))}</strong>{" "}
          {saved > 0 ? `saved on every request, or ${number((100 * saved) / before)}%` : "more on every request"}
        </p>
        {bar("Without CodeCall", withoutCodeCall.length, before, "plain")}
        {bar("With CodeCall", withCodeCall.length, after, "accent")}
        <p class="footnote">
          {saved <= 0 && "CodeCall saves tokens when it hides more than its own tools take. "}
          Names, descriptions and input schemas as JSON, counted with o200k_base. A search or a describe costs more, for
          the tools that it returns.
        </p>
      </div>
    </Card>
  );
}
