// The address says what is shown, so that Back, a reload and a new tab all work: #/runs/<id>?text=refund
import { signal } from "@preact/signals";

export const VIEWS = ["approvals", "runs", "servers", "overview"] as const;
export type View = (typeof VIEWS)[number];
export type Query = Readonly<Record<string, string | undefined>>;

interface Route {
  readonly view: View;
  readonly id?: string;
  readonly query: Query;
}

export const route = signal<Route>({ view: "approvals", query: {} });

export function readRoute(): void {
  const [, name, id, query] = /^#\/(\w+)(?:\/([^?]+))?(?:\?(.*))?$/.exec(location.hash) ?? [];
  route.value = {
    view: VIEWS.find((view) => view === name) ?? "approvals",
    // Unlike decodeURIComponent, this takes a broken escape as it stands.
    id: id && (new URLSearchParams(`id=${id}`).get("id") ?? undefined),
    query: Object.fromEntries(new URLSearchParams(query)),
  };
}

/** Leaves out what is empty. */
export function queryText(query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

export function hrefOf(view: View, id?: string, query: Query = {}): string {
  return `#/${view}${id ? `/${encodeURIComponent(id)}` : ""}${queryText(query)}`;
}

export function go(href: string, how: "pushState" | "replaceState" = "pushState"): void {
  history[how](null, "", href);
  readRoute();
}
