// The operator's word on which of a server's tools only read. It fills in what the server leaves out, and no more.
import { clip, matchesPattern } from "#core/sources";
import type { Tool } from "codecall/core";

type Named = Pick<Tool, "name" | "annotations">;

const MAX_NAMES = 5;
const MAX_NAME_CHARS = 100;

export function withReadOnlyHint<Given extends Named>(tool: Given, patterns: readonly string[]): Given {
  const applies =
    tool.annotations?.readOnlyHint === undefined && patterns.some((each) => matchesPattern(each, tool.name));
  return applies ? { ...tool, annotations: { ...tool.annotations, readOnlyHint: true } } : tool;
}

/** The entries that do not do what they say, given the tools as the server lists them. */
export function readOnlyWarnings(tools: readonly Named[], patterns: readonly string[]): string[] {
  return patterns.flatMap((pattern) => {
    const matched = tools.filter(({ name }) => matchesPattern(pattern, name));
    const entry = `${JSON.stringify(pattern)} in the list of read-only tools`;
    if (matched.length === 0) return [`${entry} matches no tool. Name a tool without its server`];
    const writes = matched.filter(({ annotations }) => annotations?.readOnlyHint === false);
    if (writes.length === 0) return [];
    const names = writes.slice(0, MAX_NAMES).map(({ name }) => JSON.stringify(clip(name, MAX_NAME_CHARS)));
    const more = writes.length > MAX_NAMES ? ` and ${writes.length - MAX_NAMES} more` : "";
    return [`${entry} has no effect on ${names.join(", ")}${more}, for which the server says readOnlyHint: false`];
  });
}
