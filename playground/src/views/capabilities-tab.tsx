import type { JSX } from "preact";
import { capabilities, server } from "../state/server.ts";
import { Listing } from "./listing.tsx";
import { Savings } from "./savings.tsx";
import { ToolTable } from "./tool-table.tsx";

export function CapabilitiesTab({ shown }: { shown: boolean }): JSX.Element | null {
  const known = capabilities.value;
  if (!shown) return null;
  if (!known) {
    const starting = server.value.phase === "starting";
    return <p class="card empty">{starting ? "The server is starting." : "Start the server to see its tools."}</p>;
  }
  return (
    <div class="capabilities-tab">
      <div class="stack">
        <Savings capabilities={known} />
        <Listing capabilities={known} />
      </div>
      <ToolTable tools={known.tools} />
    </div>
  );
}
