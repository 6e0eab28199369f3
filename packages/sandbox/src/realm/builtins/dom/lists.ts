import { MutationObserver, type Element, type Node } from "slimdom";

/** A shorter list is cheaper to make again than to watch. */
const LEAST_KEPT = 32;

let kept = new WeakMap<Node, Map<string, Element[]>>();
const forget = (): void => void (kept = new WeakMap());
const observer = new MutationObserver(forget);

function item(this: Element[], index: number): Element | null {
  return this[index] ?? null;
}

/** An array that also has a `NodeList`'s `item`. It does not follow later changes to the tree. */
export function nodeList(elements: Element[]): Element[] {
  return Object.defineProperty(elements, "item", { value: item });
}

/** Keeps a list until the tree below `owner` changes, so that a loop over `table.rows[i]` is not quadratic. */
export function keptList(owner: Node, name: string, find: () => Element[]): Element[] {
  if (observer.takeRecords().length > 0) forget();
  const known = kept.get(owner)?.get(name);
  if (known) return known;
  // A browser's lists cannot be changed either, and a change to a kept one would show in the next.
  const list = Object.freeze(nodeList(find())) as Element[];
  if (list.length >= LEAST_KEPT) {
    observer.observe(owner, { childList: true, subtree: true });
    kept.set(owner, (kept.get(owner) ?? new Map<string, Element[]>()).set(name, list));
  }
  return list;
}
