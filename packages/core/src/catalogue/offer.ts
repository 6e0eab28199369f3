import { clip, utf8Length } from "../data/text.js";
import type { Tool } from "../model/tool.js";
import type { ToolRegistry } from "../sources/registry.js";

/** Every request of a conversation pays for the listing. Bytes follow tokens more closely than characters do. */
const MAX_BYTES = 100;
const MAX_NAME_CHARS = 40;

/**
 * What the listing says that one caller is offered: the apps, then the tools outside any app. It waits for nothing.
 * Names are sorted, and those of servers that have not connected count too, so the text does not change as they do.
 * Where a filter may yet refuse all of such a server's tools, `awaitsTools` keeps its name out until they are known.
 */
export function describeOffer(registry: ToolRegistry, sees: (tool: Tool) => boolean, awaitsTools: boolean): string {
  const apps = new Set(awaitsTools ? [] : registry.absentApps().map(({ appId }) => appId));
  const loose = new Set<string>();
  for (const tool of registry.list()) {
    const [names, name] = tool.appId === undefined ? [loose, tool.name] : [apps, tool.appId];
    if (!names.has(name) && sees(tool)) names.add(name);
  }
  let left = MAX_BYTES;
  const sentence = (label: string, names: ReadonlySet<string>): string => {
    const shown: string[] = [];
    for (const name of [...names].sort()) {
      const plain = clip(name, MAX_NAME_CHARS);
      // A server chooses its own name, which must not read as our prose.
      const text = /^[\p{L}\p{N}_.:@/-]+$/u.test(plain) ? plain : JSON.stringify(plain);
      left -= utf8Length(text) + 2;
      if (left < 0) break;
      shown.push(text);
    }
    const more = names.size - shown.length;
    if (shown.length === 0) return more > 0 ? ` ${label}: ${more}.` : "";
    return ` ${label}: ${shown.join(", ")}${more > 0 ? ` and ${more} more` : ""}.`;
  };
  return sentence("Apps", apps) + sentence(apps.size > 0 ? "Other tools" : "Tools", loose);
}
