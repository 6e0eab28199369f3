import { Card } from "#ui/card.tsx";
import { JsonView, Untrusted } from "#ui/code.tsx";
import type { SearchResult } from "codecall/core";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Problem } from "../parts.tsx";
import { queryText } from "../route.ts";
import { useAnswer } from "../use-answer.ts";

export function SearchCard(): JSX.Element {
  const [asked, setAsked] = useState<{ query: string; turn: number }>();
  const { data, error, loading } = useAnswer<SearchResult>(
    asked && `servers/search${queryText({ query: asked.query })}#${asked.turn}`,
  );
  return (
    <Card title="Search as the model does">
      <form
        class="list-head"
        onSubmit={(event) => {
          event.preventDefault();
          setAsked({ query: String(new FormData(event.currentTarget).get("query")), turn: (asked?.turn ?? 0) + 1 });
        }}
      >
        <input
          type="search"
          name="query"
          aria-label="What a tool should do"
          placeholder="close a ticket"
          required
          minLength={2}
          maxLength={256}
        />
        <button type="submit">Search</button>
      </form>
      <Problem error={error} />
      {data && (
        <div aria-busy={loading}>
          <ol class="hits" aria-label="Hits">
            {data.tools.map(({ name, description, signature, relevanceScore }) => (
              <li key={name}>
                <code class="tool">
                  <Untrusted text={name} />
                </code>
                <small class="score">{relevanceScore.toFixed(2)}</small>
                <p class="muted">
                  <Untrusted text={description} />
                </p>
                {signature && (
                  <code class="signature">
                    <Untrusted text={signature} />
                  </code>
                )}
              </li>
            ))}
          </ol>
          {data.warnings.length > 0 && (
            <ul class="notes quiet" aria-label="What the model is also told">
              {data.warnings.map(({ message }) => (
                <li>
                  <Untrusted text={message} />
                </li>
              ))}
            </ul>
          )}
          <details class="fold">
            <summary>The whole result</summary>
            <JsonView value={data} label="The whole result" />
          </details>
        </div>
      )}
    </Card>
  );
}
