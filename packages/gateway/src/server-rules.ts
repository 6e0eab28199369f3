// What can be said of the rules from a server's name alone, before it has listed its tools.
import type { CodeCallPluginOptionsInput } from "codecall";

/** Whether the rules deny every tool that the server could have, so that a model need not hear of it. */
export function deniesServer({ approvals }: CodeCallPluginOptionsInput, server: string): boolean {
  for (const { tools, action } of approvals?.rules ?? []) {
    const patterns = [tools].flat();
    if (action !== "deny" && patterns.some((pattern) => mayMatchIn(server, pattern))) return false;
    if (patterns.some((pattern) => pattern.endsWith("*") && `${server}.`.startsWith(pattern.slice(0, -1)))) return true;
  }
  return false;
}

/** A rule may also use a tool's full name, `<server>:<server>.<tool>`. */
export function mayMatchIn(server: string, pattern: string): boolean {
  const [start = ""] = pattern.split("*", 1);
  return [`${server}.`, `${server}:`].some(
    (prefix) => start.startsWith(prefix) || (start !== pattern && prefix.startsWith(start)),
  );
}
