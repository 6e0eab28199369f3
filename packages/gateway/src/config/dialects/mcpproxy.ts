// mcpproxy's fields are the gateway's own, so it needs no translation. What it has beyond them is named here.
import { isRecord } from "../../values.js";
import type { ConfigDocument, Path } from "../document.js";

const PROTECTIONS: Readonly<Record<string, string>> = {
  output_sanitisation: "results reach the model as the server sent them",
  sensitive_data_detection: "arguments and results are not scanned for secrets",
  quarantine_enabled: "a new or changed tool is offered without a review",
  trust_mode: "a new or changed tool is offered without a scan or a review",
  profiles: "every client gets every server",
};

const OFF = new Set<unknown>([false, null, undefined, 0, "", "off", "none", "disabled", "auto"]);

function isOn(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return !OFF.has(value);
  if (isRecord(value) && typeof value.enabled === "boolean") return value.enabled;
  // Marking untrusted text is its default action, which takes effect only with a switch of its own.
  return Object.values(value).some((field) => field !== "spotlight" && typeof field !== "number" && isOn(field));
}

/** Those among the fields that nothing reads which switch a protection on, with what is lost. */
export function lostProtections(document: ConfigDocument, unread: readonly Path[]): Map<Path, string> {
  return new Map(
    unread.flatMap((path) => {
      const field = String(path.at(-1));
      if (!Object.hasOwn(PROTECTIONS, field) || !isOn(document.at(path))) return [];
      return [[path, document.describe(path, `CodeCall does not have this, so ${PROTECTIONS[field]}`)] as const];
    }),
  );
}
