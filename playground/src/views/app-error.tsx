import { clip } from "#ui/text.ts";
import type { JSX } from "preact";
import type { AppError } from "../server/contract.ts";
import { showApp } from "../state/tab.ts";
import { Notice } from "./notice.tsx";

export function AppErrorNotice({ error: { message, place, tool, isPublic } }: { error: AppError }): JSX.Element {
  const where = place && (tool ? `Line ${place.line} of the app, in ${tool}: ` : `Line ${place.line}: `);
  return (
    <Notice tone={isPublic ? "warn" : "bad"} text={(where ?? "") + clip(message, 1500)}>
      <button type="button" onClick={() => showApp(place)}>
        {place ? "Show the line" : "Show the app"}
      </button>
    </Notice>
  );
}
