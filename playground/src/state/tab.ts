import { batch, signal } from "@preact/signals";
import type { Place } from "../problem.ts";

export const TABS = ["Server", "Capabilities", "Call", "Drafts"] as const;
export type Tab = (typeof TABS)[number];

export const tab = signal<Tab>("Call");
/** The place in the app that the visitor last asked to see. */
export const revealed = signal<Place | undefined>();

export function showApp(place?: Place): void {
  batch(() => {
    tab.value = "Server";
    if (place) revealed.value = { ...place };
  });
}
