// What the options let through of a document's operations.
import { clip, messageOf } from "#core/sources";
import { readOnlyWarnings, withReadOnlyHint } from "../upstream/read-only-tools.js";
import { endpointOf, type Api, type Endpoint } from "./endpoint.js";
import { isNamedBy, listOperations, type Listed } from "./operations.js";
import type { Settings } from "./options.js";

export function offeredEndpoints(api: Api, settings: Settings): { endpoints: Endpoint[]; withheld: number } {
  const { include, exclude, readOnly, readOnlyTools } = settings;
  const listed = listOperations(api.document, api.warn);
  for (const pattern of [...include.flat(), ...exclude])
    if (!listed.some((operation) => isNamedBy(pattern, operation)))
      api.warn(`${JSON.stringify(pattern)} matches no operation`);
  for (const warning of readOnlyWarnings(listed, readOnlyTools)) api.warn(warning);
  const isIn = (patterns: readonly string[], operation: Listed): boolean =>
    patterns.some((pattern) => isNamedBy(pattern, operation));
  const endpoints: Endpoint[] = [];
  let withheld = 0;
  for (const operation of listed) {
    const { name, method, path } = operation;
    try {
      const isWanted = include.every((patterns) => isIn(patterns, operation)) && !isIn(exclude, operation);
      const endpoint = isWanted ? endpointOf(api, operation) : undefined;
      const { annotations } = withReadOnlyHint({ name, annotations: endpoint?.tool.annotations }, readOnlyTools);
      if (!endpoint || (readOnly && !annotations?.readOnlyHint)) withheld++;
      else endpoints.push(annotations ? { ...endpoint, tool: { ...endpoint.tool, annotations } } : endpoint);
    } catch (error) {
      api.warn(`${method} ${clip(path, 200)} is left out: ${messageOf(error)}`);
    }
  }
  return { endpoints, withheld };
}
