// Tools' names in hints. Above all, it leads from a name that is no usable tool's to the one that was meant.
import { distance } from "fastest-levenshtein";
import type { Dialect } from "#agentscript";
import { clip } from "../data/text.js";
import type { Tool } from "../model/tool.js";
import type { Access } from "../policy/access.js";
import { Namespaces, methodOf } from "../policy/namespaces.js";

export interface NearestTool {
  readonly name: string;
  /** How a script calls it. */
  readonly call: string;
  /** A model takes a confident suggestion, and a distant name may be some other write. */
  readonly isClose: boolean;
}

/** Case and separators count for nothing, and neither does a server's prefix that was left out. */
export function nearestTool(wanted: string, access: Access, dialect: Dialect): NearestTool | undefined {
  const target = fold(wanted);
  let best: { tool: Tool | undefined; cost: number } = { tool: undefined, cost: Infinity };
  for (const tool of access.list()) {
    const bare = methodOf(tool);
    const cost = Math.min(
      distance(target, fold(tool.name)),
      bare === tool.name ? Infinity : distance(target, fold(bare)) + 0.5,
    );
    if (cost < best.cost) best = { tool, cost };
  }
  if (!best.tool) return undefined;
  const name = access.nameOf(best.tool);
  const path = new Namespaces(access, dialect).pathOf(best.tool);
  const call = path ? `${path.join(".")}(input)` : `callTool(${JSON.stringify(name)}, input)`;
  // However long the name, four edits can make another verb of it, such as "create" of "delete".
  return { name, call, isClose: best.cost < 4 && best.cost <= Math.max(2, target.length / 4) };
}

/** Tools' names, for a hint. */
export function quoteNames(names: Iterable<string>): string {
  return clip([...names].map((name) => `"${name}"`).join(", "), 200);
}

function fold(name: string): string {
  return name
    .slice(0, 128)
    .toLowerCase()
    .replace(/[\s._:/-]/g, "");
}
